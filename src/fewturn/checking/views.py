"""A report as text for the terminal, and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from fewturn.checking.report import Report
from fewturn.terminal import counted, one_line

_PARTNERS = 3


def report_text(report: Report, everything: bool) -> str:
    counts = (counted(number, what) for what, number in report.counts.items() if number or what == "dialogues")
    lines = [f"{report.name}: {', '.join(counts)}"]
    if report.domains:
        lines.append("Domains: " + ", ".join(f"{domain} ({number:,})" for domain, number in report.domains.items()))
    if report.slots:
        lines += [*_slot_lines(report), *_partner_lines(report, None if everything else _PARTNERS)]
    lines += _problem_lines(report)
    return "\n".join(map(one_line, lines))


def _slot_lines(report: Report) -> Iterator[str]:
    width, seen = max(map(len, report.slots)), f"  Values in {report.training}" if report.training else ""
    yield from ("", f"{'Slot':{width}}  Dialogues  Coverage  Distinct values  Never said{seen}")
    for slot, row in report.slots.items():
        share = row.dialogues / report.counts["dialogues"]
        known = "" if row.seen_in_training is None else f"{row.seen_in_training:{len(seen) - 1}.0f}%"
        yield f"{slot:{width}}  {row.dialogues:9,}  {share:8.0%}  {row.values:15,}  {row.never_said:10,}{known}"


def _partner_lines(report: Report, limit: int | None) -> Iterator[str]:
    partners = {slot: list(row.together.items())[:limit] for slot, row in report.slots.items() if row.together}
    if partners:
        width = max(map(len, report.slots))
        yield from ("", f"{'Slot':{width}}  Its turns that also set")
        for slot, shares in partners.items():
            yield f"{slot:{width}}  {', '.join(f'{other} {share:.0f}%' for other, share in shares)}"


def _problem_lines(report: Report) -> Iterator[str]:
    if not report.totals:
        yield from ("", "No problems.")
    for (level, kind), count in sorted(report.totals.items()):
        listed = [f"  {problem.message}" for problem in report.problems if problem[:2] == (level, kind)]
        yield from ("", f"{kind.capitalize()}: {counted(count, f'{level}s')}", *listed)
        if count > len(listed):
            yield f"  ... and {count - len(listed):,} more; --all lists them."


def report_dict(report: Report) -> dict[str, Any]:
    return {
        "name": report.name,
        **{what.replace(" ", "_"): number for what, number in report.counts.items()},
        "domains": report.domains,
        "training": report.training,
        "slots": {slot: asdict(coverage) for slot, coverage in report.slots.items()},
        "problems": [problem._asdict() for problem in report.problems],
    }
