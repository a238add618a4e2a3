"""Phone numbers, e-mail addresses and codes, typed or dictated."""

import re
from functools import lru_cache

from fewturn.dialogues.spellings.numbers import in_digits

_SIGNS = {"at": "@", "dot": ".", "underscore": "_", "dash": "-", "hyphen": "-", "plus": "+", "slash": "/"}
_PHONE = re.compile(r"(\(?\+?\(?\d[\d ()./-]*\d)(?:,? ?(?:x|ext\.?|extension) ?(\d{1,6}))?")
_NO_PHONE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?([./-])\d\d?\1(?:19|20)\d\d|\d+\.\d\d?")
_EMAIL = re.compile(r"[\w%+'-]+(?:\.[\w%+'-]+)*@(?:[^\W_](?:[\w-]*[^\W_])?\.)+[^\W\d_]{2,}")
_DIGITS = range(6, 16)


def as_dictated(words: str) -> str:
    """With digits and signs for their names: "oh double seven dash two" gives "0 77 - 2"."""
    text = re.sub(
        r"\b(?:oh|o)\b(?=[ ,]+(?:\d|oh?\b|double|triple))|(?<=\d )oh?\b|(?<=ble |ple )oh?\b", "0", in_digits(words)
    )
    text = re.sub(r"\b(double|triple|treble) (\w)", lambda said: said[2] * (2 if said[1] == "double" else 3), text)
    return " ".join(_SIGNS.get(word.strip("()[]"), word) for word in text.split())


@lru_cache(maxsize=1 << 14)
def phone_readings(words: str) -> tuple[str, ...] | None:
    """The digits, in E.164 form if the country's code is given. An extension follows an `x`."""
    import phonenumbers

    text = as_dictated(re.sub(r"(?i) hundred(?! and)", " double oh", words)).replace("+ ", "+")
    match = _PHONE.fullmatch(text if re.search(r"\d", words) else text.replace(",", ""))
    if not match or _NO_PHONE.fullmatch(match[1]):
        return None
    number = phonenumbers.normalize_digits_only(match[1])
    if "+" in match[1]:
        if not phonenumbers.is_possible_number_string(match[1], "ZZ"):
            return None
        number = phonenumbers.format_number(phonenumbers.parse(match[1]), phonenumbers.PhoneNumberFormat.E164)
    return (number + (f"x{match[2]}" if match[2] else ""),) if len(number.lstrip("+")) in _DIGITS else None


@lru_cache(maxsize=1 << 14)
def email_readings(words: str) -> tuple[str, ...] | None:
    if _EMAIL.fullmatch(words):
        name, _, host = words.partition("@")
        return (f"{name}@{host.lower()}",)
    text = re.sub(r" ?([@._+-]) ?", r"\1", as_dictated(words))
    name, _, host = text.partition("@")
    surplus = re.search(r"\.\w{2,} \w{2}", host) or re.search(r"\b(it'?s|is|my|use|to|e?mail|and|or|me) ", name)
    if surplus or ("@" in words and not re.search(r" @|@ | dot ", words)) or len(re.findall(r"\w{2,}", name)) > 4:
        return None
    return (text.replace(" ", ""),) if _EMAIL.fullmatch(text.replace(" ", "")) else None
