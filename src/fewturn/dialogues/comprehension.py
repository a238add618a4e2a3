"""Dialogues with states as comprehension rows, and back."""

import logging
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from datasets import Dataset

from fewturn.dialogues.about import about
from fewturn.dialogues.align import SPEAKERS, Span, Speaker, align, find
from fewturn.dialogues.contexts import read_context, without_ending, write_context
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue, State, Turn, domain_of, domains_in, require_labels
from fewturn.dialogues.normalize import is_implicit, is_number
from fewturn.dialogues.rows import (
    COMPREHENSION_FEATURES,
    Row,
    is_comprehension,
    iter_dialogues,
    iter_rows,
    rows_to_dataset,
    to_dataset,
)
from fewturn.dialogues.schema import Schema, Slot

log = logging.getLogger(__name__)

_EXAMPLES = 3


def to_comprehension(dataset: Dataset, schema: Schema | None = None) -> Dataset:
    """One question for each value of each dialogue's final state. Comprehension rows come back as they are.

    Values that the text never says have no span. They get no row, and a warning counts them.
    """
    if is_comprehension(dataset):
        return dataset
    dialogues = list(iter_dialogues(dataset))
    require_labels(dialogues, "making questions")
    facts = replace(about(dataset), schema=about(dataset).schema | (schema or Schema()))
    complete = infer_schema(dialogues, facts.schema)
    rows: list[Row] = []
    spanless: list[tuple[str, str, str]] = []
    for dialogue in dialogues:
        made = comprehension_rows(dialogue, complete)
        asked = {row["slot"] for row in made}
        spanless += [(dialogue.id, slot, v[0]) for slot, v in _final_state(dialogue).items() if slot not in asked]
        rows += made
    if spanless:
        log.warning("%s", _report(spanless, len(rows)))
    return rows_to_dataset(rows, COMPREHENSION_FEATURES, facts)


def comprehension_rows(dialogue: Dialogue, schema: Schema, spans: Mapping[str, Span | None] | None = None) -> list[Row]:
    """A row for each final value that is said, pointing at the mention that set it.

    `schema` has questions for every slot, as after `infer_schema`. The dialogue's id picks among them.
    `spans` gives each slot's mention where the caller knows it, and saves aligning.
    """
    said = (pair for turn in dialogue.turns for pair in zip(SPEAKERS, (turn.system, turn.user), strict=True))
    context, starts = write_context(said)
    mentions = spans or {one.slot: one.source or next(iter(one.spans), None) for one in align(dialogue, schema)}
    rows = []
    for slot, values in _final_state(dialogue).items():
        span = mentions.get(slot)
        if span is None:
            continue
        name, questions = f"{dialogue.id}:{slot}", schema[slot].questions
        rows.append(
            {
                "id": name,
                "context": context,
                "question": questions[zlib.crc32(name.encode()) % len(questions)],
                "answers": {
                    "text": [without_ending(span.text(dialogue), values)],
                    "answer_start": [starts[2 * span.turn + SPEAKERS.index(span.speaker)] + span.start],
                },
                "dialogue_id": dialogue.id,
                "domain": domain_of(slot),
                "slot": slot,
                "method": dialogue.method,
                "sources": list(dialogue.sources),
                "source_digests": list(dialogue.source_digests),
                "method_path": dialogue.method_path,
            }
        )
    return rows


def _final_state(dialogue: Dialogue) -> State:
    return {slot: values for turn in dialogue.turns[-1:] for slot, values in (turn.state or {}).items() if values}


def _report(spanless: list[tuple[str, str, str]], asked: int) -> str:
    unsaid = [entry for entry in spanless if not is_implicit(entry[2])]
    lines = [
        f"{len(spanless):,} of {len(spanless) + asked:,} final values have no span in the text and get no question "
        f"({len(spanless) - len(unsaid):,} are yes, no or dontcare):"
    ]
    lines += [f"  {slot}: {count:,}" for slot, count in Counter(slot for _, slot, _ in spanless).most_common()]
    lines += [f"  Dialogue {name!r} never says {value!r} ({slot})." for name, slot, value in unsaid[:_EXAMPLES]]
    return "\n".join(lines)


def from_comprehension(dataset: Dataset) -> Dataset:
    """A dialogue for each context, with the answers as its states. Dialogues come back as they are.

    The result's schema lists each slot's questions, those of the rows first, so `to_comprehension` asks them again.
    A row that names no slot gets one named after its question. A closing system utterance is a turn with no user text.
    """
    if not is_comprehension(dataset):
        return dataset
    facts = about(dataset)
    groups: dict[tuple[str, str], list[Row]] = {}
    questions: dict[str, dict[str, None]] = {}
    for row in iter_rows(dataset):
        row["slot"] = _slot_of(row)
        questions.setdefault(row["slot"], {})[row["question"]] = None
        groups.setdefault((row.get("dialogue_id") or "", row["context"]), []).append(row)
    used: Counter[str] = Counter()
    dialogues = []
    for (name, _), rows in groups.items():
        used[name] += 1
        dialogues.append(_dialogue(name if name and used[name] == 1 else f"{name or 'dialogue'}-{used[name]}", rows))
    asked = {
        slot: Slot(questions=tuple(seen | dict.fromkeys(facts.schema.get(slot, Slot()).questions)))
        for slot, seen in questions.items()
    }
    return to_dataset(dialogues, replace(facts, schema=facts.schema | Schema(asked)))


def _slot_of(row: Row) -> str:
    slot = row.get("slot") or " ".join(re.findall(r"\w+", row["question"].lower())) or "answer"
    return slot if "-" in slot else f"{(row.get('domain') or 'dialogue').replace('-', '_')}-{slot}"


def _dialogue(name: str, rows: Sequence[Row]) -> Dialogue:
    first, context = rows[0], rows[0]["context"]
    turns: list[Turn] = []
    ends: list[int] = []
    previous: Speaker | None = None
    for speaker, start, end in read_context(context):
        if previous is None or (previous, speaker) == ("user", "system"):
            turns.append(Turn("", ""))
            ends.append(end)
        setattr(turns[-1], speaker, f"{getattr(turns[-1], speaker)} {context[start:end]}".lstrip())
        previous, ends[-1] = speaker, end
    settings: dict[str, tuple[int, tuple[str, ...]]] = {}
    for row in rows:
        answers = row.get("answers") or {}
        if values := tuple(dict.fromkeys(filter(None, map(str.strip, answers.get("text") or ())))):
            pointed = sum(end <= answers["answer_start"][0] for end in ends[:-1])
            settings.setdefault(row["slot"], (_setting_turn(turns, pointed, values[0]), values))
    in_order = sorted(settings.items(), key=lambda item: item[1][0])
    for number, turn in enumerate(turns):
        turn.state = {slot: values for slot, (since, values) in in_order if since <= number}
    sources, digests = (tuple(first.get(key) or ()) for key in ("sources", "source_digests"))
    method, path = (first.get(key) or "" for key in ("method", "method_path"))
    return Dialogue(name, domains_in(turns), turns, method, sources, digests, path)


def _setting_turn(turns: list[Turn], pointed: int, value: str) -> int:
    """An answer may point at an echo of what the user said earlier. An earlier number may count something else."""
    earlier = () if is_number(value) else turns[:pointed]
    return next((number for number, turn in enumerate(earlier) if find(value, turn.user)), pointed)
