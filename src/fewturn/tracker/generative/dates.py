"""Keeping the value of a date slot to the date, where the model's copy stops short or runs on."""

import re
from collections.abc import Sequence

from fewturn.dialogues.generators import MONTHS
from fewturn.dialogues.normalize import WEEKDAYS, is_time
from fewturn.tracker.generative.queries import Utterance

_MONTH, _WEEKDAY, _NTH = f"(?:{'|'.join(MONTHS)})", f"(?:{'|'.join(WEEKDAYS)})", r"\d\d?(?:st|nd|rd|th)"
_DATE = re.compile(
    rf"\b(?:(?:next |this )?{_WEEKDAY}(?: (?:next|this) week)?|day after tomorrow|(?:later )?today|tomorrow"
    rf"|(?:{_MONTH} (?:{_NTH}|\d\d?(?!:))|{_NTH} of (?:{_MONTH}|(?:this|next) month))(?:,? 20\d\d)?"
    rf"|the {_NTH}(?! of| {_MONTH}))\b",
    re.IGNORECASE,
)


def are_dates(labels: Sequence[str]) -> bool:
    """Whether a slot is labelled with bare dates, so that trimming its values follows the labels."""
    return len(labels) > 1 and all(map(_DATE.fullmatch, labels))


def whole_date(value: str, window: Sequence[Utterance]) -> str | None:
    """The one date that `value` overlaps where it was said. A time of day is none; anything else stays as it is."""
    for utterance in reversed(window):
        if said := re.search(rf"(?<!\w){re.escape(value)}(?!\w)", utterance.text) if value else None:
            dates = [d[0] for d in _DATE.finditer(utterance.text) if d.start() < said.end() and said.start() < d.end()]
            return dates[0] if len(dates) == 1 else None if is_time(value) else value
    return value
