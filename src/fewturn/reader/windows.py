"""A question and a stretch of its dialogue as the model's input."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from fewturn.dialogues.rows import Row
from fewturn.errors import FewturnError

MAX_WINDOW = 512


@dataclass
class Window:
    """`spans` holds each token's characters in the context, and None for the question and the special tokens."""

    row: Row
    inputs: dict[str, list[int]]
    spans: list[tuple[int, int] | None]
    null: int
    """The token that stands for "no answer here"."""

    def __len__(self) -> int:
        return len(self.spans)

    def target(self) -> tuple[int, int]:
        """The first and last token of the row's answer, or `null` twice unless the window holds all of it."""
        inside = [(i, span) for i, span in enumerate(self.spans) if span]
        for text, start in zip(self.row["answers"]["text"], self.row["answers"]["answer_start"], strict=True):
            start, end = start + len(text) - len(text.lstrip()), start + len(text.rstrip())
            tokens = [i for i, span in inside if span[0] < end and span[1] > start]
            if tokens and inside[0][1][0] <= start and end <= inside[-1][1][1]:
                return tokens[0], tokens[-1]
        return self.null, self.null


def cut(rows: Iterable[Row], tokenizer: Any, size: int) -> Iterator[Window]:
    """Windows of at most `size` tokens, each sharing a quarter of that with the next."""
    for row in rows:
        question = row["question"].strip()
        if len(tokenizer.tokenize(question)) > size // 2:
            raise FewturnError(f"Question {row['id']!r} is longer than {size // 2} tokens. Shorten it.")
        encoded = tokenizer(
            question,
            row["context"],
            truncation="only_second",
            max_length=size,
            stride=size // 4,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        for n, ids in enumerate(encoded["input_ids"]):
            parts = zip(encoded.sequence_ids(n), encoded["offset_mapping"][n], strict=True)
            yield Window(
                row,
                {name: encoded[name][n] for name in tokenizer.model_input_names if name in encoded},
                [span if part == 1 and row["context"][slice(*span)].strip() else None for part, span in parts],
                ids.index(tokenizer.cls_token_id) if tokenizer.cls_token_id in ids else 0,
            )


def stack(windows: Sequence[Window], pad: int) -> dict[str, torch.Tensor]:
    width = max(map(len, windows))
    return {
        name: torch.tensor([w.inputs[name] + [pad * (name == "input_ids")] * (width - len(w)) for w in windows])
        for name in windows[0].inputs
    }
