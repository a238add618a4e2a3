"""Dates and times. All of a dialogue's move by one amount, so that their order and the gaps between them stay."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from fewturn.augmentation.kinds import QUANTITIES, SOME_DAY
from fewturn.augmentation.moves import minutes_of, moved_date, moved_time
from fewturn.augmentation.numerals import MONTH_OF, expressions_in, numerals_in, stands_alone
from fewturn.augmentation.swap.source import AlignedDialogue, Draw, Label, Place, Variable, is_said
from fewturn.dialogues.spellings.dates import WEEKDAYS, date_readings, weekday_of
from fewturn.dialogues.spellings.times import time_readings, times_in

_ATTEMPTS = 6
_WORD = re.compile(r"[A-Za-z]+")
_RANGE = r" ?(?:-|–|/|,|to|till?|until|and|or) ?(?:the )?"
_COURTESY = re.compile(r"\b(help|assist|else|all|for you|how are|doing)\b", re.IGNORECASE)
_DAYTIME = re.compile(r"morning|noon|evening|night|breakfast|lunch|dinner|\d ?[ap]\.?m\b", re.IGNORECASE)
_PARTS_OF_DAY = (0, 6 * 60, 12 * 60, 17 * 60, 22 * 60 + 1, 24 * 60)


class Shift(Variable):
    """`move(form, amount)` gives a form's new spelling, or None if it has none for that amount."""

    def __init__(
        self,
        source: AlignedDialogue,
        places: list[Place],
        labels: Sequence[Label],
        move: Callable[[str, Any], str | None],
    ) -> None:
        super().__init__(source, places, labels)
        self.move, self.sampler = move, source.sampler
        self.amounts: list[Any] = []
        self._moved: dict[Any, list[str]] = {}

    def draw(self, draw: Draw) -> Sequence[str]:
        for _ in range(_ATTEMPTS):
            amount = draw.rng.choice(self.amounts)
            if amount not in self._moved:
                self._moved[amount] = self._forms(amount)
            if self._moved[amount]:
                return self._moved[amount]
        return self.forms

    def _forms(self, amount: Any) -> list[str]:
        new = {form: moved for form in self.forms if (moved := self.move(form, amount))}
        if len(new) == len(self.forms) and all(self.sampler.admits(x.slot, new[x.spellings[0]]) for x in self.labels):
            return list(new.values())
        return []


def _loose_numerals(source: AlignedDialogue, most: int) -> Iterator[Place]:
    """Unclaimed numerals up to `most` that count nothing and are no labelled quantity."""
    counts = {n.value for x in source.of_kind(*QUANTITIES) for spelling in x.spellings for n in numerals_in(spelling)}
    for number, line in enumerate(source.rest):
        for start, end, value, ordinal in numerals_in(line):
            place = Place(number, start, end)
            plain = not ordinal and source.text(place).lower() != "one" and not re.search(r"[£$€#]$", line[:start])
            if plain and value not in counts and 0 < value <= most and value % 1 == 0 and stands_alone(line[end:]):
                yield place


def _is_beside(source: AlignedDialogue, place: Place, others: list[Place]) -> bool:
    """Whether the place makes a range or a choice with one of the others, as in "3 or 4 pm"."""
    line = source.lines[place.line]
    gaps = (line[min(o.end, place.end) : max(o.start, place.start)] for o in others if o.line == place.line)
    return any(re.fullmatch(_RANGE, gap) for gap in gaps)


def dates(source: AlignedDialogue) -> Iterator[Variable]:
    labels = source.of_kind("date")
    spellings = {spelling.lower().removeprefix("the ") for label in labels for spelling in label.spellings}
    places, safe, any_month = [], True, True
    for number, line in enumerate(source.rest if labels else ()):
        for start, end, _ in expressions_in("date", line):
            place, words = Place(number, start, end), line[start:end].lower()
            verdict = _date_verdict(words, words in spellings, source, place)
            safe &= verdict != "doubt"
            places += [place] if verdict in ("date", "doubt") else []
            any_month &= verdict != "vague"
    source.claim(places)
    if not places or not safe or any(_is_beside(source, place, places) for place in _loose_numerals(source, 31)):
        return
    found = _figures(" , ".join(map(source.text, places)))
    if any(_figures(spelling) - found for spelling in spellings if not spelling[:4].isdigit()):
        return
    if not all(is_said(x, [p for p in places if _share_a_day(source.text(p), x.spellings)]) for x in labels):
        return
    for label in labels:
        own = [place for place in places if not _is_other_day(source.text(place), label.spellings)]
        source.account(label, own, [p for p in places if not _share_a_day(source.text(p), label.spellings)])
    shift = Shift(source, places, labels, moved_date)
    names = [word for form in shift.forms for word in _WORD.findall(form.lower())]
    one_month = len({MONTH_OF[word] for word in names if word in MONTH_OF}) == 1
    free = any_month and one_month and not any(map(weekday_of, names)) and not re.search(r"\d[/.-]\d", str(shift.forms))
    days = [days for days in range(-27, 28) if all(moved_date(form, (days, 0)) for form in shift.forms)]
    if re.search(r"week ?(end|day)", " ".join(source.lines), re.IGNORECASE):
        named = {WEEKDAYS.index(day) for word in names if (day := weekday_of(word))}
        days = [by for by in days if all((day + by < 5) == (day < 5) for day in named) and (named or by % 7 == 0)]
    months = [by for by in range(-11, 12) if all(moved_date(form, (0, by)) for form in shift.forms)] if free else [0]
    shift.amounts = [amount for amount in product(days, months) if any(amount)]
    yield from [shift] if shift.amounts else []


