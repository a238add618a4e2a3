"""Values that are words: choices, things, and the names of places and people."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import OSA

from fewturn.augmentation import invent, lexicon
from fewturn.augmentation.kinds import PRIVATE, words_in
from fewturn.augmentation.lexicon import FUNCTION_WORDS
from fewturn.augmentation.sampler import Known
from fewturn.augmentation.shapes import frame_of
from fewturn.augmentation.surface import cased_like
from fewturn.augmentation.swap.source import AlignedDialogue, Draw, Label, Place, Variable, grouped, is_said
from fewturn.dialogues.inference import words_of
from fewturn.dialogues.mentions import find
from fewturn.dialogues.model import domain_of
from fewturn.dialogues.normalize import normalize

KINDS = ("words", "venue", "address", "company", "city", "country")
INVENTED = 0.6
"""The share of places and firms that are made up, which teaches a model to copy and not to recall."""

_ATTEMPTS = 8
_WORD = re.compile(r"[^\W_]+(?:['’][^\W\d]{2,})?")
_SPELLING = re.compile(r"\bspel[lt]|\b(with an?|double|as in|two) [b-z]s?\b|\b(\w[ ,.-]+){3}\w\b|\binitial", re.I)
_TITLED = re.compile(rf"\b((?i:{'|'.join(lexicon.TITLES)})\.?|[a-z] [A-Z][a-z]+) $")
_ALTERNATIVES = re.compile(r"\b(or|either|both|other|also)\b", re.IGNORECASE)


class Phrase(Variable):
    """One value. Each of its spellings becomes the one new value, in that spelling's letter case."""

    def __init__(
        self, source: AlignedDialogue, places: list[Place], labels: Sequence[Label], options: list[Known]
    ) -> None:
        super().__init__(source, places, labels)
        self.kind, self.example, self.options = labels[0].kind, labels[0].spellings[0], options
        closed = [label for label in labels if source.sampler.is_closed(label.slot)]
        self.inventor = None if closed else invent.INVENTORS.get(self.kind)
        self.present = set() if closed else source.words - set(words_in(self.example))
        self.choices = {spelling for label in closed for spelling in label.spellings}

    def draw(self, draw: Draw) -> Sequence[str]:
        for _ in range(_ATTEMPTS):
            if self.inventor and (not self.options or draw.rng.random() < INVENTED):
                new, donor = self.inventor(self.example, draw.rng), None
                words = frozenset(new.lower().split()).difference(self.example.lower().split())
            else:
                new, words, _, donor = draw.rng.choice(self.options)
                words = frozenset([new]) if self.choices else words
            if self.present.isdisjoint(words) and draw.taken.isdisjoint(words):
                draw.taken |= words
                draw.donors += [donor] if donor else []
                return [new if form in self.choices else cased_like(form, new) for form in self.forms]
        return self.forms


def find_phrases(source: AlignedDialogue) -> list[tuple[list[Label], list[Place]]]:
    """Each value in words with its mentions, which are claimed. The longest wins where two overlap."""
    groups = grouped(source.of_kind(*KINDS, "person"))
    hits = sorted(
        (start - end, Place(number, start, end), index)
        for index, labels in enumerate(groups)
        for spelling in _spellings(source, labels)
        for number, line in enumerate(source.lines)
        for start, end in find(spelling, line)
    )
    places: list[list[Place]] = [[] for _ in groups]
    for _, place, index in hits:
        if source.is_free(place):
            source.claim([place])
            places[index].append(place)
    return list(zip(groups, map(sorted, places), strict=True))


def _spellings(source: AlignedDialogue, labels: Sequence[Label]) -> set[str]:
    own = {spelling for label in labels for spelling in label.spellings}
    keys = set(map(normalize, own))
    for label in labels:
        synonyms = source.sampler.schema[label.slot].synonyms
        own.update(word for choice, words in synonyms.items() if normalize(choice) in keys for word in words)
        own.update(source.sampler.aliases.get(label.spellings[0].lower(), ()) if label.kind != "person" else ())
    return own


