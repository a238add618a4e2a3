"""Command: serve."""

from typing import Annotated

import typer

from fewturn.cli.options import (
    Adapters,
    Base,
    Device,
    Dtype,
    Revision,
    SchemaDomain,
    SchemaFile,
    check_domain,
    open_tracker,
)

app = typer.Typer()


@app.command()
def serve(
    adapters: Adapters = None,
    schema: SchemaFile = None,
    domain: SchemaDomain = None,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None, typer.Option(envvar="FEWTURN_TOKEN", help="Clients send it as `Authorization: Bearer TOKEN`.")
    ] = None,
    max_bytes: Annotated[int, typer.Option(min=1, help="A larger request gets 413.")] = 10**6,
    max_queue: Annotated[int, typer.Option(min=0, help="With so many waiting, a request gets 429.")] = 64,
    cache_mb: Annotated[int, typer.Option(min=0, help="Memory for not reading recent turns again.")] = 512,
    revision: Revision = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Track over HTTP: POST /track, GET /schema and GET /health."""
    from fewturn.serving.app import create_app
    from fewturn.serving.listening import check_address, run

    check_address(host, token)
    check_domain(adapters, domain)
    tracker = open_tracker(adapters, schema, domain, revision, base=base, device=device, dtype=dtype)
    run(create_app(tracker, token=token, max_bytes=max_bytes, max_queue=max_queue, cache_mb=cache_mb), host, port)
