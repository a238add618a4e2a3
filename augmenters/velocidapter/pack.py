"""A pack: the chunks, values, questions and rules of one domain, as one YAML file."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from fewturn.augmentation.chunks import count_wordings
from fewturn.dialogues.schema import Slot
from fewturn.errors import FewturnError, require_format
from fewturn.formats.documents import read_yaml
from fewturn.outputs import Inputs, replace_file

FORMAT = 1
MAX_TURNS = 100
MAX_PACK_WORDINGS = 300_000
"""Of all lines and values together, with their alternatives written out."""
KINDS = ("openings", "middles", "closings")


def _many(value: Any) -> Any:
    return [item for item in (value if isinstance(value, list | tuple) else [value]) if item not in (None, "")]


Texts = Annotated[tuple[str, ...], BeforeValidator(_many)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, content: Any) -> Any:
        """Keys in any letter case. One with nothing after it counts as absent."""
        if not isinstance(content, Mapping):
            return {} if content is None else content
        return {str(key).lower(): value for key, value in content.items() if value is not None}


class Rules(_Part):
    required: Texts = ()
    together: tuple[Texts, ...] = ()
    exclusive: tuple[Texts, ...] = ()
    not_after: dict[str, Texts] = {}


class Entry(_Part):
    """A chunk or an example, how often to draw it, and the ids and digests of the dialogues that it was taken from."""

    text: str
    weight: float = Field(default=1, gt=0, le=1e6)
    sources: Texts = ()
    digests: Texts = ()


def _entry(content: Any) -> Any:
    """A chunk may be plain text, a list of lines, or `U: ...` without quotes, which YAML reads as a mapping."""
    if isinstance(content, Entry) or (isinstance(content, Mapping) and "text" in map(str.lower, map(str, content))):
        return content
    lines = []
    for item in _many(content):
        for speaker, text in item.items() if isinstance(item, Mapping) else [(None, item)]:
            if not isinstance(text, str):
                raise ValueError("YAML took its brackets or braces for its own. Put the chunk in quotes or after |")
            lines.append(text if speaker is None else f"{speaker}: {text}")
    return {"text": "\n".join(lines)}


Entries = Annotated[tuple[Annotated[Entry, BeforeValidator(_entry)], ...], BeforeValidator(_many)]


class PackSlot(_Part, Slot):
    """A slot of a schema. `examples` show what to draw and to invent, and `distractors` fill `[other:slot]`."""

    examples: Entries = ()
    distractors: Texts = ()


Length = Annotated[int, Field(ge=1, le=MAX_TURNS)]


class Pack(_Part):
    format: int = FORMAT
    domain: str = Field(pattern=r"^[^-]+$")
    length: tuple[Length, Length] = (2, 8)
    mind_changes: float = Field(default=0.25, ge=0, le=1)
    invented: float = Field(default=0, ge=0, le=1)
    slots: dict[str, PackSlot] = Field(min_length=1)
    fillers: dict[str, Texts] = {}
    rules: Rules = Rules()
    openings: Entries = Field(min_length=1)
    middles: Entries = ()
    closings: Entries = ()

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def texts(self) -> Iterator[str]:
        """Every line and value that may hold alternatives."""
        for slot in self.slots.values():
            yield from (*slot.values, *(example.text for example in slot.examples), *slot.distractors)
        for values in self.fillers.values():
            yield from values
        for entry in (*self.openings, *self.middles, *self.closings):
            yield from entry.text.split("\n")


def parse_pack(content: Any, place: str) -> Pack:
    if not isinstance(content, Mapping):
        raise FewturnError(f"{place} is no pack. It must hold `domain`, `slots` and `openings`; see docs/packs.md.")
    if str(stored := content.get("format", FORMAT)) != str(FORMAT):  # YAML is read as text
        require_format(place, stored, FORMAT)
    try:
        pack = Pack.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in problem["loc"])
        reason = "No such field" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise FewturnError(f"{place}, {where}: {reason.removeprefix('Value error, ')}. See docs/packs.md.") from None
    if pack.length[0] > pack.length[1]:
        raise FewturnError(f"{place}: length is {list(pack.length)}. Give the smaller number first.")
    if sum(map(count_wordings, pack.texts())) > MAX_PACK_WORDINGS:
        raise FewturnError(
            f"{place} has more than the limit of {MAX_PACK_WORDINGS:,} wordings. Use fewer alternatives."
        )
    return pack


def read_pack(path: str | Path) -> Pack:
    return parse_pack(read_yaml(path), str(path))


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def write_pack(pack: Pack, path: str | Path, inputs: Inputs = ()) -> None:
    content: dict[str, Any] = {"format": FORMAT} | pack.model_dump(mode="json", exclude_defaults=True)
    for kind in KINDS:
        for number, entry in enumerate(content.get(kind, ())):
            entry["text"] = entry["text"].rstrip("\n") + "\n"
            content[kind][number] = entry if len(entry) > 1 else entry["text"]
    for slot in content["slots"].values():
        slot |= {"examples": [x if len(x) > 1 else x["text"] for x in slot["examples"]]} if "examples" in slot else {}
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    with replace_file(path, inputs) as draft:
        draft.write_text(text, encoding="utf-8")
