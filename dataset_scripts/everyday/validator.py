"""Checks of source files, and the counts that show how varied they are."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

from fewturn.dialogues.model import name_of
from fewturn.dialogues.schema import Schema

from .source import TOWN, DomainFile, Fault, MarkedDialogue, MarkedLine, read_source
from .states import ANY, Replay, Step

KINDS = (
    *("terse", "several", "unasked", "implied", "yesno", "correction", "rejected", "mention", "other"),
    *("dontcare", "withdraw", "nonanswer", "accept", "decline", "readback", "reference", "list", "smalltalk"),
)
_LEAD = re.compile(r"(the|my|our|on|at|about|around) ", re.IGNORECASE)
"""Words that never open a typed value, although they may open a name."""


def faults(source: DomainFile) -> list[Fault]:
    """Every fault, with its line number. Other domains are read from the files beside this one."""
    if source.unread:
        return source.unread
    others = {domain for dialogue in source.dialogues for domain in dialogue.domains[1:]}
    schemas = {domain: _schema(source.path.with_stem(domain)) for domain in others} | {source.path.stem: source.schema}
    found = [(1, fault) for fault in _schema_faults(source)]
    found += (fault for dialogue in source.dialogues for fault in dialogue_faults(dialogue, schemas))
    return sorted(found)


def masked_utterances(lines: Iterable[MarkedLine]) -> Iterator[str]:
    """The users' lines of over four words, without their values, case or punctuation."""
    for line in lines:
        if line.by_user and len(line.text.split()) > 4:
            text = line.text
            for mark in reversed(line.marks):
                text = f"{text[: mark.start]} _ {text[mark.end :]}"
            yield " ".join(re.findall(r"\w+", text.casefold()))


def _schema_faults(source: DomainFile) -> Iterator[str]:
    if source.schema.domains != (source.path.stem,):
        yield f"the schema must hold the one domain {source.path.stem}"
    if source.path.resolve().parent.name != TOWN and not 4 <= len(source.schema) <= 12:
        yield f"a domain has 4 to 12 slots, not {len(source.schema)}"
    for name, slot in source.schema.items():
        if not re.fullmatch(r"[a-z0-9_]+", name_of(name)):
            yield f"{name}: use lower case and underscores"
        if slot.type == "categorical" and len(slot.values) < 2:
            yield f"{name}: a categorical slot needs two or more values"


@cache
def _schema(path: Path) -> Schema:
    return read_source(path).schema if path.is_file() else Schema()


def dialogue_faults(dialogue: MarkedDialogue, schemas: Mapping[str, Schema]) -> Iterator[Fault]:
    absent = [domain for domain in dialogue.domains if not schemas.get(domain)]
    yield from ((dialogue.number, f"+{domain}: no such file with a valid schema in this split") for domain in absent)
    yield from dialogue.unread
    if absent or dialogue.unread:
        return
    if not dialogue.lines or not dialogue.lines[-1].by_user:
        yield dialogue.number, "the user must end the dialogue"
    yield from ((b.number, "U and S must alternate") for a, b in pairwise(dialogue.lines) if a.by_user == b.by_user)
    for line in dialogue.lines:
        yield from ((line.number, fault) for fault in _line_faults(line))
    replay = Replay(dialogue, schemas)
    yield from replay.faults
    if not replay.faults:
        yield from ((step.line.number, fault) for step in replay.steps for fault in _tag_faults(step, replay.schema))


def _line_faults(line: MarkedLine) -> Iterator[str]:
    if not line.text.strip():
        yield "the line says nothing"
    if not line.by_user and (line.braces or line.kinds):
        yield "an S line has no braces or kinds"
    if any(word[1:] in KINDS for word in re.findall(r"#\w+", line.text)):
        yield "kinds come last"
    yield from (f"#{kind} is no kind" for kind in line.kinds if kind not in KINDS)
    for mark in line.marks:
        if mark.words != mark.words.strip() or ";" in mark.words:
            yield f"[{mark.words}] holds a semicolon, or a space at its edge"
        if mark.value in ("*", "-"):
            yield f"[{mark.words}]: ={mark.value} belongs in braces"
        if mark.value and mark.value[0].isdigit() and (lead := _LEAD.match(mark.words)):
            yield f"[{mark.words}]: leave {lead[1]!r} outside the mark"


def _tag_faults(step: Step, schema: Schema) -> Iterator[str]:
    line, before, after = step.line, step.before, step.after
    signs = {"-=" if brace.removes else brace.value for brace in line.braces}
    given = {slot for slot, _ in step.given}
    replaced = any(
        slot in before
        and not schema[slot].many
        and after[slot] != before[slot]
        and ANY not in before[slot] + after[slot]
        for slot in given
    )
    needed = {
        "a dontcare": ("*" in signs, ("dontcare",)),
        "a withdrawal": ("-" in signs, ("withdraw", "list", "correction")),
        "a declined slot": ("?" in signs, ("nonanswer",)),
        "a removed item": ("-=" in signs, ("list",)),
        "a replaced value": (replaced, ("correction",)),
        "quoting values of two slots": (len({mark.slot for mark in line.marks if mark.sets}) > 1, ("several",)),
    }
    for change, (happens, kinds) in needed.items():
        if happens and set(kinds).isdisjoint(line.kinds):
            yield f"{change} needs #{kinds[0]}"
    claims = {
        "dontcare": ("*" in signs, "{slot=*}"),
        "withdraw": (bool(signs & {"-", "-=", "?"}), "{slot=-}"),
        "several": (
            len(step.given) + sum(b.removes or b.value in ("-", "?") for b in line.braces) > 1,
            "two values or more",
        ),
        "list": (any(schema[slot].many for slot in given | {b.slot for b in line.braces}), "a change to a `many` slot"),
        **dict.fromkeys(("terse", "unasked", "implied", "accept", "correction"), (bool(given or signs), "a change")),
    }
    for kind, (holds, change) in claims.items():
        if kind in line.kinds and not holds:
            yield f"#{kind} needs {change}"
