"""Numbers, in digits or in words."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from text_to_num import alpha2digit

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = (
    *_UNITS.split(),
    *(f"{ten} {unit}".removesuffix(" zero") for ten in _TENS.split() for unit in _UNITS.split()[:10]),
)
"""The words for 0 to 99, in order."""

_SCALES = {"dozen": 12, "k": 10**3, "grand": 10**3, "lakh": 10**5, "m": 10**6, "mil": 10**6, "crore": 10**7}
_IDIOMS = {"none": "0", "nil": "0", "single": "1", "once": "1", "twice": "2", "couple": "2", "pair": "2"}
_FRACTIONS = {"half": "0.5", "1/2": "0.5", "quarter": "0.25", "1/4": "0.25", "3 quarters": "0.75", "3/4": "0.75"}
_FRACTION = "|".join(map(re.escape, _FRACTIONS))
_NUMBER = re.compile(
    rf"""(?P<minus>-|minus\ |negative\ )? (?:an?\ )?
    (?: (?P<figure>(?:\d{{1,3}}(?:,\d\d)*(?:,\d{{3}})+|\d+)(?:\.\d+)?|\.\d+) (?:st|nd|rd|th)?
      | (?P<comma>\d+,\d\d?) | (?P<spaced>\d{{1,3}}(?:\ 000)+) )?
    (?:(?:^|\ and\ |\ (?=\d/)|(?<=a\ ))(?:a\ )?(?P<fraction>{_FRACTION})(?:\ of)?(?:\ a)?)?
    (?:\ ?(?P<scale>{"|".join(_SCALES)})s? | \ (?P<power>100|1(?:000)+))? (?:\ ?ish)?""",
    re.VERBOSE,
)
VAGUE_COUNT = r"(?:(?:a )?few|several|(?:a )?handful|dozens|hundreds|thousands|\d+ ?(?:-|to|or) ?\d+|\d+ ?(?:\+|plus))"


@lru_cache(maxsize=1 << 14)
def in_digits(words: str) -> str:
    """In lower case and plain characters, with number words as digits: "Twenty-first of May" gives "21st of may"."""
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼½¾])", " ", words)).casefold()
    text = re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text.translate(str.maketrans("⁄–−’", "/--'")))
    return alpha2digit(" ".join(text.encode(errors="replace").decode().split()), "en", threshold=0)


@lru_cache(maxsize=1 << 14)
def number_readings(words: str) -> tuple[Decimal, ...] | None:
    text = in_digits(words)
    if not re.search(r"\d", words) and re.fullmatch(r"\d+( (\d|0\d|oh)){2,}|(19|20) (\d\d|oh \d)", text):
        text = text.replace("oh", "0").replace(" ", "")  # "four two one seven", "nineteen ninety"
    return amount_in(text, words)


def amount_in(text: str, words: str) -> tuple[Decimal, ...] | None:
    """The readings of `text`, a part of `words` in digits. "2 100" is one number only if it was "2 hundred"."""
    if re.fullmatch(VAGUE_COUNT, text):
        return ()
    text = re.sub(rf"^(?:a )?({'|'.join(_IDIOMS)})(?: of)?\b", lambda idiom: _IDIOMS[idiom[1]], text)
    match = _NUMBER.fullmatch(text)
    if not match or (match["power"] and match["figure"] and not re.search("hundred|thousand|illion", words.lower())):
        return None
    figure = (match["comma"] or "").replace(",", ".") or re.sub("[, ]", "", match["figure"] or match["spaced"] or "")
    if not (figure or match["fraction"] or len(match["scale"] or "") > 3):
        return None
    number = Decimal(figure or (0 if match["fraction"] else 1)) + Decimal(_FRACTIONS.get(match["fraction"], 0))
    if scale := int(match["power"] or _SCALES.get(match["scale"], 0)):
        number = Decimal(f"{(number * scale).normalize():f}")
    return (-number if match["minus"] else number,)
