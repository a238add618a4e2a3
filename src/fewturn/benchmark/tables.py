"""Figures from records, as cells of Markdown tables, and putting tables and plots into the docs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from fewturn.benchmark.grid import Grid, Record, Records, Table
from fewturn.errors import FewturnError
from fewturn.formats.documents import decode
from fewturn.outputs import replace_file
from fewturn.scoring.bootstrap import paired_bootstrap

NOT_RUN = "not run"


def mean(records: Records, names: Sequence[str], *keys: str) -> float | None:
    """The mean of one entry over the named runs; None unless every one of them has it."""
    values = [records.get(name) for name in names]
    for key in keys:
        values = [value and value.get(key) for value in values]
    return None if None in values else fmean(values)  # type: ignore[arg-type]


def cell(figure: float | None, decimals: int = 2) -> str:
    return NOT_RUN if figure is None else f"{figure:.{decimals}f}"


def row_with_mean(records: Records, names: Sequence[str], *keys: str, decimals: int = 2) -> list[str]:
    """A cell for each run, and one for their mean."""
    return [cell(mean(records, some, *keys), decimals) for some in (*([name] for name in names), names)]


def with_interval(record: Record | None) -> str:
    if not record:
        return NOT_RUN
    return "{:.2f} ({:.1f} to {:.1f})".format(record["scores"]["jga"], *record["scores"]["jga_interval"])


def gain(record: Record | None, baseline: Record | None) -> str:
    """The difference in JGA with its paired 95% interval; empty where the two were not scored on the same labels."""
    if not record or not baseline:
        return NOT_RUN
    if len({made["scores"]["signature"].rpartition("|fewturn:")[0] for made in (record, baseline)}) > 1:
        return ""
    return _paired([record], [baseline])


def pooled_gain(records: Records, names: Sequence[str], baselines: Sequence[str]) -> str:
    """The same over the turns of several runs together, each against the baseline in its place."""
    if not all(name in records for name in (*names, *baselines)):
        return NOT_RUN
    return _paired([records[name] for name in names], [records[name] for name in baselines])


def _paired(records: Sequence[Record], baselines: Sequence[Record]) -> str:
    (first, turns), (second, _) = map(_hits, (baselines, records))
    found = paired_bootstrap(first, second, turns)
    return "{:+.2f} ({:+.1f} to {:+.1f})".format(found.difference, *found.interval)


def _hits(records: Sequence[Record]) -> tuple[list[int], list[int]]:
    pairs = [pair.split("/") for record in records for pair in record["scores"]["hits"].split()]
    return [int(hits) for hits, _ in pairs], [int(turns) for _, turns in pairs]


def overview(records: Records, labels: Mapping[str, str], baseline: str | None = None) -> Table:
    """A row for each tracker's run in `labels`, which gives the row's first cell."""
    heading = ["Run", "JGA (95% interval)", "Predicting nothing", "Slot F1", "Training, CPU seconds"]
    rows = [[*heading, "Gain (paired 95% interval)"] if baseline else heading]
    for name, label in labels.items():
        figures = [(("scores", "empty_jga"), 2), (("scores", "slot_f1"), 2), (("training", "cpu_seconds"), 0)]
        row = [with_interval(records.get(name)), *(cell(mean(records, [name], *keys), n) for keys, n in figures)]
        if name in records:
            row = ["" if text == NOT_RUN else text for text in row]
        if baseline:
            row.append("" if name == baseline else gain(records.get(name), records.get(baseline)))
        rows.append([label, *row])
    return rows


def markdown(table: Table) -> str:
    if not table:
        return ""
    heading, *rows = table
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))


def filled(page: Path, tables: Mapping[str, Table]) -> str:
    """The text of `page` with each table between its `<!-- table: NAME -->` and the next `<!-- end -->`."""
    if not page.is_file():
        raise FewturnError(f"There is no page {page}. Write it, with {_marks(next(iter(tables)))} for each table.")
    text = decode(page.read_bytes(), str(page)).replace("\r\n", "\n")
    for name, table in tables.items():
        place = re.search(rf"<!-- table: {re.escape(name)} -->[ \t]*\n((?:(?!<!-- table:).)*?)<!-- end -->", text, re.S)
        if not place:
            raise FewturnError(f"{page} has no place for the table {name!r}. Add {_marks(name)}.")
        text = text[: place.start(1)] + markdown(table) + text[place.end(1) :]
    return text


def _marks(name: str) -> str:
    return f"the lines <!-- table: {name} --> and <!-- end -->"


def write_docs(grid: Grid, records: Records, folder: Path) -> Iterator[Path]:
    """Write the grid's plots and tables, and yield each file."""
    text = filled(folder / grid.page, grid.tables(records))
    for name, draw in grid.plots.items():
        try:
            from matplotlib import rc_context
            from matplotlib.figure import Figure
        except ImportError:
            raise FewturnError("Plots need matplotlib. Run `pip install matplotlib`.") from None
        with rc_context({"svg.hashsalt": name, "svg.fonttype": "none"}), replace_file(folder / name) as draft:
            figure = Figure(figsize=(6.4, 3.6), layout="constrained")
            draw(records, figure)
            figure.savefig(draft, metadata={"Date": None, "Creator": None})
        yield folder / name
    with replace_file(folder / grid.page) as draft:
        draft.write_text(text, encoding="utf-8")
    yield folder / grid.page