def _date_verdict(words: str, labelled: bool, source: AlignedDialogue, place: Place) -> str:
    """`date`, `vague` as "in June" is, `doubt` if it may hide a labelled date, or `none`."""
    numerals = numerals_in(words)
    if words in ("first", "second", "third", "sat", "sun"):
        return (
            "doubt" if labelled or (not numerals and source.text(place).islower()) else "none" if numerals else "date"
        )
    if labelled or any(map(weekday_of, _WORD.findall(words))):
        return "date"
    if words.endswith("now") or (words == "today" and _COURTESY.search(source.before(place))):
        return "none"
    if not date_readings(words, SOME_DAY):
        return "vague"
    if re.fullmatch(r"\d+[/.-]\d+", words):
        return "doubt" if "/" in words else "none"
    if numerals and numerals[0][:2] == (0, len(words)) and not stands_alone(source.after(place)):
        return "doubt" if words in str([x.spellings for x in source.of_kind("date")]).lower() else "none"
    return "date"


def _share_a_day(words: str, spellings: Sequence[str]) -> bool:
    text = " , ".join(spellings)
    return bool(_weekdays(words) & _weekdays(text) or _figures(words) & _figures(text)) or words.lower() in text.lower()


def _weekdays(text: str) -> set[object]:
    return {day for word in _WORD.findall(text) if (day := weekday_of(word))}


def _figures(text: str) -> set[object]:
    return {numeral.value for numeral in numerals_in(text)}


def _is_other_day(words: str, spellings: Sequence[str]) -> bool:
    """Whether the words surely name another day: by another weekday, or another day of the month."""
    for marks in (_weekdays, _figures):
        if (theirs := marks(words)) and (ours := marks(" , ".join(spellings))):
            return theirs.isdisjoint(ours)
    return False


def _clocks(label: Label) -> set[str]:
    """The readings that its spellings agree on."""
    readings = [set(own) for own in map(time_readings, label.spellings) if own]
    return (set.intersection(*readings) or set.union(*readings)) if readings else set()


def times(source: AlignedDialogue) -> Iterator[Variable]:
    labels = source.of_kind("time")
    clocks = {label: _clocks(label) for label in labels}
    spellings = {spelling.lower() for label in labels for spelling in label.spellings}
    counts = {n.value for x in source.of_kind(*QUANTITIES) for spelling in x.spellings for n in numerals_in(spelling)}
    places, safe = [], True
    for number, line in enumerate(source.rest):
        for start, end, readings, certain in times_in(line):
            place, numerals = Place(number, start, end), numerals_in(line[start:end])
            labelled = line[start:end].lower() in spellings or any(own & set(readings) for own in clocks.values())
            counted = len(numerals) == 1 and numerals[0].value in counts and not certain
            safe &= not (labelled and counted)
            likely = (
                stands_alone(line[end:]) and not counted and (labelled or not re.fullmatch(r"\d{3,}", line[start:end]))
            )
            if readings and (certain or likely or (labelled and len(numerals) > 1)):
                places.append(place)
    source.claim(places)
    if not labels:
        return
    for spelling in sorted(spellings, key=len, reverse=True):
        pattern = re.compile(rf"(?<![\w£$€])(?<!\d[.,]){re.escape(spelling)}(?![\w%]|[.,]\d)", re.IGNORECASE)
        found = [place for place, _ in source.search(pattern)]
        safe &= not found or not (spelling == "one" or counts & {n.value for n in numerals_in(spelling)})
        source.claim(found)
        places += found
    hours = {int(clock[:2]) % 12 for own in clocks.values() for clock in own}
    loose = list(_loose_numerals(source, 12))
    beside = [place for place in loose if _is_beside(source, place, places)]
    source.claim(beside)
    places += beside
    doubtful = [
        p for p in loose if p not in beside and (p.line % 2 or numerals_in(source.text(p))[0].value % 12 in hours)
    ]
    mentions = {x: [p for p in places if clocks[x] & set(time_readings(source.text(p)) or ())] for x in labels}
    if not safe or doubtful or not all(map(is_said, labels, mentions.values())):
        return
    for label, own in mentions.items():
        source.account(label, own, [place for place in places if place not in own])
    shift = Shift(source, places, labels, moved_time)
    read = [time_readings(form) or () for form in shift.forms]
    exact = {minutes_of(own[0]) for own in read if len(own) == 1}
    moments = {min(map(minutes_of, own), key=lambda m: (m not in exact, abs(m - 13 * 60))) for own in read if own}
    fixed = any(len(own) > 1 for own in read) or _DAYTIME.search(" ".join(source.lines))
    parts = _PARTS_OF_DAY if fixed else (0, 5 * 60, 24 * 60)
    shift.amounts = [
        by
        for by in range(-300, 301, 15)
        if by and all((m < edge) == (m + by < edge) for m in moments for edge in parts)
        if all(moved_time(form, by) for form in shift.forms)
    ]
    yield from [shift] if shift.amounts else []
