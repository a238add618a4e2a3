"""Dialogues and reports as text for the terminal."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from fewturn.terminal import counted, printable

if TYPE_CHECKING:
    from fewturn.checking.report import Report
    from fewturn.dialogues.highlights import Piece
    from fewturn.dialogues.model import Dialogue
    from fewturn.dialogues.schema import Schema

_PARTNERS = 3


def dialogue_text(dialogue: "Dialogue", schema: "Schema") -> str:
    """Mentions of values are in colour on a terminal, and in [brackets] elsewhere."""
    from fewturn.dialogues.align import align
    from fewturn.dialogues.highlights import highlight
    from fewturn.dialogues.normalize import is_implicit

    facts = align(dialogue, schema)
    said = highlight(dialogue.turns, ((span, fact.slot) for fact in facts for span in fact.spans))
    unsaid = {(fact.turn, fact.slot) for fact in facts if not fact.spans and not is_implicit(fact.values[0])}
    made = f"; made by {dialogue.method}" if dialogue.method else ""
    made += f", {dialogue.method_path}" if dialogue.method_path else ""
    made += f", new from turn {dialogue.context_turns + 1}" if dialogue.context_turns else ""
    made += "; an unchecked draft" if dialogue.draft else ""
    lines = [_one_line(f"{dialogue.id} ({', '.join(dialogue.domains) or 'no domain'}{made})")]
    for number, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        for speaker, pieces in said[number]:
            lines.append(f"  {speaker.title() + ':':8}{''.join(map(_highlighted, pieces))}")
        for slot, values in changed.items() if turn.state is not None else ():
            change = f"= {' | '.join(values)}" if values else "withdrawn"
            lines.append(_one_line(f"{'':12}{slot} {change}{' (never said)' if (number, slot) in unsaid else ''}"))
    return "\n".join(lines)


def _highlighted(piece: "Piece") -> str:
    text = _one_line(piece.text)
    if not piece.labels:
        return text
    return typer.style(text, "green", bold=True) if sys.stdout.isatty() else f"[{text}]"


def _one_line(text: str) -> str:
    """A line break in an utterance must not pass for the next speaker."""
    return printable(text).replace("\n", "\\n")


def report_text(report: "Report", everything: bool) -> str:
    counts = (counted(number, what) for what, number in report.counts.items() if number or what == "dialogues")
    lines = [f"{report.name}: {', '.join(counts)}"]
    if report.domains:
        lines.append("Domains: " + ", ".join(f"{domain} ({number:,})" for domain, number in report.domains.items()))
    if report.slots:
        lines += [*_slot_lines(report), *_partner_lines(report, None if everything else _PARTNERS)]
    lines += _problem_lines(report)
    return "\n".join(map(_one_line, lines))


def _slot_lines(report: "Report") -> Iterator[str]:
    width, seen = max(map(len, report.slots)), f"  Values in {report.training}" if report.training else ""
    yield from ("", f"{'Slot':{width}}  Dialogues  Coverage  Distinct values  Never said{seen}")
    for slot, row in report.slots.items():
        share = row.dialogues / report.counts["dialogues"]
        known = "" if row.seen_in_training is None else f"{row.seen_in_training:{len(seen) - 1}.0f}%"
        yield f"{slot:{width}}  {row.dialogues:9,}  {share:8.0%}  {row.values:15,}  {row.never_said:10,}{known}"


def _partner_lines(report: "Report", limit: int | None) -> Iterator[str]:
    partners = {slot: list(row.together.items())[:limit] for slot, row in report.slots.items() if row.together}
    if partners:
        width = max(map(len, report.slots))
        yield from ("", f"{'Slot':{width}}  Its turns that also set")
        for slot, shares in partners.items():
            yield f"{slot:{width}}  {', '.join(f'{other} {share:.0f}%' for other, share in shares)}"


def _problem_lines(report: "Report") -> Iterator[str]:
    if not report.totals:
        yield from ("", "No problems.")
    for (level, kind), count in sorted(report.totals.items()):
        listed = [f"  {problem.message}" for problem in report.problems if problem[:2] == (level, kind)]
        yield from ("", f"{kind.capitalize()}: {counted(count, f'{level}s')}", *listed)
        if count > len(listed):
            yield f"  ... and {count - len(listed):,} more; --all lists them."


def report_dict(report: "Report") -> dict[str, Any]:
    return {
        "name": report.name,
        **{what.replace(" ", "_"): number for what, number in report.counts.items()},
        "domains": report.domains,
        "training": report.training,
        "slots": {slot: asdict(coverage) for slot, coverage in report.slots.items()},
        "problems": [problem._asdict() for problem in report.problems],
    }
