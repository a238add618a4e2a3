"""The sequence that the encoder reads, and what each of its tokens may attend to.

It holds each slot's description, the dialogue, and a readout for each slot after each turn. Nothing attends to a
later turn, so a live turn and a whole dialogue give the same answers. The dialogue does not attend to the schema, so
any number of domains share one reading of it.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import Turn, domain_of, name_of
from fewturn.dialogues.schema import Schema, Slot, SlotType
from fewturn.tracker.onepass.tokenizing import Speller

WINDOW_TURNS = 128
WINDOW_TOKENS = 8192
"""A readout sees the latest turns that fit in both limits, and always its own."""
CONTEXT_TURNS = 8
"""The turns that a word of the dialogue attends to, so that it reads the same however long the history is."""
SYSTEM_TOKENS = 512
"""Of a longer system utterance, the start and the end are read."""
DESCRIPTION_TOKENS = 64
WORDS = 8
"""A readout starts from this many tokens of its slot's name and description."""
REACH = 128
"""T5 tells no distances apart beyond this."""
DISTANCES = 2 * REACH + 1

SCHEMA, SYSTEM, USER, READOUT = range(4)
TYPES: tuple[SlotType, ...] = get_args(SlotType)
_NO_SEGMENT, _MANY, _SYSTEM_ECHO, _USER_ECHO, _FIRST_TYPE = 0, 5, 6, 9, 12
SEGMENTS = _FIRST_TYPE + len(TYPES)
_STEMS, _NAME_STEMS = 12, 3
_WORD = re.compile(r"[^\W\d_]{3,}")
_AGO = np.array([0, 1, 2, 3, 3, 4])

TOKEN = np.dtype(
    [
        ("words", np.int32, WORDS),  # summed into one embedding; 0 is none
        ("segments", np.int32, 5),
        ("stems", np.int32, _STEMS),  # of the word that a token is in, or of a readout's name and description
        ("role", np.int8),
        ("dialogue", np.int16),  # tells apart those that share a sequence; -1 is seen by all
        ("domain", np.int16),
        ("slot", np.int16),
        ("choice", np.int32),  # at the first token of a declared choice, its number; else -1
        ("turn", np.int32),
        ("since", np.int32),  # the first turn in the window
        ("place", np.int32),
        ("start", np.int32),  # the characters that a word of the dialogue stands for; else -1
        ("end", np.int32),
    ]
)
Tokens = NDArray[np.void]
_PLAIN = np.dtype((np.void, TOKEN.itemsize))
"""Tokens as bytes, which NumPy copies whole and not field by field."""


class Relation:
    """What a token is to one that attends to it. Each has a learnt bias, and a readout can point from `CHOICE` on.

    They are plain numbers, since NumPy takes thirty times as long over a member of an enumeration.
    """

    HIDDEN = 0
    DESCRIPTION = 1
    SAME_TURN = 2
    LAST_TURN = 3
    EARLIER_TURN = 4
    OWN_DESCRIPTION = 5
    SELF = 6
    SIBLING = 7
    OWN_LAST = 8
    OWN_EARLIER = 9
    MARK = 10
    EARLIER_MARK = 11
    CHOICE = 12
    SYSTEM_SAID = 13  # and four more, for turns further back
    USER_SAID = 18
    ECHO = 23  # a word of the slot's own description, by the system or the user, in this turn or an earlier


RELATIONS = Relation.ECHO + 4


class Slots(NamedTuple):
    """A schema as the encoder reads it."""

    names: list[str]
    descriptions: Tokens
    readouts: Tokens


def blank(count: int, role: int, **fields: object) -> Tokens:
    tokens = _blank(role).repeat(count)
    for name, value in fields.items():
        tokens[name] = value
    return tokens


@cache
def _blank(role: int) -> Tokens:
    token = np.zeros(1, TOKEN)
    for name in ("slot", "choice", "start", "end"):
        token[name] = -1
    token["role"], token["segments"][:, 0] = role, role + 1
    return token


def choices_of(slot: Slot) -> tuple[str, ...]:
    return slot.values if slot.type == "categorical" and not is_yes_no(slot) else ()


