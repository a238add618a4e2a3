"""A workbook's times, dates and numbers as their cell format displays them, with English names."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]|am/pm|a/p|y+|m+|d+|h+|s+|[0#?][0#?,]*(?:\.[0#?]*)?|.', re.I | re.S)
_UNIT = re.compile(r"\[(h+|m+|s+)\]|(y+|m+|d+|h+|s+)")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_EPOCH = datetime(1899, 12, 30)
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}
"""These two built-in formats follow the viewer's region, which the file does not record."""


def displayed(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    tokens = _TOKEN.findall(_REGIONAL.get(number_format, number_format).partition(";")[0])
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), tokens)
    if isinstance(value, date | time | timedelta):
        return _moment(_as_datetime(value), tokens) or str(value)
    return str(value)


def _literal(token: str) -> str:
    if token.startswith("["):
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*@" else token.strip('"').removeprefix("\\")


def _number(value: Decimal, tokens: list[str]) -> str:
    digits = [token for token in tokens if token[0] in "0#?"]
    if not digits or {"/", "E", "e"} & set(tokens):
        return f"{value:f}"
    whole, _, fraction = "".join(digits).partition(".")
    rounded = Context(400, ROUND_HALF_UP).quantize(abs(value) * 100 ** tokens.count("%"), Decimal(10) ** -len(fraction))
    text, _, decimals = f"{rounded:{',' if ',' in whole else ''}f}".partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    text = text.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")
    # Digits fill their places from the right, as in the telephone number 000-0000.
    parts = []
    for token in reversed(tokens):
        if token[0] in "0#?":
            digits.pop()
            cut = max(len(text) - len(token), 0) if digits else 0
            text, token = text[:cut], text[cut:]
            parts.append(token)
        else:
            parts.append(_literal(token))
    return "-" * (value < 0) + "".join(reversed(parts)).strip()


def _as_datetime(value: date | time | timedelta) -> datetime:
    if isinstance(value, timedelta):
        value = _EPOCH + value
    elif isinstance(value, time):
        value = datetime.combine(_EPOCH, value)
    elif not isinstance(value, datetime):
        value = datetime.combine(value, time())
    return (value + timedelta(milliseconds=500)).replace(microsecond=0)


def _moment(moment: datetime, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    units = {n: (found[1] or found[2]) for n, code in enumerate(codes) if (found := _UNIT.fullmatch(code))}
    if not units:
        return ""
    letters = " " + "".join(unit[0] for unit in units.values()) + " "
    hour = (moment.hour % 12 or 12) if {"am/pm", "a/p"} & set(codes) else moment.hour
    half = "AM" if moment.hour < 12 else "PM"
    parts = [{"am/pm": half, "a/p": half[0]}.get(code) or _literal(t) for code, t in zip(codes, tokens, strict=True)]
    for order, (n, unit) in enumerate(units.items(), 1):
        letter, width = unit[0], len(unit)
        if codes[n].startswith("["):
            number = (moment - _EPOCH) // timedelta(seconds={"h": 3600, "m": 60, "s": 1}[letter])
        elif letter == "m" and width < 3 and (letters[order - 1] == "h" or letters[order + 1] == "s"):
            number = moment.minute
        else:
            year = moment.year if width > 2 else moment.year % 100
            number = {"y": year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}[letter]
        if letter in "md" and width > 2:
            name = _MONTHS.split()[moment.month - 1] if letter == "m" else _DAYS.split()[moment.weekday()]
            parts[n] = name[:3] if width == 3 else name
        else:
            parts[n] = str(number).zfill(min(width, 2))
    return "".join(parts).strip()
