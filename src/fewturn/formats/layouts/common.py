"""What the readers and writers of the field's layouts share."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue, State, Turn, domains_in
from fewturn.dialogues.schema import Slot
from fewturn.errors import FewturnError
from fewturn.formats.contract import Source
from fewturn.formats.documents import Archive
from fewturn.formats.fields import text_of, texts_of, unnoted
from fewturn.formats.foreign_schemas import sgd_slot
from fewturn.formats.native import array_text, with_facts
from fewturn.formats.records import parse_provenance, provenance_of
from fewturn.formats.states import label, marks_of

Record = dict[str, Any]
Utterance = tuple[str, str, State | None]
"""Speaker, text, and the state after it."""

_MARKS = "turn_marks"
"""The key of each turn's kinds and declined slots in an export."""


@contextmanager
def expecting(layout: str, place: str) -> Iterator[None]:
    """Turn the failure to find a field, or one of the wrong kind, into a message."""
    try:
        yield
    except FewturnError:
        raise
    except KeyError as error:
        raise FewturnError(f"{place} has no {error}, which the {layout} layout needs. Add it.") from None
    except (IndexError, TypeError, AttributeError, ValueError) as error:
        raise FewturnError(f"{place} breaks the {layout} layout ({error}). Mend that entry.") from None


def read_records(source: Source, parse: Callable[[Any, str], Dialogue]) -> list[Dialogue]:
    dialogues = []
    for place, record in source.records:
        with source.record():
            dialogues.append(parse(record, place))
            source.places.append(place)
    return dialogues


def member_records(corpus: Archive, name: str) -> list[tuple[str, Any]]:
    """The place and content of each item of a file that is one JSON array."""
    content = corpus.json(name)
    if not isinstance(content, list):
        raise FewturnError(f"{corpus.place}: {name} is not a JSON array. Put its entries in a list.")
    return [(f"{corpus.place}: {name}, entry {number}", record) for number, record in enumerate(content, 1)]


def starts_with(corpus: Archive, name: str, opening: bytes, *keys: str) -> bool:
    """Whether a file looks like JSON that opens with `opening` and uses `keys`, without parsing it."""
    data = corpus.read(name)
    return data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(opening) and all(
        f'"{k}"'.encode() in data for k in keys
    )


def pair_up(utterances: Iterable[Utterance], place: str) -> list[Turn]:
    """Turns from utterances. Runs by one speaker are joined, and the system's last words belong to no turn."""
    turns: list[Turn] = []
    system: list[str] = []
    for role, text, state in utterances:
        speaker = str(role).strip().lower()
        if speaker == "system":
            system.append(text)
        elif speaker != "user":
            raise FewturnError(f"{place} has the speaker {role!r}. Use user or system.")
        elif system or not turns:
            turns.append(Turn(" ".join(system), text, state))
            system = []
        else:
            turns[-1] = Turn(turns[-1].system, f"{turns[-1].user} {text}", state)
    return turns


def dialogue_of(name: Any, domains: Any, turns: list[Turn], record: Mapping[str, Any], place: str) -> Dialogue:
    """A dialogue, with the provenance that an export left in its record."""
    if not turns:
        raise FewturnError(f"{place} has no turn by the user. Add one, or remove the dialogue.")
    for turn, marks in zip(turns, record.get(_MARKS) or (), strict=False):
        label(turn, marks, place, unnoted)
    return Dialogue(
        text_of(name, f"{place}: the id"),
        texts_of(domains, f"{place}: a domain") or domains_in(turns),
        turns,
        *parse_provenance(record, place),
    )


def slot_of(entry: Mapping[str, Any]) -> Slot:
    return Slot(**sgd_slot(entry))


def facts_in(records: Iterable[tuple[str, Any]]) -> Metadata | None:
    """The schema, licence and credit that an export left in its records, if it left any."""
    found = [
        Metadata.from_dict(r["fewturn"], place) for place, r in records if isinstance(r, dict) and r.get("fewturn")
    ]
    return reduce(Metadata.__or__, found) if found else None


def export(dialogues: Iterable[Dialogue], facts: Metadata, write: Callable[[Dialogue], Record]) -> Iterator[Record]:
    """Records in another layout. What that layout has no field for goes under keys that its readers ignore."""
    return with_facts((write(dialogue) | provenance_of(dialogue) | _marks(dialogue) for dialogue in dialogues), facts)


def _marks(dialogue: Dialogue) -> Record:
    marks = list(map(marks_of, dialogue.turns))
    return {_MARKS: marks} if any(marks) else {}


def json_array(records: Iterable[Record]) -> Iterator[bytes]:
    """One record a line, in ASCII: the field's scripts open files in the system's encoding."""
    return map(str.encode, array_text(map(json.dumps, records)))
