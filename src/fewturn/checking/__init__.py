"""What `fewturn check` reports: counts, coverage by slot, slots set together, problems and overlap."""

from collections.abc import Callable, Iterable
from itertools import combinations
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.checking.report import Report
from fewturn.checking.survey import Survey
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.comprehension import from_comprehension
from fewturn.dialogues.model import Dialogue, find_domain
from fewturn.dialogues.rows import is_comprehension, iter_dialogues
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.shots import select_domain
from fewturn.formats.contract import Source
from fewturn.formats.read import Ids, places_of, read_source, repeated_ids, stream_source
from fewturn.formats.schema_file import sheet_domain
from fewturn.formats.shelf import Shelf
from fewturn.loading.load import load_dataset
from fewturn.terminal import progress


def check(
    data: str,
    config: str | None = None,
    split: str | None = None,
    *,
    domain: str | None = None,
    schema: Schema | None = None,
    listed: int | None = None,
) -> list[Report]:
    """A report on each split, with up to `listed` problems of each kind.

    A file is read past its bad records, so that one run finds them all.
    """
    named = sheet_domain(domain, schema or Schema())
    source = Source(data, named, keep_going=True) if Path(data).is_file() and not (config or split) else None
    if source and (placed := stream_source(source)) is not None:
        return [_check_stream(placed, source, domain, schema, listed)]
    loaded = read_source(source) if source else load_dataset(data, config, split=split, domain=named)
    splits = dict(loaded) if isinstance(loaded, DatasetDict) else {"": loaded}
    reports = {name: Report(about(rows).name or data, listed) for name, rows in splits.items()}
    if source:
        _add_findings(source, next(iter(reports.values())))
    for rows, report in zip(splits.values(), reports.values(), strict=True):
        places = places_of(rows, source) if source and rows is loaded else [report.name] * len(rows)
        _check_rows(rows, places, domain, schema, report)
    for earlier, later in combinations(reports.values(), 2):
        later.find_overlap(earlier, "warning")
    for name in reports.keys() & {"validation", "test"} if "train" in reports else ():
        reports[name].count_seen(reports["train"])
    return list(reports.values())


def compare(reports: list[Report], tested: list[Report]) -> None:
    """Add to the reports on test data which of its values and dialogues the other data has too."""
    learnt = next((report for report in reports if report.name.endswith("/train")), reports[0])
    for later in tested:
        later.count_seen(learnt)
        for earlier in reports:
            later.find_overlap(earlier, "error")


def _add_findings(source: Source, report: Report) -> None:
    for message in source.problems:
        report.add("error", "unreadable", message)
    for message in source.notes.values():
        report.add("warning", "on loading", message)


def _check_stream(
    placed: Iterable[tuple[str, Dialogue]], source: Source, domain: str | None, given: Schema | None, listed: int | None
) -> Report:
    """The dialogues wait on disk, as the last line may still declare a schema."""
    shelf: Shelf[tuple[str, Dialogue]] = Shelf()
    ids, repeats, domains = Ids(), list[str](), set[str]()
    for place, dialogue in placed:
        repeats += filter(None, [ids.repeated(dialogue.id, place)])
        domains.update(dialogue.domains)
        if not domain or dialogue.involves(domain):
            shelf.add("", (place, dialogue.restricted([domain]) if domain else dialogue))
    declared = (source.facts or Metadata()).schema
    if domain and (domains or not source.problems):
        declared = declared.restricted([find_domain(domain, domains)])
    report = Report(source.path.name, listed)
    _add_findings(source, report)
    for message in repeats:
        report.add("error", "duplicate id", message)
    _survey(lambda: shelf, len(shelf), Survey(report, declared, given))
    return report


def _check_rows(rows: Dataset, places: list[str], domain: str | None, given: Schema | None, report: Report) -> None:
    for message in repeated_ids(rows, places):
        report.add("error", "duplicate id", message)
    questions = is_comprehension(rows)
    ids = rows["dialogue_id" if questions else "id"][:]
    first_places = dict(zip(reversed(ids), reversed(places), strict=True))
    rows = select_domain(rows, domain) if domain and ids else rows
    report.counts["questions"] = len(rows) if questions else 0
    survey = Survey(report, about(rows).schema, given, has_slots=not questions or any(rows["slot"][:]))
    dialogues = from_comprehension(rows)
    _survey(
        lambda: ((first_places.get(d.id, report.name), d) for d in iter_dialogues(dialogues)), len(dialogues), survey
    )


def _survey(placed: Callable[[], Iterable[tuple[str, Dialogue]]], count: int, survey: Survey) -> None:
    survey.report.placed = placed
    with progress(f"Checking {survey.report.name}", count, "dialogue") as advance:
        for place, dialogue in placed():
            survey.add(dialogue, place)
            advance(1)
    survey.finish()