def phrases(source: AlignedDialogue, found: list[tuple[list[Label], list[Place]]]) -> Iterator[Variable]:
    for labels, places in found:
        kinds = {label.kind for label in labels}
        if "person" in kinds or not all(_is_plain(source, label, places) for label in labels):
            continue
        if not _is_whole(source, labels, places):
            continue
        source.mentions |= dict.fromkeys(labels, places)
        options = _options(source, labels, places)
        closed = any(source.sampler.is_closed(label.slot) for label in labels)
        if options or (labels[0].kind != "words" and not closed):
            yield Phrase(source, places, labels, options)


def _is_plain(source: AlignedDialogue, label: Label, places: list[Place]) -> bool:
    """Whether the label follows from its mentions, whatever the value means: "the van" picks no other vehicle."""
    lines = {place.line for place in places}
    if not is_said(label, places) or (label.dropped is not None and 2 * label.dropped + 1 not in lines):
        return False
    if 2 * label.turn + 1 in lines:
        return True
    last = max(line for line in lines if line // 2 <= label.turn)
    if source.sampler.is_closed(label.slot):
        choices = source.sampler.entries[label.slot].values()
        if sum(bool(find(choice.text, source.lines[last])) for choice in choices) > 1:
            return False
    between = " ".join([source.lines[last], source.lines[2 * label.turn]])
    referring = "reference" in source.dialogue.turns[label.turn].kinds or _ALTERNATIVES.search(between)
    return not referring and (label.kind != "words" or last == 2 * label.turn or label.spellings[0].istitle())


def _is_whole(source: AlignedDialogue, labels: Sequence[Label], places: list[Place]) -> bool:
    """Whether the places are the value's only trace: no part of it, other form or misspelling stands elsewhere."""
    spellings = _spellings(source, labels)
    letters = {re.sub(r"[\W_]", "", normalize(spelling)) for spelling in spellings}
    for place in places:
        mention = source.text(place)
        if re.sub(r"[\W_]", "", normalize(mention)) not in letters or _SPELLING.search(mention):
            return False
        if re.search(r"\w[.@/-]$", source.before(place)) or re.match(r"[@/-]\w|\.[a-z]", source.after(place)):
            return False
    topics = {word for label in labels for word in words_of(domain_of(label.slot)).split()}
    own = {word for spelling in spellings for word in words_in(spelling)} - FUNCTION_WORDS
    if any(word in own for word in topics) and any(len(words_in(spelling)) == 1 for spelling in spellings):
        return False
    own -= topics | (lexicon.STREET_WORDS if labels[0].kind == "address" else set())
    own |= {"".join(word[0] for word in words) for s in spellings if len(words := words_in(s)) > 1 and s.istitle()}
    others = [" ".join(label.spellings) for label in source.labels if label not in labels and label.kind in PRIVATE]
    elsewhere = set(words_in(" ".join([*source.without(places), *others]))) - FUNCTION_WORDS - topics
    return not any(_resembles(word, other) for word in own for other in elsewhere)


def _resembles(word: str, other: str) -> bool:
    if word[0] != other[0] or word == other:
        return word == other
    short, long = sorted((word, other), key=len)
    if len(short) < 4:
        return long in (f"{short}s", f"{short}es")
    return long.startswith(short.rstrip("ey")[:6].ljust(4, short[3])) or OSA.distance(word, other) <= len(short) // 5


def _options(source: AlignedDialogue, labels: Sequence[Label], places: list[Place]) -> list[Known]:
    sampler, first = source.sampler, max(labels, key=lambda label: source.sampler.is_closed(label.slot))
    frames = frozenset(frame_of(source.lines[place.line], place.start, place.end) for place in places)
    options = sampler.fitting(first.slot, first.spellings[0], frames)
    if sampler.is_closed(first.slot):
        if not frames.isdisjoint(("subject", "have")):
            return []
        text, synonyms = " \n ".join(source.lines), sampler.schema[first.slot].synonyms
        options = [o for o in options if not any(find(word, text) for word in (o.text, *synonyms.get(o.text, ())))]
    held = {normalize(spelling) for label in source.labels for spelling in label.spellings}
    held.update(map(normalize, _spellings(source, labels)))
    others = {label.slot for label in labels} - {first.slot}
    return [o for o in options if normalize(o.text) not in held and all(sampler.admits(s, o.text) for s in others)]


class Person(Variable):
    """The names of one person or family, word by word, so that "Priya" follows "Priya Nair"."""

    def __init__(
        self, source: AlignedDialogue, places: list[Place], labels: Sequence[Label], roles: dict[str, str]
    ) -> None:
        super().__init__(source, places, labels)
        self.roles, self.present = roles, source.words
        self.parts = [re.split(f"({_WORD.pattern})", form) for form in self.forms]

    def draw(self, draw: Draw) -> Sequence[str]:
        new = {}
        for word, role in self.roles.items():
            while (key := (name := invent.name_for(role, draw.rng)).lower()) in self.present or key in draw.taken:
                role = "last" if draw.rng.random() < 0.01 else role
            draw.taken.add(key)
            new[word] = name
        return [
            "".join([cased_like(part, new[part.lower()]) if part.lower() in new else part for part in parts])
            for parts in self.parts
        ]


def people(
    source: AlignedDialogue, found: list[tuple[list[Label], list[Place]]], emails: list[Place]
) -> Iterator[Variable]:
    """`emails` are the addresses that are swapped, and so may hold a name."""
    mentions = {label: places for labels, places in found for label in labels}
    roles = {label: _roles(source, label) for label in source.of_kind("person")}
    for labels in grouped(roles, {label: set(own) for label, own in roles.items()}):
        own = {word: role for label in labels for word, role in roles[label].items()}
        whole = sorted({place for label in labels for place in mentions[label]})
        parts = _parts(source, own, whole, emails)
        shared = any(label.kind != "person" for x, _ in found if set(x) & set(labels) for label in x)
        if parts is None or shared or not own or not all(own.keys() & words_in(source.text(p)) for p in whole):
            continue
        places = whole + parts
        spelt = any(_SPELLING.search(source.lines[place.line]) for place in places if place.line % 2)
        labelled = {word for label in labels for word in words_in(" ".join(label.spellings))}
        glued = any(not labelled.issuperset(words_in(source.text(place))) for place in whole)
        said = all(is_said(x, [p for p in places if roles[x].keys() & words_in(source.text(p))]) for x in labels)
        if said and not spelt and not glued:
            source.claim(parts)
            alone = not any(_TITLED.search(source.before(place)) for place in places)
            if alone and len(grouped(labels)) == 1 and all(_is_plain(source, label, places) for label in labels):
                source.mentions |= dict.fromkeys(labels, places)
            yield Person(source, places, labels, own)


def _roles(source: AlignedDialogue, label: Label) -> dict[str, str]:
    names = sorted(filter(None, map(words_in, label.spellings)), key=len)
    roles = {word: role for words in names for word, role in zip(words, invent.name_roles(words), strict=True) if role}
    male, female = (bool(source.words & set(w.split())) for w in ("he him his mr son sir", "she her mrs ms daughter"))
    usual = "first" if male == female else "male" if male else "female"
    last = re.search(r"surname|last|family", label.slot, re.IGNORECASE)
    return {word: "last" if last else usual if role == "first" else role for word, role in roles.items()}


def _parts(
    source: AlignedDialogue, words: dict[str, str], whole: list[Place], emails: list[Place]
) -> list[Place] | None:
    """Where single words of the name stand. None if one may be a common word, or if a nickname or a typo is near."""
    parts, capitalised = [], all(source.text(place)[0].isupper() for place in whole)
    for number, line in enumerate(source.without([*whole, *emails])):
        for match in _WORD.finditer(line):
            word, place = match[0].lower(), Place(number, *match.span())
            common = word in lexicon.common_words()
            if word not in words:
                if not common and any(_is_near(word, name) for name in words):
                    return None
            elif not source.is_free(place):
                return None
            elif not common or (match[0].istitle() and re.search(r"[\w,] $", source.before(place))):
                parts.append(place)
            elif not (capitalised and match[0].islower() and word in FUNCTION_WORDS):
                return None
    return parts


def _is_near(word: str, name: str) -> bool:
    if len(word) < 3:
        return False
    return name.startswith(word) or (len(name) > 3 and name in word) or OSA.distance(word, name) <= len(name) // 3
