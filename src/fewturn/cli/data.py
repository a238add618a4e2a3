"""Commands: convert, check and show."""

import json
import logging
from dataclasses import replace
from typing import Annotated

import typer

from fewturn.cli import views
from fewturn.cli.options import (
    AsJson,
    Config,
    Data,
    Domain,
    OutFile,
    SchemaFile,
    Seed,
    Split,
    open_data,
    show,
    spool_data,
)
from fewturn.errors import FewturnError
from fewturn.terminal import counted

app = typer.Typer()
log = logging.getLogger(__name__)

_LISTED = 20
"""Problems of one kind."""
_TO = (
    "mrc for comprehension rows, dialogues for the reverse, or a file format: jsonl, json, parquet, csv, tsv, xlsx, "
    "squad, trade, sgd. By default the rows keep their kind and the output's suffix picks the format."
)


@app.command()
def convert(
    data: Data,
    output: OutFile,
    config: Config = None,
    split: Split = None,
    domain: Domain = None,
    shots: Annotated[int | None, typer.Option(min=1, help="Keep a seeded sample of this many dialogues.")] = None,
    seed: Seed = 0,
    to: Annotated[str | None, typer.Option(help=_TO)] = None,
    schema: SchemaFile = None,
) -> None:
    """Write any supported input as JSON Lines or another format."""
    from fewturn.dialogues.comprehension import from_comprehension, to_comprehension
    from fewturn.dialogues.rows import is_comprehension
    from fewturn.dialogues.shots import sample_shots, select_domain
    from fewturn.formats.schema_file import read_schema, sheet_domain
    from fewturn.formats.write import write_dialogues, write_file, writer_for
    from fewturn.outputs import check_file

    reshape = {"mrc": to_comprehension, "squad": to_comprehension, "dialogues": from_comprehension}
    to = to and to.lower()
    layout = None if to in ("mrc", "dialogues") else to
    writer_for(output, layout)
    check_file(output, [data, schema])
    declared = read_schema(schema, domain)
    named = sheet_domain(domain, declared)
    if not shots and to not in ("mrc", "squad") and (spool := spool_data(data, config, split, named)) is not None:
        spool.facts = replace(spool.facts, schema=spool.facts.schema | declared)
        spool = spool.of_domain(domain) if domain else spool
        count = write_dialogues(spool, output, spool.facts, to=layout, inputs=[data, schema])
        show(f"Wrote {counted(count, 'dialogues')} to {output}")
        return
    dataset = open_data(data, config, split, "learn" if shots and not split else "any", domain, schema)
    if shots:
        dataset = sample_shots(dataset, domain, shots, seed)
    elif domain:
        dataset = select_domain(dataset, domain)
    if to in reshape:
        dataset = reshape[to](dataset)
    write_file(dataset, output, to=layout, inputs=[data, schema])
    show(f"Wrote {counted(len(dataset), 'questions' if is_comprehension(dataset) else 'dialogues')} to {output}")


@app.command()
def check(
    data: Data,
    other: Annotated[str | None, typer.Argument(metavar="[OTHER]", help="Test data, to compare with DATA.")] = None,
    config: Config = None,
    split: Split = None,
    other_split: Annotated[str | None, typer.Option(help="The split of OTHER.")] = None,
    domain: Domain = None,
    schema: SchemaFile = None,
    everything: Annotated[bool, typer.Option("--all", help="List every problem and pair of slots.")] = False,
    as_json: AsJson = False,
) -> None:
    """Report counts, coverage by slot and problems. Errors give status 1; warnings do not."""
    from fewturn import checking
    from fewturn.checking.views import report_dict, report_text
    from fewturn.formats.schema_file import read_schema

    declared = read_schema(schema, domain)
    listed = None if everything or as_json else _LISTED
    reports = checking.check(data, config, split, domain=domain, schema=declared, listed=listed)
    if other is not None:
        others = checking.check(other, None, other_split, domain=domain, schema=declared, listed=listed)
        checking.compare(reports, others)
        reports += others
    log.info("Loaded %s", ", ".join(report.name for report in reports))
    if as_json:
        print(json.dumps([report_dict(report) for report in reports], indent=1))
    else:
        show("\n\n".join(report_text(report, everything) for report in reports))
        if other is not None and not any(report.totals["error", "overlap"] for report in others):
            show(f"\nNo dialogue is shared between {data} and {other}.")
    if errors := [problem for report in reports for problem in report.problems if problem.level == "error"]:
        raise FewturnError(f"Found {counted(sum(r.errors for r in reports), 'errors')}. First: {errors[0].message}")


@app.command("show")
def show_dialogues(
    data: Data,
    config: Config = None,
    split: Split = None,
    domain: Domain = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Only this dialogue. May be repeated.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many dialogues to print.")] = 20,
) -> None:
    """Print dialogues with their values highlighted, and each turn's changes to the state."""
    from fewturn.dialogues.about import about
    from fewturn.dialogues.comprehension import from_comprehension
    from fewturn.dialogues.rows import is_comprehension, iter_dialogues
    from fewturn.dialogues.shots import select_domain

    dataset = open_data(data, config, split, "any", domain)
    if domain:
        dataset = select_domain(dataset, domain)
    names = dataset["dialogue_id" if is_comprehension(dataset) else "id"][:]
    available = dict.fromkeys(names)
    for name in ids or ():
        if name not in available:
            raise FewturnError(f"{data} has no dialogue {name!r}. Its ids look like {names[0]!r}.")
    wanted = set(ids or list(available)[:limit])
    chosen = from_comprehension(dataset.select([row for row, name in enumerate(names) if name in wanted]))
    schema = about(dataset).schema
    typer.echo("\n\n".join(views.dialogue_text(dialogue, schema) for dialogue in iter_dialogues(chosen)))
    if not ids and len(available) > limit:
        log.info("Showed %s of %s dialogues. -n shows more.", limit, f"{len(available):,}")
