"""A dialogue as a JSON object: `turns` or role-tagged `messages` in, `turns` out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fewturn.dialogues.model import Dialogue, State, Turn, Values, domains_in
from fewturn.dialogues.rows import PROVENANCE
from fewturn.errors import FewturnError
from fewturn.formats.fields import fields_of, text_of, texts_of

_USER = ("user", "human", "customer")
_AGENT = ("assistant", "agent", "bot", "model", "ai")
_DROPPED = ("system", "developer", "tool", "function")


def parse_dialogue(record: Any, place: str, default_id: str) -> Dialogue:
    fields = fields_of({"turns": record} if isinstance(record, list) else record, place, ("turns", "messages"))
    given = next((fields[key] for key in ("id", "dialogue_id", "conversation_id") if key in fields), default_id)
    if not (name := text_of(given, f"{place}: the id")).strip():
        raise FewturnError(f"{place}: the id is blank. Give the dialogue a name.")
    place = f"{place}, dialogue {name!r}"
    turns = parse_turns(fields.get("turns") or fields.get("messages"), place)
    domains = tuple(map(str.strip, texts_of(fields.get("domains", fields.get("domain")), f"{place}: a domain")))
    return Dialogue(name, domains or domains_in(turns), turns, *parse_provenance(fields, place))


def parse_provenance(fields: Mapping[str, Any], place: str) -> tuple[str, tuple[str, ...], tuple[str, ...], str, int]:
    """The fields of a synthetic row, in the order of `Dialogue`'s."""
    sources, digests = (texts_of(fields.get(key), f'{place}: "{key}"') for key in ("sources", "source_digests"))
    method, path = (text_of(fields.get(key) or "", f'{place}: "{key}"') for key in ("method", "method_path"))
    context = re.fullmatch(r"([0-9]{1,9})(\.0)?", str(fields.get("context_turns") or 0).strip())
    if context is None:
        raise FewturnError(f'{place}: "context_turns" is no count of turns. Write a whole number, or remove it.')
    return method, sources, digests, path, int(context[1])


def parse_turns(items: Any, place: str) -> list[Turn]:
    """Turns from a list of `{system, user, state}` objects or of `{role, content}` messages."""
    if isinstance(items, str) or not isinstance(items, Sequence) or not items:
        raise FewturnError(f'{place} has no turns. Give "turns" as a list, as in [{{"user": "Hello"}}], or "messages".')
    if is_message(items[0]):
        return _from_messages(items, place)
    return [_turn(item, f"{place}, turn {number}") for number, item in enumerate(items, 1)]


def is_message(item: Any) -> bool:
    return isinstance(item, Mapping) and any(str(key).lower() == "role" for key in item)


def _turn(item: Any, place: str) -> Turn:
    fields = fields_of(item, place, ("user", "system", "state"))
    if "user" not in fields:
        raise FewturnError(f'{place} has no "user". Add what the user said.')
    system = text_of(fields.get("system", fields.get("assistant", "")), f'{place}: "system"')
    return Turn(system, text_of(fields["user"], f'{place}: "user"'), parse_state(fields.get("state"), place))


def _from_messages(messages: Sequence[Any], place: str) -> list[Turn]:
    # Each exchange is what the agent said and what the user then said. The agent's last words belong to none.
    exchanges: list[tuple[list[str], list[str]]] = []
    states: dict[int, State | None] = {}
    agent: list[str] = []
    for number, message in enumerate(messages, 1):
        here = f"{place}, message {number}"
        fields = fields_of(message, here, ("role", "content", "state"))
        role = str(fields.get("role", "")).strip().lower()
        if role in _AGENT:
            agent += _content(fields.get("content"), here)
        elif role in _USER:
            if "content" not in fields:
                raise FewturnError(f'{here} has no "content". Add what the user said.')
            if agent or not exchanges:
                exchanges.append((agent, []))
                agent = []
            exchanges[-1][1].extend(_content(fields["content"], here))
            if "state" in fields:
                states[len(exchanges)] = parse_state(fields["state"], here)
        elif role not in _DROPPED:
            raise FewturnError(f"{here} has the role {role!r}. Use user, assistant, system or tool.")
    if not exchanges:
        raise FewturnError(f"{place} has no message from the user. Add one, or remove the dialogue.")
    return [Turn(" ".join(said), " ".join(reply), states.get(n)) for n, (said, reply) in enumerate(exchanges, 1)]


def _content(content: Any, place: str) -> tuple[str, ...]:
    """The text of a message, which may come in parts among images and tool calls."""
    if isinstance(content, list):
        content = [part.get("text") if isinstance(part, Mapping) else part for part in content]
    return texts_of(content, f'{place}: "content"')


def parse_state(content: Any, place: str) -> State | None:
    """A state from `{slot: value}`, `{domain: {name: value}}` or a `Dataset`'s list of `{slot, values}`."""
    if content is None:
        return None
    state: State = {}
    for key, value in _entries(content, place):
        if value is None:
            continue
        domain, _, name = (part.strip() for part in key.partition("-"))
        if not domain or not name:
            raise FewturnError(f"{place}: the slot {key!r} is not `domain-name`. Write it as in `clinic-day`.")
        values = texts_of(value, f"{place}: the value of {key}")
        if values and state.setdefault(f"{domain}-{name}", values) != values:
            raise FewturnError(f"{place}: {key} is set twice. Keep one value, or list the spellings.")
    return state


def _entries(content: Any, place: str) -> Iterator[tuple[str, Any]]:
    if isinstance(content, Mapping):
        for key, value in content.items():
            if isinstance(value, Mapping) and "-" not in str(key):
                yield from ((f"{key}-{name}", inner) for name, inner in value.items())
            else:
                yield str(key), value
    elif isinstance(content, list) and all(map(_is_entry, content)):
        yield from ((str(entry["slot"]), entry.get("values", entry.get("value"))) for entry in content)
    else:
        raise FewturnError(f'{place}: the state is not an object. Write it as in {{"clinic-day": "monday"}}.')


def _is_entry(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "slot" in entry and ("values" in entry or "value" in entry)


def to_record(dialogue: Dialogue) -> dict[str, Any]:
    turns: list[dict[str, Any]] = [{"system": turn.system, "user": turn.user} for turn in dialogue.turns]
    for written, turn in zip(turns, dialogue.turns, strict=True):
        if turn.state is not None:
            written["state"] = {slot: _one_or_list(values) for slot, values in turn.state.items()}
    return {"id": dialogue.id, "domains": dialogue.domains, "turns": turns} | provenance_of(dialogue)


def provenance_of(dialogue: Dialogue) -> dict[str, Any]:
    return {key: value for key in (*PROVENANCE, "context_turns") if (value := getattr(dialogue, key))}


def _one_or_list(values: Values) -> str | Values:
    return values[0] if len(values) == 1 else values
