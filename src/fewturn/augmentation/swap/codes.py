"""Identifiers, phone numbers and e-mail addresses, labelled or not."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import OSA

from fewturn.augmentation import invent
from fewturn.augmentation.kinds import QUANTITIES
from fewturn.augmentation.surface import cased_like
from fewturn.augmentation.swap.source import AlignedDialogue, Draw, Label, Place, Variable, grouped, is_said
from fewturn.dialogues.spellings.contacts import as_dictated, phone_readings

_ATTEMPTS = 6
_EMAIL = re.compile(r"(?<![\w.%+'-])[\w%+'-]+(?:\.[\w%+'-]+)*@\w[\w-]*(?:\.\w[\w-]*)+")
_PHONE = re.compile(r"(?<![\w£$€₹,.:/-])\d(?:[ ()-]{0,2}\d){6,14}(?![\w/]|[.,:]\d)")
_REFERENCE = re.compile(r"(?<![\w£$€₹,.:/-])(?=[\w-]{6,24}(?![\w-]))[A-Za-z0-9]+(?:-[A-Z0-9]+)*(?![\w/]|[.,:]\d)")
_MIXED = re.compile(r"[A-Za-z]-?\d{3}|\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|\d{6}|^\d+[A-Z]{5}|[A-Z]{5}\d")
_REFERRING = re.compile(r"\b(ref|reference|confirmation|code)\b[^.?!]{0,30}$", re.IGNORECASE)


def _characters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


class Code(Variable):
    """Redrawn character by character, so that each spacing and each quoted part follows."""

    def __init__(self, source: AlignedDialogue, places: list[Place], labels: Sequence[Label], example: str) -> None:
        super().__init__(source, places, labels)
        self.example, self.sampler, self.lettered = example, source.sampler, bool(re.search("[A-Za-z]", example))
        self.marks = [at for at, character in enumerate(example) if _characters(character)]
        whole = _characters(example)
        self.starts = [whole.rfind(_characters(form)) for form in self.forms]

    def draw(self, draw: Draw) -> Sequence[str]:
        for attempt in range(_ATTEMPTS):
            new = invent.code(self.example, draw.rng, letters=self.lettered and not attempt)
            if new not in draw.taken and all(self.sampler.admits(label.slot, new) for label in self.labels):
                draw.taken.add(new)
                return [self._like(form, start, new) for form, start in zip(self.forms, self.starts, strict=True)]
        return self.forms

    def _like(self, form: str, start: int, new: str) -> str:
        if form == self.example:
            return new
        marks = iter(self.marks[start:])
        return re.sub("[A-Za-z0-9]", lambda old: (str.upper if old[0].isupper() else str.lower)(new[next(marks)]), form)


class Email(Variable):
    def draw(self, draw: Draw) -> Sequence[str]:
        new = invent.email(self.forms[0], draw.rng)
        return [cased_like(form, new) if form.isupper() else new for form in self.forms]


def emails(source: AlignedDialogue) -> Iterator[Variable]:
    found: dict[str, list[Place]] = {}
    for place, match in source.search(_EMAIL):
        found.setdefault(match[0].lower(), []).append(place)
    source.claim(place for places in found.values() for place in places)
    labelled, rest = source.of_kind("email"), "\n".join(source.rest).lower()
    if re.search(r"\bdot\b|\bunderscore\b|@", rest):  # an address is dictated or mended in words
        return
    mailboxes = [address.partition("@")[0] for address in found]
    for address, places in found.items():
        labels = [label for label in labelled if address in map(str.lower, label.spellings)]
        if mailboxes.count(address.partition("@")[0]) == 1 and all(
            is_said(label, places) and len(set(map(str.lower, label.spellings))) == 1 for label in labels
        ):
            limited = any(source.sampler.schema[label.slot].pattern for label in labels)
            source.mentions |= dict.fromkeys(labels, places)
            yield from () if limited else [Email(source, places, labels)]


def codes(source: AlignedDialogue) -> Iterator[Variable]:
    labelled = source.of_kind("code", "phone")
    groups = grouped(labelled, {label: set(map(_characters, label.spellings)) for label in labelled})
    found = [(max(labels[0].spellings, key=_figures), labels) for labels in groups]
    found.sort(key=lambda entry: -len(entry[0]))
    mentions = [_claim(source, example, labels) for example, labels in found]
    for example in _unlabelled(source):
        found.append((example, []))
        mentions.append(_claim(source, example, []))
    unsaid = {x.slot for (_, own), places in zip(found, mentions, strict=True) for x in own if not is_said(x, places)}
    for (example, labels), places in zip(found, mentions, strict=True):
        whole = _characters(example)
        fits = all(_characters(spelling) in whole for label in labels for spelling in label.spellings)
        fits &= not any(0 < OSA.distance(whole, _characters(other)) <= len(whole) // 5 for other, _ in found)
        if places and fits and unsaid.isdisjoint(label.slot for label in labels) and _is_typed(example):
            parts = _parts(source, example, places)
            if parts is not None:
                source.claim(parts)
                source.mentions |= {} if parts else dict.fromkeys(labels, places)
                yield Code(source, places + parts, labels, example)


def _figures(text: str) -> int:
    return sum(map(str.isdigit, text))


def _is_typed(example: str) -> bool:
    return example.isascii() and _characters(as_dictated(example)) == _characters(example) and len(example) > 2


def _claim(source: AlignedDialogue, example: str, labels: Sequence[Label]) -> list[Place]:
    spellings = {_characters(text) for text in (example, *(s for label in labels for s in label.spellings))} - {""}
    spaced = ("[ ()./-]{0,2}".join(spelling) for spelling in sorted(spellings, key=len, reverse=True))
    any_spelling = "|".join(spaced) or "(?!)"
    pattern = re.compile(rf"(?<![^\W_]|[£$€])(?<!\d[.,:])(?:{any_spelling})(?![^\W_]|[.,:]\d)", re.IGNORECASE)
    places = [place for place, _ in source.search(pattern)]
    source.claim(places)
    return places


def _unlabelled(source: AlignedDialogue) -> list[str]:
    amounts = {re.sub(r"\D", "", s) for x in source.of_kind(*QUANTITIES, "date", "time") for s in x.spellings}
    found = [match[0] for _, match in source.search(_PHONE) if phone_readings(match[0])]
    for place, match in source.search(_REFERENCE):
        named = match[0].isupper() and _REFERRING.search(source.before(place)) and not source.before(place).isupper()
        found += [match[0]] if named or _MIXED.search(match[0]) else []
    return [text for text in dict.fromkeys(found) if re.sub(r"\D", "", text) not in amounts - {""}]


def _parts(source: AlignedDialogue, example: str, places: list[Place]) -> list[Place] | None:
    """Where its end is quoted, as in "ending 4471". None if some other text comes close to the code."""
    own = _characters(example[invent.fixed_prefix(example) :])
    endings = (match for match in source.search(re.compile(r"(?<![\w£$€.,:])\d{3,}(?![\w]|[.,:]\d)")))
    parts = [place for place, match in endings if own.endswith(match[0])]
    pieces = {own[at : at + 4] for at in range(len(own) - 3)} or {own}
    pieces |= set(re.findall(r"[a-z0-9]{3}\b", example.lower())) & {own[:3], own[-3:]}
    for line in source.without(places + parts):
        said = _characters(as_dictated(line))
        if any(piece in said for piece in pieces if not piece.isalpha()):
            return None
        if re.search(r"\b(not|no|wrong)\b.*\b(digit|letter)s?\b|\bend(s|ing) (in|with) \w\w?\b", line, re.IGNORECASE):
            return None
    return parts
