"""Rasa's conversations: trackers, or their events one a line. Slot events are the labels."""

from collections.abc import Iterator, Mapping
from typing import Any

from datasets import Dataset

from fewturn.dialogues.model import Dialogue, State, Turn, domains_in
from fewturn.errors import FewturnError
from fewturn.formats.contract import Format, Placed, Source
from fewturn.formats.documents import parse_json
from fewturn.formats.fields import fields_of, squeezed, text_of
from fewturn.formats.logs import gathered
from fewturn.formats.ordering import in_order

_OWN_SLOTS = {"requested_slot", "session_started_metadata", "flow_hashes", "dialogue_stack", "return_value"}
_OWN_SLOTS |= {"silence_timeout", "consecutive_silence_timeouts"}
_NEW_SESSION = ("sessionstarted", "restart")
_COMMANDS = ("/session_start", "/restart")


class Rasa(Format):
    def recognises(self, source: Source) -> bool:
        first, events = source.first, source.first.get("events")
        if "turns" in first or "messages" in first:
            return False
        if isinstance(events, list):
            return "sender_id" in first or any(isinstance(event, dict) and "event" in event for event in events[:1])
        return "role" not in first and ("event" in first or {"type_name", "sender_id", "data"} <= first.keys())

    def read(self, source: Source) -> Dataset:
        return source.collect(self.stream(source))

    def stream(self, source: Source) -> Placed:
        for number, (sender, place, events) in enumerate(_trackers(source), 1):
            name = sender or f"dialogue-{number}"
            with source.record():
                here = f"{place}, sender {name!r}"
                for session, turns in enumerate(_sessions(events, here, source), 1):
                    domains = domains_in(turns)
                    yield place, Dialogue(name if session == 1 else f"{name}/{session}", domains, turns)


def _trackers(source: Source) -> Iterator[tuple[str, str, Any]]:
    if "events" in source.first:
        for place, record in source.records:
            with source.record():
                fields = fields_of(record, place, ("events",))
                if not isinstance(fields.get("events"), list):
                    raise FewturnError(f'{place} has no list of "events". Export the tracker with its events.')
                yield str(fields.get("sender_id", "")), place, fields["events"]
        return
    for sender, place, events in gathered(_event(record, place) for place, record in source.records):
        yield sender, place, in_order(events, place, shuffled=True)


def _event(record: Any, place: str) -> tuple[str, str, Any]:
    """A row of the SQL tracker store holds its event as JSON text."""
    fields = fields_of(record, place, ("event",))
    event = fields if "event" in fields else fields.get("data")
    return str(fields.get("sender_id", "")), place, parse_json(event.encode(), place) if type(event) is str else event


def _sessions(events: list[Any], place: str, source: Source) -> Iterator[list[Turn]]:
    """The turns of each session in which the user speaks."""
    session = _Session(source)
    for number, event in enumerate(events, 1):
        here = f"{place}, event {number}"
        fields = fields_of(event, here, ("event",))
        if (kind := squeezed(str(fields.get("event")))) not in _NEW_SESSION:
            session.apply(kind, fields, here)
            continue
        if session.turns:
            yield session.turns
        session = _Session(source)
    if session.turns:
        yield session.turns


class _Session:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.turns: list[Turn] = []
        self.bot: list[str] = []
        self.state: State = {}
        self.earlier: dict[str, list[State]] = {"user": [], "action": []}
        """The state before each such event, which `rewind` and `undo` go back to."""

    def apply(self, kind: str, event: Mapping[str, Any], place: str) -> None:
        if kind in self.earlier:
            self.earlier[kind].append(self.state)
        if kind in ("user", "bot", "agent"):
            self._say(kind == "user", text_of(event.get("text", ""), f'{place}: "text"'))
        elif kind == "slot":
            self._set(text_of(event.get("name"), f'{place}: "name"'), event.get("value"), place)
        elif kind == "resetslots":
            self.state = {}
        elif kind in ("rewind", "undo") and (states := self.earlier["user" if kind == "rewind" else "action"]):
            self.state = states.pop()
        elif event.get("text") or event.get("value"):
            self.source.note(f"left out the events of the kind {event.get('event')!r}", place)
        if self.turns:
            self.turns[-1].state = dict(self.state)

    def _say(self, by_user: bool, text: str) -> None:
        if not text.strip() or text.startswith(_COMMANDS):
            return
        if not by_user:
            self.bot.append(text)
        elif self.bot or not self.turns:
            self.turns.append(Turn(" ".join(self.bot), text))
            self.bot = []
        else:
            self.turns[-1].user += f" {text}"

    def _set(self, name: str, value: Any, place: str) -> None:
        if name in _OWN_SLOTS:
            return
        items = [item for item in (value if isinstance(value, list) else [value]) if item not in (None, "")]
        if "-" in (domain := self.source.named_domain()):
            raise FewturnError(f"The domain {domain!r} holds a hyphen. Give one without.")
        if items and not self.turns:
            self.source.note("left out slots that are set before the user speaks in a session", place)
        elif any(isinstance(item, Mapping | list) for item in items):
            self.source.note(f"left out the slot {name!r} where it holds objects", place)
        else:
            texts = (("no", "yes")[i] if isinstance(i, bool) else text_of(i, f"{place}: {name}") for i in items)
            self.state = {slot: values for slot, values in self.state.items() if slot != f"{domain}-{name}"}
            if text := "; ".join(texts).strip():
                self.state[f"{domain}-{name}"] = (text,)
