"""Command: export."""

from typing import Annotated

import typer

from fewturn.cli.options import (
    Adapters,
    Base,
    OutFolder,
    Revision,
    SchemaDomain,
    SchemaFile,
    check_domain,
    open_tracker,
    show,
    size_of,
)
from fewturn.outputs import check_folder

app = typer.Typer()


@app.command()
def export(
    output: OutFolder,
    adapters: Adapters = None,
    schema: SchemaFile = None,
    domain: SchemaDomain = None,
    dtype: Annotated[str, typer.Option(help="int8, or float32, which is larger and slower.")] = "int8",
    revision: Revision = None,
    base: Base = None,
) -> None:
    """Write adapters with their base as one folder, which tracks and serves without torch."""
    inputs = [schema, base, *(adapters or ())]
    check_domain(adapters, domain)
    check_folder(output, "export", inputs)
    tracker = open_tracker(adapters, schema, domain, revision, base=base, device="cpu")
    tracker.export(output, dtype=dtype, inputs=inputs)
    show(f"Wrote {output} ({size_of(output)}), which tracks {', '.join(tracker.domains)}")
