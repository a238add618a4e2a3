"""Dates and times. All of a dialogue's move by one amount, so that their order and the gaps between them stay."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import product
from typing import Any

from dateutil.parser import parserinfo

from fewturn.augmentation.kinds import QUANTITIES, SOME_DAY
from fewturn.augmentation.surface import cased_like, numeral_like
from fewturn.augmentation.swap.numerals import expressions_in, numerals_in, stands_alone
from fewturn.augmentation.swap.source import Draw, Label, Place, Source, Variable, is_said
from fewturn.dialogues.spellings.dates import WEEKDAYS, date_readings, weekday_of
from fewturn.dialogues.spellings.times import time_readings, times_in

_ATTEMPTS = 6
_MONTHS = [names[-1] for names in parserinfo.MONTHS]
_MONTH_OF = {name.lower(): number for number, names in enumerate(parserinfo.MONTHS) for name in names}
_WORD = re.compile(r"[A-Za-z]+")
_RANGE = r" ?(?:-|–|/|,|to|till?|until|and|or) ?(?:the )?"
_COURTESY = re.compile(r"\b(help|assist|else|all|for you|how are|doing)\b", re.IGNORECASE)
_DAYTIME = re.compile(r"morning|noon|evening|night|breakfast|lunch|dinner|\d ?[ap]\.?m\b", re.IGNORECASE)
_PARTS_OF_DAY = (0, 6 * 60, 12 * 60, 17 * 60, 22 * 60 + 1, 24 * 60)


class Shift(Variable):
    """`move(form, amount)` gives a form's new spelling, or None if it has none for that amount."""

    def __init__(
        self, source: Source, places: list[Place], labels: Sequence[Label], move: Callable[[str, Any], str | None]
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


def _loose_numerals(source: Source, most: int) -> Iterator[Place]:
    """Unclaimed numerals up to `most` that count nothing and are no labelled quantity."""
    counts = {n.value for x in source.of_kind(*QUANTITIES) for spelling in x.spellings for n in numerals_in(spelling)}
    for number, line in enumerate(source.rest):
        for start, end, value, ordinal in numerals_in(line):
            place = Place(number, start, end)
            plain = not ordinal and source.text(place).lower() != "one" and not re.search(r"[£$€#]$", line[:start])
            if plain and value not in counts and 0 < value <= most and value % 1 == 0 and stands_alone(line[end:]):
                yield place


def _is_beside(source: Source, place: Place, others: list[Place]) -> bool:
    """Whether the place makes a range or a choice with one of the others, as in "3 or 4 pm"."""
    line = source.lines[place.line]
    gaps = (line[min(o.end, place.end) : max(o.start, place.start)] for o in others if o.line == place.line)
    return any(re.fullmatch(_RANGE, gap) for gap in gaps)


def dates(source: Source) -> Iterator[Variable]:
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
    if not all(is_said(x, [p for p in places if _share_a_day(source.text(p), x.spellings)]) for x in labels):
        return
    shift = Shift(source, places, labels, _moved_date)
    words = [word for form in shift.forms for word in _WORD.findall(form.lower())]
    one_month = len({_MONTH_OF[word] for word in words if word in _MONTH_OF}) == 1
    free = any_month and one_month and not any(map(weekday_of, words)) and not re.search(r"\d[/.-]\d", str(shift.forms))
    days = [days for days in range(-27, 28) if all(_moved_date(form, (days, 0)) for form in shift.forms)]
    if re.search(r"week ?(end|day)", " ".join(source.lines), re.IGNORECASE):
        named = {WEEKDAYS.index(day) for word in words if (day := weekday_of(word))}
        days = [by for by in days if all((day + by < 5) == (day < 5) for day in named) and (named or by % 7 == 0)]
    months = [by for by in range(-11, 12) if all(_moved_date(form, (0, by)) for form in shift.forms)] if free else [0]
    shift.amounts = [amount for amount in product(days, months) if any(amount)]
    yield from [shift] if shift.amounts else []


def _date_verdict(words: str, labelled: bool, source: Source, place: Place) -> str:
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
    def marks(text: str) -> set[object]:
        return {*map(weekday_of, _WORD.findall(text)), *(n.value for n in numerals_in(text)), text.lower()} - {None}

    return any(marks(words) & marks(spelling) for spelling in spellings)


@lru_cache(maxsize=1 << 16)
def _moved_date(form: str, amount: tuple[int, int]) -> str | None:
    """None for "tomorrow" and its like, and where the date would leave its week, month or year."""
    days, months = amount
    edits: dict[tuple[int, int], str] = {}
    rest = form
    for word in _WORD.finditer(form):
        if day := weekday_of(word[0]):
            at = WEEKDAYS.index(day) + days
            if not 0 <= at < 7:
                return None
            plural = word[0].lower() == f"{day}s"
            new = WEEKDAYS[at] + "s" * plural if plural or word[0].lower() == day else WEEKDAYS[at][:3]
            edits[word.span()] = cased_like(word[0], new if new not in ("sat", "sun") else WEEKDAYS[at])
            rest = rest[: word.start()] + " " * len(word[0]) + rest[word.end() :]
        elif (month := _MONTH_OF.get(word[0].lower())) is not None:
            if not 0 <= month + months < 12:
                return None
            whole = word[0].lower() == _MONTHS[month].lower()
            edits[word.span()] = cased_like(word[0], _MONTHS[month + months][: None if whole else 3])
    if figures := _day_of_month(rest):
        (start, end), day, ordinal = figures
        if not 1 <= day + days <= max(28, day * (not months)):
            return None
        like = form[start:end]
        edits[start, end] = numeral_like("01" if re.match(r"\d{4}-", form) else like, day + days, ordinal)
    elif rest == form or re.search(r"\d", rest):
        return None
    return _edited(form, edits)


@lru_cache(maxsize=1 << 14)
def _day_of_month(words: str) -> tuple[tuple[int, int], int, bool] | None:
    """Where the words give the day of the month, that day, and whether it is an ordinal."""
    text = words.strip(" ,.")
    text += "th" * text.isdecimal()
    readings = [date_readings(text, SOME_DAY + timedelta(days)) or () for days in (0, 1)]
    days = {day.day for each in readings for reading in each for day in reading if day}
    if len(days) != 1:
        return None
    day = days.pop()
    found = [n for n in numerals_in(re.sub(r"[.,]", "/", words)) if n.value == day]
    if len(found) != 1:
        return None
    return found[0][:2], day, found[0].ordinal


def _edited(text: str, edits: dict[tuple[int, int], str]) -> str:
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def times(source: Source) -> Iterator[Variable]:
    labels = source.of_kind("time")
    clocks = {label: {c for s in label.spellings for c in time_readings(s) or ()} for label in labels}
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
    said = all(is_said(x, [p for p in places if clocks[x] & set(time_readings(source.text(p)) or ())]) for x in labels)
    if not safe or doubtful or not said:
        return
    shift = Shift(source, places, labels, _moved_time)
    readings = [time_readings(form) or () for form in shift.forms]
    exact = {_minutes(own[0]) for own in readings if len(own) == 1}
    moments = {min(map(_minutes, own), key=lambda m: (m not in exact, abs(m - 13 * 60))) for own in readings if own}
    fixed = any(len(own) > 1 for own in readings) or _DAYTIME.search(" ".join(source.lines))
    parts = _PARTS_OF_DAY if fixed else (0, 5 * 60, 24 * 60)
    shift.amounts = [
        by
        for by in range(-300, 301, 15)
        if by and all((m < edge) == (m + by < edge) for m in moments for edge in parts)
        if all(_moved_time(form, by) for form in shift.forms)
    ]
    yield from [shift] if shift.amounts else []


def _minutes(clock: str) -> int:
    return 60 * int(clock[:2]) + int(clock[3:])


@lru_cache(maxsize=1 << 16)
def _moved_time(form: str, minutes: int) -> str | None:
    """The same words with another hour, and other minutes where those are in digits. The reader checks the result."""
    old = [_minutes(clock) for clock in time_readings(form) or ()]
    wanted = {(moment + minutes) % 1440 for moment in old}
    for new in _respellings(form, min(old, key=lambda m: abs(m - 13 * 60)), minutes) if old else ():
        read = {_minutes(clock) for clock in time_readings(new) or ()}
        if read & wanted and (read <= wanted or ":" in form or "." in form):
            return new
    return None


def _respellings(form: str, old: int, minutes: int) -> Iterator[str]:
    hour, minute = divmod((old + minutes) % 1440, 60)
    match = re.fullmatch(r"(\d\d?)(?:([:.h]?)(\d\d))?( ?[ap]\.?m\.?)?", form, re.IGNORECASE)
    if match and (match[3] or match[4]):
        unclear = len(time_readings(form) or ()) > 1
        twelve = match[4] or (unclear and (len(match[1]) == 1 or not match[3]))
        figure = str((hour - 1) % 12 + 1) if twelve else f"{hour:0{1 if unclear and match[2] else 2}}"
        tail = f"{':' if match[2] is None else match[2]}{minute:02}" if match[3] or minute else ""
        yield figure + tail + (match[4] or "")
        return
    for start, end, value, _ in numerals_in(form.replace(".", ":")) if minutes % 60 == 0 else ():
        moved = int(value) + minutes // 60
        yield (
            form[:start]
            + numeral_like(form[start:end], moved % 24 if value > 12 else (moved - 1) % 12 + 1)
            + form[end:]
        )
