"""Amounts of money."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from price_parser import Price

from fewturn.dialogues.spellings.numbers import amount_in, in_digits, number_readings


class Money(NamedTuple):
    amount: Decimal
    currency: str | None = None
    """The ISO 4217 code, or None if the words name no one currency. A bare dollar is USD."""

    def __str__(self) -> str:
        return f"{self.amount:f} {self.currency or ''}".strip()


_CURRENCIES = {
    "AUD": r"au?\$|(?:australian|aussie) dollars?",
    "CAD": r"ca?\$|canadian(?: dollars?)?",
    "NZD": r"nz\$|(?:nz|new zealand) dollars?",
    "SGD": r"s\$|singapore dollars?",
    "HKD": r"hk\$|hong kong dollars?",
    "BRL": r"r\$|reais",
    "USD": r"(?:us ?)?\$|(?:us |american )?dollars?|bucks?",
    "GBP": r"£|(?:british )?pounds?(?: sterling)?|quid|sterling",
    "EUR": r"€|euros?",
    "INR": r"₹|rs\.?|rupees?",
    "JPY": r"yen",
    "CNY": r"yuan|rmb",
    "CHF": r"swiss francs?",
    "ZAR": r"rand",
    "NGN": r"₦|naira",
    "KRW": r"₩|won",
    "PLN": r"zł|zloty",
    "PHP": r"₱",
    "AED": r"dirhams?",
    "THB": r"฿|baht",
    "MYR": r"rm|ringgit",
    None: r"¥|r(?=\d)|kr|kron(?:a|e|or|er)|pesos?|francs?|shillings?|lira|dinars?|riyals?",
}
_NAMED = re.compile(rf"(?<![a-z])(?:{'|'.join(f'({names})' for names in _CURRENCIES.values())})(?![a-z])")
_CODE = re.compile(r"^[a-z]{3}(?![a-z])|(?<![a-z])[a-z]{3}$")
_SMALL_CHANGE = re.compile(r"(?:(.+?) +(?:and )?)??(\d\d?) ?(p|pence|c|cents?)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([. ])\d{3}(?:\1\d{3})*(?:,\d\d)?")
_NOTES = {"fiver": "£5", "tenner": "£10"}


@lru_cache(maxsize=1 << 14)
def money_readings(words: str) -> tuple[Money, ...] | None:
    text = in_digits(words)
    text = _NOTES.get(text.removeprefix("a "), text)
    currency = None
    if named := _NAMED.search(text):
        currency = list(_CURRENCIES)[(named.lastindex or 1) - 1]
        text = f"{text[: named.start()].rstrip()} {text[named.end() :].lstrip()}".strip()
    if (code := _CODE.search(text)) and _is_code(code[0].upper(), words):
        currency, text = code[0].upper(), text.replace(code[0], "").strip()
    if _GROUPED.fullmatch(text) and text in words:
        grouped = Money(Price.fromstring(text.replace(" ", "")).amount or Decimal(), currency)
        unclear = currency != "EUR" and re.fullmatch(r"\d+\.\d+", text)
        return (grouped, Money(Decimal(text), currency)) if unclear else (grouped,)
    if re.search(r"\d(st|nd|rd|th)", text) or not re.search(r"\d|grand|lakh|crore|hundreds|thousands", text):
        return None
    if re.fullmatch(r"(a )?(few|several) \w+", text):
        return ()
    if (amounts := amount_in(text, words)) is not None:
        return tuple(Money(amount, currency) for amount in amounts)
    change = _SMALL_CHANGE.fullmatch(text)
    whole = number_readings(change[1] or "0") if change else None
    if not change or not whole:
        return None
    pounds, pence = whole[0], Decimal(change[2])
    currency = currency or ("GBP" if (change[3] or "").startswith("p") else None)
    if change[3] or (named and 0 < named.start() < named.end() < len(named.string)):
        return (Money(pounds + pence / 100, currency),)
    return (Money(pounds + pence / 100, currency), Money(pounds * 100 + pence, currency))  # "two fifty"


def _is_code(code: str, words: str) -> bool:
    """A code that is also an English word, such as ALL or TRY, must be written in capitals."""
    is_word = code.lower() in ("all", "try", "top", "cup", "pen", "mad", "bob", "gel", "mop", "sos", "rub")
    return Price.fromstring(f"1 {code}").currency == code and (code in words or not is_word)
