"""Command: export."""

from typing import Annotated

import typer

from fewturn.cli.options import OutFolder, SchemaFile, show
from fewturn.cli.serve import SchemaDomain, check_domain
from fewturn.cli.tracker import Adapters, Base, Revision, open_tracker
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
    size = sum(file.stat().st_size for file in output.expanduser().rglob("*") if file.is_file())
    show(f"Wrote {output} ({size / 1e6:.0f} MB), which tracks {', '.join(tracker.domains)}")
