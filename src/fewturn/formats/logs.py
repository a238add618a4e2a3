"""Files with one message, turn or event a line, gathered into conversations on disk."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fewturn.errors import FewturnError
from fewturn.formats.contract import Placed, Source
from fewturn.formats.fields import fields_of, key_among, squeezed
from fewturn.formats.messages import is_message
from fewturn.formats.ordering import in_order
from fewturn.formats.records import IDS, LISTS, parse_dialogue
from fewturn.formats.shelf import Shelf
from fewturn.formats.speakers import USER_NAMES

_GROUPS: tuple[str, ...] = (*IDS, "sessionid", "ticketid", "caseid", "interactionid", "roomid")
_GROUPS += ("dialogue", "conversation", "thread", "chat", "session", "ticket")
_IDENTIFIER = re.compile(r".*((?<!a)id|key|ref|number|no)")
_OF_A_MESSAGE = re.compile(r"(message|msg|toolcall|tooluse|parent|request|response|event|item|turn).*|(uu)?id")

Records = Iterable[tuple[str, Any]]


def is_log(first: Mapping[str, Any]) -> bool:
    if key_among({key: None for key, value in first.items() if isinstance(value, list)}, LISTS):
        return False
    return is_message(first) or bool(key_among(first, USER_NAMES) and key_among(first, (*_GROUPS, "id")))


def gathered(records: Iterable[tuple[str, str, Any]]) -> Iterator[tuple[str, str, list[Any]]]:
    """From each line's conversation, place and content, each conversation's name, first place and contents."""
    shelf: Shelf[tuple[str, str, Any]] = Shelf()
    for record in records:
        shelf.add(record[0], record)
    for group in shelf.groups():
        yield group[0][0], group[0][1], [content for _, _, content in group]


def read_log(records: Records, source: Source) -> Placed:
    """The conversations in `records`, which are gone through twice."""
    key = _conversation_key(records, source)

    def lines() -> Iterator[tuple[str, str, Any]]:
        for place, record in records:
            with source.record():
                fields = fields_of(record, place)
                source.declare(fields.get("fewturn"), place)
                spelled = key and key_among(fields, (key,))
                name = str(fields.pop(spelled)).strip() if spelled else ""
                if key and not name:
                    raise FewturnError(f"{place} names no conversation, though other lines do. Give it its id.")
                yield name, place, fields

    for name, place, items in gathered(lines()):
        with source.record():
            record = {"id": name or "dialogue-1", "turns": list(in_order(items, place, shuffled=True))}
            yield place, parse_dialogue(record, place, "", source.note)


def _conversation_key(records: Records, source: Source) -> str | None:
    """The squeezed key that tells the conversations apart, or None if the file is one conversation."""
    ids: Shelf[str] = Shelf()
    first: dict[str, Any] = {}
    repeats, varying, turns = False, None, False
    for place, record in records:
        fields = {k: v for k, v in record.items() if isinstance(v, str | int | float)} if type(record) is dict else {}
        if key := key_among(fields, _GROUPS):
            return squeezed(key)
        turns = turns or (bool(fields) and not is_message(record))
        if key := key_among(fields, ("id",)):
            repeats = repeats or bool(ids.earlier(str(fields[key]), place))
        for key, value in fields.items():
            named = _IDENTIFIER.fullmatch(squeezed(key)) and not _OF_A_MESSAGE.fullmatch(squeezed(key))
            if named and key_among(fields, ("role", "from", "speaker")) and first.setdefault(key, value) != value:
                varying = varying or (key, place)
    if repeats or (turns and len(ids)):
        return "id"
    if varying:
        raise FewturnError(
            f'{varying[1]}: "{varying[0]}" changes here, but no key names the conversation. '
            'Rename it to "conversation_id" if it does, or else add that key to every line.'
        )
    if len(ids) > 1:
        source.note('"id" differs on every line, so all are read as one dialogue', source.name)
    return None
