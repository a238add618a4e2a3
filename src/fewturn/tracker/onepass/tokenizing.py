"""Text to tokens, each with its place in the text as it was written."""

import re
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii
from tokenizers import Tokenizer

from fewturn.dialogues.mentions import UNSPACED_SCRIPTS
from fewturn.errors import FewturnError

_FOREIGN = re.compile(r"[^\x20-\x7e]|<")


class Pieces(NamedTuple):
    ids: list[int]
    starts: list[int]
    ends: list[int]


class Speller:
    """A T5's tokenizer. Letters that it lacks are read in Latin ones, and values are cut from the original."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        if (end := tokenizer.token_to_id("</s>")) is None:
            raise FewturnError("This tokenizer has no </s>, which ends a turn. Use a T5 with its own tokenizer.")
        self.end = end
        self.ids = lru_cache(maxsize=4096)(lambda text: self.pieces(text).ids)

    def pieces(self, text: str) -> Pieces:
        read, origin = text, list(range(len(text)))
        if _FOREIGN.search(text):
            letters = [self._spelled(character) for character in text]
            read, origin = "".join(letters), [index for index, spelled in enumerate(letters) for _ in spelled]
        if not read.strip():
            return Pieces([], [], [])
        encoding = self.tokenizer.encode(read, add_special_tokens=False)
        starts, ends = [], []
        origin.append(len(text))
        for start, end in encoding.offsets:
            while start < len(read) - 1 and read[start] == " ":
                start += 1
            starts.append(origin[start])
            # Up to the next character that was spelled, so that a mark with no letter of its own stays in the value.
            ends.append(max(origin[end], origin[max(end, start + 1) - 1] + 1))
        return Pieces(encoding.ids, starts, ends)

    def _spelled(self, character: str) -> str:
        if character.isspace():
            return " "
        if character == "<":  # or the text "</s>" would end a turn
            return "("
        if " " <= character <= "~" or (not character.isalpha() and self.tokenizer.token_to_id(character) is not None):
            return character
        letters = anyascii(character).replace("<", "(")
        return f" {letters} " if UNSPACED_SCRIPTS.match(character) else letters
