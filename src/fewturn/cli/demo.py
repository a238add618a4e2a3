"""Commands: demo."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import (
    Adapters,
    Base,
    Config,
    Device,
    Domain,
    Dtype,
    Revision,
    SchemaFile,
    Split,
    open_data,
    show,
)
from fewturn.errors import FewturnError
from fewturn.outputs import check_folder

app = typer.Typer()

_LOOPBACK = "127.0.0.1"


@app.command()
def demo(
    schema: SchemaFile = None,
    data: Annotated[str | None, typer.Option(metavar="LOGS", help="Dialogues to label.")] = None,
    adapters: Adapters = None,
    save: Annotated[Path, typer.Option(metavar="FILE", help="The file that checked dialogues are added to.")] = Path(
        "demo-dialogues.jsonl"
    ),
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The folder for the adapter that you train. By default demo-adapter."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    domain: Domain = None,
    revision: Revision = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Label dialogues, train on them, and try adapters and augmenters, in a page that only this machine can open.

    Without --schema or --adapter it offers the shipped adapters. Ctrl-C ends it.
    """
    if schema and revision and not adapters:
        raise FewturnError("--revision has no effect with --schema. Leave it out.")
    inputs = [schema, data, *(adapters or ())]
    if output:
        check_folder(output, "adapter", inputs)

    with _listen(port) as listener:
        from fewturn.demo.adapters import load_offered
        from fewturn.demo.retraining import Retraining
        from fewturn.demo.saving import TrainingFile
        from fewturn.demo.server import server_for
        from fewturn.demo.workspace import Workspace
        from fewturn.dialogues.model import find_domain
        from fewturn.dialogues.rows import iter_dialogues
        from fewturn.formats.schema_file import read_schema, sheet_domain

        file, declared = TrainingFile(save, inputs), read_schema(schema, domain)
        if schema and not declared:
            raise FewturnError("The schema has no slots. Describe one, as in `clinic: {day: {type: day}}`.")
        if domain and declared:
            declared = declared.restricted([find_domain(domain, declared.domains)])
        offered = load_offered(adapters, declared, revision, base=base, device=device, dtype=dtype)
        named = sheet_domain(domain, offered.schema)
        logs = iter_dialogues(open_data(data, config, split, "learn", named)) if data else ()
        workspace = Workspace(
            offered, file, (log for log in logs if not (domain and log.domains) or log.involves(domain))
        )
        training = Retraining(workspace, output or Path("demo-adapter"), inputs, dtype)
        workspace.draft_logs()
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = server_for(workspace, training)
        show(f"Open http://{_LOOPBACK}:{listener.getsockname()[1]}/ in a browser. Ctrl-C ends the demo.")
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.run([listener])
        training.wait(stop=True)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise FewturnError(f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Give another --port.") from None