def encode_schema(schema: Schema, speller: Speller, titles: dict[str, str] | None = None) -> Slots:
    """`titles` gives other words for the names of domains and slots."""
    domains, titles, descriptions = schema.domains, titles or {}, []
    readouts = blank(len(schema), READOUT, slot=np.arange(len(schema)))
    for number, (name, slot) in enumerate(schema.items()):
        label = titles.get(name, words_of(name_of(name)))
        if slot.description and slot.description.casefold() != label:
            label = f"{label}: {slot.description}" if label else slot.description
        words = speller.ids(label)[:DESCRIPTION_TOKENS]
        ids, firsts = [*speller.ids(titles.get(domain_of(name), words_of(domain_of(name)))), *words], []
        for piece in _choices(slot, speller):
            ids += [speller.ids(",")[-1], *piece]
            firsts.append(len(ids) - len(piece))
        ids.append(speller.end)
        domain = domains.index(domain_of(name))
        tokens = blank(len(ids), SCHEMA, dialogue=-1, domain=domain, slot=number, place=np.arange(len(ids)))
        tokens["words"][:, 0], tokens["choice"][firsts] = ids, np.arange(len(firsts))
        descriptions.append(tokens)
        kind = "boolean" if is_yes_no(slot) else slot.type or "open"
        readouts["words"][number, : len(words[:WORDS])] = words[:WORDS]
        readouts["stems"][number] = _slot_stems(label)
        readouts["segments"][number, 1:3] = _FIRST_TYPE + TYPES.index(kind), _MANY if slot.many else _NO_SEGMENT
        readouts["domain"][number] = domain
    return Slots(list(schema), np.concatenate(descriptions), readouts)


@lru_cache(maxsize=4096)
def _stem(word: str) -> int:
    return zlib.crc32(word.casefold().removesuffix("s")[:5].encode()) >> 1


def _slot_stems(label: str) -> list[int]:
    """The name's, and then the description's. -1 is none."""
    name, _, description = label.partition(": ")
    named = [*map(_stem, _WORD.findall(name)), *[-1] * _NAME_STEMS][:_NAME_STEMS]
    described = [stem for word in _WORD.findall(description) if len(word) > 3 and (stem := _stem(word)) not in named]
    return [*named, *dict.fromkeys(described), *[-1] * _STEMS][:_STEMS]


def _choices(slot: Slot, speller: Speller) -> Iterator[list[int]]:
    for choice in choices_of(slot):
        others = slot.synonyms.get(choice, ())[:3]
        text = choice.replace("_", " ") + (f" ({', '.join(others)})" if others else "")
        yield speller.ids(text)[:DESCRIPTION_TOKENS] or speller.ids("?")


class TurnEncoder:
    """Encodes the turns of one dialogue, in order."""

    def __init__(self, slots: Slots, speller: Speller, dialogue: int = 0) -> None:
        self._slots, self._speller, self._dialogue = slots, speller, dialogue
        self.turn = 0
        self._places: tuple[int, ...] = (0,)  # where each turn of the window starts, and where the next will

    def encode(self, turn: Turn) -> Tokens:
        """The turn's words, and then its readouts."""
        parts = [self._utterance(turn.system, SYSTEM)] if turn.system.strip() else []
        parts += [self._utterance(turn.user, USER), _blank(USER), self._slots.readouts]
        tokens = joined(parts)
        words = len(tokens) - len(self._slots.readouts)
        tokens["words"][words - 1, 0] = self._speller.end
        for column, (role, first) in enumerate(((SYSTEM, _SYSTEM_ECHO), (USER, _USER_ECHO)), 3):
            echoed = (tokens["stems"][words:, :, None] == tokens["stems"][tokens["role"] == role, 0]).any(2)
            level = echoed[:, :_NAME_STEMS].any(1) * 2 + echoed[:, _NAME_STEMS:].any(1)
            tokens["segments"][words:, column] = np.where(level, first + level - 1, _NO_SEGMENT)
        tokens["place"] = self._places[-1] + np.minimum(np.arange(len(tokens)), words)
        places = (*self._places[-WINDOW_TURNS:], self._places[-1] + words)
        self._places = (*(place for place in places[:-2] if places[-1] - place <= WINDOW_TOKENS), *places[-2:])
        tokens["dialogue"], tokens["turn"] = self._dialogue, self.turn
        tokens["since"] = self.turn - len(self._places) + 2
        self.turn += 1
        return tokens

    def _utterance(self, text: str, role: int) -> Tokens:
        mark, pieces = self._speller.ids("System:" if role == SYSTEM else "User:"), self._speller.pieces(text)
        tokens = blank(len(mark) + len(pieces.ids), role)
        tokens["words"][:, 0] = [*mark, *pieces.ids]
        tokens["start"][len(mark) :], tokens["end"][len(mark) :] = pieces.starts, pieces.ends
        stems = np.zeros(len(text) + 1, np.int32)
        for word in _WORD.finditer(text):
            stems[word.start() : word.end()] = _stem(word[0])
        tokens["stems"][len(mark) :, 0] = stems[pieces.starts]
        if role == SYSTEM and len(tokens) > SYSTEM_TOKENS:
            half = SYSTEM_TOKENS // 2
            return np.concatenate([tokens[:half], tokens[:1], tokens[-half:]])  # no span runs over a mark
        return tokens


