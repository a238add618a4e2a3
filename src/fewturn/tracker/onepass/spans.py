"""From the characters that some tokens cover to those of a value. T5's tokens split words, and fuse "7." or "(2"."""

_SEPARATORS = ".,-/"
_SIGNS = '#$£%"'


def value_spans(text: str, begin: int, end: int) -> list[tuple[int, int]]:
    """The value's place, and then that of its bare figure if it has a sign, as "5%" has."""
    begin, end = _without_punctuation(text, *_whole_words(text, begin, end))
    words = text[begin:end]
    bare = begin + len(words) - len(words.lstrip(_SIGNS)), begin + len(words.rstrip(_SIGNS))
    return [(start, stop) for start, stop in dict.fromkeys([(begin, end), bare]) if start < stop]


def _whole_words(text: str, begin: int, end: int) -> tuple[int, int]:
    """A token may be part of a word or of a figure, but a value is not, in scripts that have letter case."""

    def joined(at: int) -> bool:
        pair = text[at - 1 : at + 1] if 0 < at < len(text) else ""
        return pair.isdigit() or (pair.isalpha() and pair.lower() != pair.upper())

    while begin < end and text[begin].isspace():
        begin += 1
    while begin < end and text[end - 1].isspace():
        end -= 1
    while joined(begin):
        begin -= 1
    while joined(end):
        end += 1
    return begin, end


def _without_punctuation(text: str, begin: int, end: int) -> tuple[int, int]:
    """A minus sign stays, and so do brackets around a part of the value."""
    if end - begin < 2:
        return begin, end
    if text[end - 1] in _SEPARATORS and (text[end - 2].isdigit() or text[end - 2] == ")"):
        end -= 1
    if text[begin] in "-/" and text[begin + 1].isdigit() and text[:begin][-1:].isalnum():
        begin += 1
    words = text[begin:end]
    if words.startswith("(") and ")" not in words[:-1]:
        begin += 1
    if words.endswith(")") and "(" not in words[1:]:
        end -= 1
    return begin, end
