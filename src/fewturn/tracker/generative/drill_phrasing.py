"""Ways to put each slot into words, from the phrasebook, the schema and the shots."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fewturn.dialogues.align import align
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import Dialogue, name_of
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.generative.phrasebook import choices, fill, phrasebook


@dataclass(frozen=True)
class Phrasing:
    role: str
    phrases: list[str]
    """Fragments with a `{v}` for the value."""
    asks: list[str]
    nouns: list[str]


def phrasings(domain: str, schema: Schema, shots: Sequence[Dialogue]) -> dict[str, Phrasing]:
    heard: dict[str, list[str]] = {name: [] for name in schema}
    for dialogue in shots:
        for update in align(dialogue, schema):
            if update.slot in heard and update.source and update.source.speaker == "user":
                text = update.source.utterance(dialogue)
                heard[update.slot] += _fragment(
                    text[: update.source.start], text[update.source.end :], schema[update.slot]
                )
    return {name: _phrasing(domain, name, slot, heard[name]) for name, slot in schema.items()}


def _fragment(before: str, after: str, slot: Slot) -> list[str]:
    """The preposition or participle before a value, with the next word if the slot's description has it too."""
    left = re.search(
        r"\b(?:in|on|at|for|to|from|by|with|after|before|under|\w{3,}ing|serves)(?: the| a| my)? $", before
    )
    right = re.match(r" (\w{4,})", after)
    noun = right[0] if right and right[1].lower()[:5] in f"{slot.description} {slot.questions}".lower() else ""
    return [f"{left[0]}{{v}}{noun}"] if left else []


def _phrasing(domain: str, name: str, slot: Slot, heard: list[str]) -> Phrasing:
    book, title, description = phrasebook(), words_of(name_of(name)), str(slot.description).lower()
    if is_yes_no(slot):
        feature = re.split(r"\b(?:has|have|with|wants?|needs?|offers?) (?:an? )?", description)
        nouns = [re.sub(r"^(has|is|add) ", "", title), *(feature[-1].split(" or ") if len(feature) > 1 else ())]
        return Phrasing("whether", [], choices(book["asks_whether"]), nouns)
    role = _role(domain, title, description, slot)
    entry = book["roles"][role]
    counted = re.search(r"number of (?:\w+ )??(\w+s|people)\b", description)
    unit = counted[1] if counted else title
    head = re.split(r" (?:of|for|to|that|at|in) ", description)[0].removeprefix("the ")
    nouns = [fill(noun, unit=unit) for noun in choices(entry.get("nouns", ""))] or [title, head]
    phrases = [fill(phrase, unit=unit) for phrase in choices(entry["phrases"])]
    asks = [fill(ask, unit=unit) for ask in choices(entry.get("asks", book["asks"]))]
    return Phrasing(role, phrases + heard[: len(phrases)] * (2 if role == "other" else 1), asks, nouns)


def _role(domain: str, title: str, description: str, slot: Slot) -> str:
    fitting = {role: entry for role, entry in phrasebook()["roles"].items() if slot.type in entry["types"]}
    if set(title.split()) - {"name", "title", *domain.split(), *domain.removesuffix("s").split()}:
        fitting.pop("name", None)  # a customer's name is not what the system offers
    for text in (title, description):
        for role, entry in fitting.items():
            if "when" in entry and re.search(entry["when"], text):
                return str(role)
    return str(next((role for role, entry in fitting.items() if "when" not in entry), slot.type))
