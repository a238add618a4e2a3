"""Turns from chat messages, as OpenAI, Anthropic, Gemini, LangChain and ShareGPT write them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fewturn.dialogues.model import Turn
from fewturn.errors import FewturnError
from fewturn.formats.fields import Note, fields_of, key_among, squeezed, text_of, unread
from fewturn.formats.speakers import AGENTS, USER_NAMES, USERS
from fewturn.formats.states import LABELS, label, looks_like_state

ROLES = ("role", "from", "speaker", "sender", "author", "type")
TEXTS = ("content", "text", "value", "parts", "message", "utterance", "body", "transcript", "refusal", "audio", "data")

_AGENTS = (*AGENTS, "model", "bing", "bard")
_INSTRUCTIONS = ("system", "developer")
_MACHINERY = re.compile(r"tool|function|observation|ipython|reasoning|thinking|call|^mcp|code|result|reference")
"""In the role of a message, or the type or only key of a part."""
_MEDIA = re.compile(r"image|audio|video|file|document|inlinedata")


def is_message(item: Any) -> bool:
    if not isinstance(item, Mapping) or (role := key_among(item, ROLES)) is None:
        return False
    return squeezed(role) == "role" or key_among(item, USER_NAMES) is None or key_among(item, TEXTS) is not None


def from_messages(messages: Sequence[Any], place: str, note: Note) -> list[Turn]:
    """A run by one speaker is joined. The agent's last words belong to no turn."""
    read = [_Message(message, f"{place}, message {number}", note) for number, message in enumerate(messages, 1)]
    _settle_system(read, note)
    turns: list[Turn] = []
    agent: list[str] = []
    for message in read:
        if message.role == "agent":
            agent += message.texts
        elif message.role == "user":
            if agent or not turns:
                turns.append(Turn(" ".join(agent), ""))
                agent = []
            turns[-1].user = " ".join(filter(None, [turns[-1].user, *message.texts]))
        # Labels on a reply describe the turn that it answers, unless the user's message has its own.
        if turns and (message.role == "user" or turns[-1].state is None):
            label(turns[-1], message.fields, message.place, note)
        elif message.fields.get("state"):
            note('left out the "state" of a message that is not the user\'s', message.place)
    if not turns:
        raise FewturnError(f"{place} has no message from the user. Add one, or remove the dialogue.")
    unlabelled = all(turn.state is None for turn in turns)
    for message in read:
        for key, value in message.others.items():
            if unlabelled and looks_like_state(key, value):
                raise FewturnError(f'{message.place} has labels under "{key}". Rename it to "state", or remove it.')
            note(f'left out the key "{key}"', message.place)
    return turns


class _Message:
    """`role` is user, agent, system, developer or tool."""

    def __init__(self, message: Any, place: str, note: Note) -> None:
        self.fields = fields = fields_of(message, place, ("role", "state"))
        self.place, self._note = place, note
        self.texts: list[str] = []
        self.others: dict[str, Any] = {}
        role, content = key_among(fields, ROLES), key_among(fields, TEXTS)
        self.role = _role(fields[role] if role else "", place)
        if self.role == "tool":
            return
        self.others = unread(fields, (role, content, *LABELS))
        if content is None:
            if stray := next((key for key, value in self.others.items() if isinstance(value, str | list)), None):
                raise FewturnError(f'{place} has "{stray}" but no "content". Put the words under "content".')
            if self.role == "user":
                raise FewturnError(f'{place} has no "content". Add what the user said.')
            return
        parts = list(self._parts(fields[content]))
        self.texts = [part for part in parts if part and part.strip()]
        self.others = {key: value for key, value in self.others.items() if value not in self.texts}
        if parts and set(parts) == {None}:  # Anthropic and Gemini send a tool's result as the user's message.
            self.role = "tool"

    def _parts(self, content: Any) -> Iterator[str | None]:
        """The text of each part: empty for media, and None for the model's thoughts and tools."""
        if isinstance(content, list):
            yield from (text for part in content if part is not None for text in self._parts(part))
            return
        if not isinstance(content, Mapping):
            yield text_of(content, f'{self.place}: "content"')
            return
        part = fields_of(content, f"{self.place}: a part")
        key = key_among(part, TEXTS[:-2])
        kind = str(part.get("type") or ("" if key else " ".join(part)))
        if part.get("thought") is True or _MACHINERY.search(squeezed(kind)):
            yield None
        elif key:
            yield from self._parts(part[key])
        elif _MEDIA.search(squeezed(kind)):
            self._note("left out images, sound and attached files", self.place)
            yield ""
        elif strays := unread(part, ()):
            raise FewturnError(
                f"{self.place} has a part {part.get('type', 'with no type')!r} that holds {next(iter(strays))!r}, "
                'which is not read. Put its words under "text", or remove the part.'
            )


def _role(given: Any, place: str) -> str:
    role = squeezed(str(given.get("role", "") if isinstance(given, Mapping) else given))
    if role in USERS:
        return "user"
    if role in _AGENTS:
        return "agent"
    if role in _INSTRUCTIONS:
        return role
    if _MACHINERY.search(role):
        return "tool"
    raise FewturnError(f"{place} has the role {given!r}. Use user, assistant, system or tool.")


def _settle_system(messages: list[_Message], note: Note) -> None:
    """`system` gives instructions, unless there is no assistant and it asks something or answers the user."""
    roles = [message.role for message in messages]
    start = roles.index("user") if "user" in roles else 0
    spoken = [
        (number, message) for number, message in enumerate(messages) if message.role == "system" and message.texts
    ]
    speaks = "agent" not in roles and any(n > start or m.texts[-1].rstrip().endswith("?") for n, m in spoken)
    for number, message in spoken:
        if speaks:
            message.role = "agent"
        elif number > start or "agent" not in roles:
            note('left out messages with the role "system", which are taken for instructions', message.place)
