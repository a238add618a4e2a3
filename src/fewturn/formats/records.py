"""A dialogue as a JSON object: turns or messages in, turns out. It needs no `datasets`, so a server can use it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from fewturn.dialogues.model import Dialogue, Turn, Values, domains_in
from fewturn.errors import FewturnError
from fewturn.formats.fields import Note, fields_of, key_among, text_of, texts_of, unnoted, unread
from fewturn.formats.messages import from_messages, is_message
from fewturn.formats.ordering import in_order
from fewturn.formats.speakers import AGENT_NAMES, USER_NAMES, follows_user
from fewturn.formats.states import LABELS, label, looks_like_state, marks_of, parse_state

LISTS: tuple[str, ...] = (
    "turns",
    "messages",
    "conversations",
    "conversation",
    "contents",
    "chatmessages",
    "input",
    "items",
)
LISTS += ("dialogue", "dialog", "utterances", "chat", "history", "transcript")
"""The keys under which a dialogue's turns or messages stand."""
IDS = ("dialogueid", "conversationid", "dialogid", "convid", "threadid", "chatid")

_PROVENANCE = ("method", "sources", "source_digests", "method_path", "context_turns", "draft")
_NOTES = re.compile(r"_?(note|comment|remark|description|explanation|summary|translation)s?")
_SENTENCE = re.compile(r"\w \w.*[.?!]$|\w\?")


def parse_dialogue(record: Any, place: str, default_id: str, note: Note = unnoted) -> Dialogue:
    fields = fields_of({"turns": record} if isinstance(record, list) else record, place)
    lists = {key: value for key, value in fields.items() if isinstance(value, list) and value}
    if (listed := key_among(lists, LISTS)) is None:
        fields_of(record or {}, place, ("turns", "messages"))
    key = key_among(fields, ("id", *IDS))
    if not (name := text_of(fields[key], f"{place}: the id") if key else default_id).strip():
        raise FewturnError(f"{place}: the id is blank. Give the dialogue a name.")
    place = f"{place}, dialogue {name!r}"
    turns = parse_turns(lists[listed] if listed else None, place, note)
    for key, value in unread(fields, (listed, "output", "tools")).items():
        if key == "state" and looks_like_state(key, value) and turns[-1].state is None:
            turns[-1].state = parse_state(value, place)
        elif looks_like_state(key, value) or (key in lists and key_among({key: value}, (*LISTS, "states", "labels"))):
            note(f'left out the key "{key}"', place)
    domains = tuple(map(str.strip, texts_of(fields.get("domains", fields.get("domain")), f"{place}: a domain")))
    return Dialogue(name, domains or domains_in(turns), turns, *parse_provenance(fields, place))


def parse_provenance(fields: Mapping[str, Any], place: str) -> tuple[str, Values, Values, str, int, bool]:
    """The fields of a synthetic row or a draft, in the order of `Dialogue`'s."""
    sources, digests = (texts_of(fields.get(key), f'{place}: "{key}"') for key in ("sources", "source_digests"))
    method, path = (text_of(fields.get(key) or "", f'{place}: "{key}"') for key in ("method", "method_path"))
    context = re.fullmatch(r"([0-9]{1,9})(\.0)?", str(fields.get("context_turns") or 0).strip())
    if context is None:
        raise FewturnError(f'{place}: "context_turns" is no count of turns. Write a whole number, or remove it.')
    return method, sources, digests, path, int(context[1]), str(fields.get("draft")).lower() in ("true", "1")


def parse_turns(items: Any, place: str, note: Note = unnoted) -> list[Turn]:
    """Turns from a list of `{system, user, state}` objects or of chat messages. `note` is told what is left out."""
    if isinstance(items, str) or not isinstance(items, Sequence) or not items:
        raise FewturnError(f'{place} has no turns. Give "turns" as a list, as in [{{"user": "Hello"}}], or "messages".')
    if is_message(items[0]):
        return from_messages(in_order(items, place), place, note)
    turns, others, agent_key, user_first = [], [], None, False
    for number, item in enumerate(in_order(items, place), 1):
        here = f"{place}, turn {number}"
        fields = fields_of(item, here, ("user", "system", "state"))
        user, agent = key_among(fields, USER_NAMES), key_among(fields, AGENT_NAMES)
        if user is None:
            found = f" It has {', '.join(map(repr, fields))}." if fields else ""
            raise FewturnError(f'{here} has no "user".{found} Put what the user said under "user".')
        if agent == "system" and fields.get("assistant"):
            raise FewturnError(f'{here} has both "system" and "assistant". Keep the one that the user saw.')
        if agent and fields[agent] and not agent_key:
            agent_key, user_first = agent, list(fields).index(user) < list(fields).index(agent)
        said = text_of(fields[agent], f'{here}: "{agent}"') if agent else ""
        turns.append(Turn(said, text_of(fields[user], f'{here}: "{user}"')))
        label(turns[-1], fields, here, note)
        others += [(key, value, here) for key, value in unread(fields, (user, agent, *LABELS)).items()]
    _account_for(others, turns, note)
    replies = follows_user([[turn.system for turn in turns]], user_first)
    if replies and agent_key not in (None, "system"):
        for turn, said in zip(turns, ["", *(turn.system for turn in turns)], strict=False):
            turn.system = said
    elif replies and user_first and len(turns) > 1:
        note('"system" is read as said before "user". If it holds the replies, call it "assistant"', place)
    return turns


def _account_for(others: list[tuple[str, Any, str]], turns: list[Turn], note: Note) -> None:
    """Refuse a key that seems to hold what the turns lack, and name any other."""
    if not others:
        return
    silent, unlabelled = not any(t.system for t in turns), all(t.state is None for t in turns)
    for key, value, place in others:
        if silent and isinstance(value, str) and _SENTENCE.search(value[-200:]) and not _NOTES.fullmatch(key):
            raise FewturnError(
                f'{place} has text under "{key}", which is not read. Rename it to "system" if the agent said it '
                'before the user, to "assistant" if after, or else to "note".'
            )
        if unlabelled and looks_like_state(key, value):
            raise FewturnError(f'{place} has labels under "{key}". Rename it to "state", or remove it.')
        note(f'left out the key "{key}"', place)


def to_record(dialogue: Dialogue) -> dict[str, Any]:
    turns: list[dict[str, Any]] = [{"system": turn.system, "user": turn.user} for turn in dialogue.turns]
    for written, turn in zip(turns, dialogue.turns, strict=True):
        if turn.state is not None:
            written["state"] = {slot: _one_or_list(values) for slot, values in turn.state.items()}
        written |= marks_of(turn)
    return {"id": dialogue.id, "domains": dialogue.domains, "turns": turns} | provenance_of(dialogue)


def provenance_of(dialogue: Dialogue) -> dict[str, Any]:
    return {key: value for key in _PROVENANCE if (value := getattr(dialogue, key))}


def _one_or_list(values: Values) -> str | Values:
    return values[0] if len(values) == 1 else values