def joined(parts: Sequence[Tokens]) -> Tokens:
    return np.concatenate([part.view(_PLAIN) for part in parts]).view(TOKEN)


def attention(queries: Tokens, keys: Tokens) -> NDArray[np.int32]:
    """For each query and key, `relation * DISTANCES + REACH + distance`: one index into the table of biases."""
    index = np.zeros((len(queries), len(keys)), np.int32)
    rows, columns = _by_kind(queries), _by_kind(keys)
    for (asking, asked), relate in _RULES.items():
        some, others = rows[asking], columns[asked]
        if asking == "word" and len(some):  # which spares a long conversation most of its words
            others = others[keys["turn"][others] > queries["turn"][some].min() - CONTEXT_TURNS]
        if len(some) and len(others):
            query, key = _Fields(queries, some[:, None]), _Fields(keys, others[None])
            seen, relation, distance = relate(query, key)
            seen = seen & ((key["dialogue"] == query["dialogue"]) | (key["dialogue"] < 0))
            block = (relation * DISTANCES + REACH + np.minimum(np.maximum(distance, -REACH), REACH)) * seen
            index.ravel()[some[:, None] * len(keys) + others] = block
    return index


def _by_kind(tokens: Tokens) -> dict[str, NDArray[np.intp]]:
    role = tokens["role"].copy()
    kinds = {"schema": role == SCHEMA, "word": (role == SYSTEM) | (role == USER), "readout": role == READOUT}
    return {kind: mask.nonzero()[0] for kind, mask in kinds.items()}


class _Fields(dict[str, NDArray[np.int32]]):
    """The fields of some tokens as a column or a row, to be compared with those of others."""

    def __init__(self, tokens: Tokens, places: NDArray[np.intp]) -> None:
        self._tokens, self._places = tokens, places

    def __missing__(self, name: str) -> NDArray[np.int32]:
        field = self._tokens["stems"][:, 0] if name == "stem" else self._tokens[name]
        return self.setdefault(name, field[self._places].astype(np.int32, copy=False))


_Rule = tuple[NDArray[np.bool_], NDArray[np.int32] | int, NDArray[np.int32] | int]
"""Whether the key is seen, its relation and its distance."""


def _schema_to_schema(query: _Fields, key: _Fields) -> _Rule:
    return query["slot"] == key["slot"], Relation.DESCRIPTION, key["place"] - query["place"]


def _word_to_word(query: _Fields, key: _Fields) -> _Rule:
    ago = query["turn"] - key["turn"]
    seen = (ago >= 0) & (ago < CONTEXT_TURNS) & (key["turn"] >= query["since"])
    return seen, Relation.SAME_TURN + np.minimum(ago, 2), key["place"] - query["place"]


def _readout_to_schema(query: _Fields, key: _Fields) -> _Rule:
    relation = np.where(key["choice"] < 0, Relation.OWN_DESCRIPTION, Relation.CHOICE)
    return query["slot"] == key["slot"], relation, key["place"] + 1


def _readout_to_word(query: _Fields, key: _Fields) -> _Rule:
    ago = query["turn"] - key["turn"]
    said = np.where(key["role"] == USER, Relation.USER_SAID, Relation.SYSTEM_SAID) + _AGO.take(ago, mode="clip")
    echo = (query["stems"].transpose(2, 0, 1).copy() == key["stem"]).any(0)
    said = np.where(echo, Relation.ECHO + (key["role"] == USER) + 2 * (ago > 0), said)
    relation = np.where(key["start"] < 0, Relation.MARK + (ago > 0), said)
    return (ago >= 0) & (key["turn"] >= query["since"]), relation, key["place"] - query["place"]


def _readout_to_readout(query: _Fields, key: _Fields) -> _Rule:
    ago, own = query["turn"] - key["turn"], query["slot"] == key["slot"]
    seen = np.where(own, (ago >= 0) & (key["turn"] >= query["since"]), (ago == 0) & (query["domain"] == key["domain"]))
    relation = np.where(ago == 0, np.where(own, Relation.SELF, Relation.SIBLING), Relation.OWN_LAST + (ago > 1))
    return seen, relation, np.where(own & (ago == 0), 0, -REACH)


_RULES = {
    ("schema", "schema"): _schema_to_schema,
    ("word", "word"): _word_to_word,
    ("readout", "schema"): _readout_to_schema,
    ("readout", "word"): _readout_to_word,
    ("readout", "readout"): _readout_to_readout,
}
