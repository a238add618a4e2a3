"""How MultiWOZ and the layouts made from it spell slots and values."""

import re
from functools import lru_cache

from fewturn.dialogues.model import DONTCARE, Values

_DOMAINS = {"attraction", "bus", "hospital", "hotel", "police", "restaurant", "taxi", "train"}
_NAMES = {"arriveby", "bookday", "bookpeople", "bookstay", "booktime", "leaveat", "pricerange"}
_ABSENT = {"", "none", "not mentioned"}
_DONTCARE = {"dontcare", "dont care", "don't care", "do n't care"}


@lru_cache(maxsize=1024)
def woz_slot(domain: str, name: str) -> str:
    """The slot under its 2.2 name: `book people` becomes `bookpeople`, and `leaveAt` becomes `leaveat`."""
    joined = name.replace(" ", "").lower()
    return f"{domain}-{joined if domain in _DOMAINS and joined in _NAMES else name}"


def spaced_slot(slot: str) -> str:
    """The slot as TRADE names it, with a space after `book`."""
    domain, _, name = slot.partition("-")
    return f"{domain}-{name.replace('book', 'book ')}" if domain in _DOMAINS and name in _NAMES else slot


@lru_cache(maxsize=16384)
def woz_values(label: str, domain: str) -> Values:
    """The accepted spellings in a label such as `a|b`, or MultiWOZ's `a>b` and `a<b`. An absent slot has none."""
    parts = (part.strip() for part in re.split(r"\||(?<=\w) ?[<>] ?(?=\w)" if domain in _DOMAINS else r"\|", label))
    return tuple(dict.fromkeys(DONTCARE if p.lower() in _DONTCARE else p for p in parts if p.lower() not in _ABSENT))
