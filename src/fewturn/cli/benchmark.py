"""Command: benchmark."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from fewturn import plugins
from fewturn.cli.options import show
from fewturn.errors import FewturnError

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
def benchmark(
    grid: Annotated[
        str | None, typer.Argument(metavar="[GRID]", help="A grid's name or a YAML file. Without it, list the grids.")
    ] = None,
    results: Annotated[
        Path, typer.Option(metavar="DIR", help="The records are DIR/GRID/RUN.json. Delete one to run it again.")
    ] = Path("benchmarks/results"),
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Only runs with such names, as in '5-*'. May be repeated, in order."),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Run nothing; list the runs and their results.")] = False,
    tables: Annotated[bool, typer.Option("--tables", help="Run nothing; print the tables as Markdown.")] = False,
    docs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Run nothing; write the tables and plots into these docs.")
    ] = None,
    save_adapters: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Run nothing; write each finished run's adapter as DIR/RUN.")
    ] = None,
) -> None:
    """Make the runs of a grid that have no record yet. Several processes on one grid share the work."""
    from fewturn.benchmark.grid import GROUP
    from fewturn.benchmark.grid_file import open_grid
    from fewturn.benchmark.results import Results
    from fewturn.benchmark.tables import markdown, write_docs

    if grid is None:
        if only or tables or docs or save_adapters:
            raise FewturnError(f"Name a grid: a YAML file, or one of {', '.join(plugins.names(GROUP))}.")
        _show_pairs({name: plugins.load(GROUP, name, "grid").about for name in plugins.names(GROUP)})
        return
    title, content = open_grid(grid)
    made = Results(content, results / title)
    chosen = made.chosen(only or ())
    log.info("Loaded the grid %s; its records are in %s", title, made.folder)
    if not (listing or tables or docs or save_adapters):
        for name in made.complete(only or ()):
            log.info("%s: %s", name, made.status(name))
        tables = True
    if listing:
        _show_pairs({name: made.status(name) for name in chosen})
    finished = made.finished()
    if (tables or docs) and (old := [name for name in content.runs if name not in finished and made.stored(name)]):
        log.warning("These records were made with other settings, and count as not run: %s", ", ".join(old))
    if tables:
        show("\n".join(f"### {name}\n\n{markdown(table)}" for name, table in content.tables(finished).items()))
    if docs:
        for path in write_docs(content, finished, docs):
            show(f"Wrote {path}")
    if save_adapters:
        from fewturn.benchmark import tracking

        for path in tracking.save_adapters(content, {n: finished[n] for n in chosen if n in finished}, save_adapters):
            show(f"Wrote {path}")


def _show_pairs(pairs: dict[str, str]) -> None:
    width = max(map(len, pairs), default=0)
    show("\n".join(f"{name:<{width}}  {text}" for name, text in pairs.items()))
