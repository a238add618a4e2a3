"""The reader: an extractive question-answering model, with or without an adapter."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about
from fewturn.dialogues.align import SPEAKERS
from fewturn.dialogues.contexts import write_context
from fewturn.dialogues.rows import Row
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.splits import pick_split
from fewturn.hardware import pick_device, pick_dtype, quiet_loading
from fewturn.hub.push import push_folder
from fewturn.loading.names import model_name
from fewturn.outputs import Inputs, replace_folder
from fewturn.reader.backbone import DEFAULT_BASE, load_base, span_logits, window_size
from fewturn.reader.decoding import Candidates
from fewturn.reader.folder import KIND, Record, describe, load_adapter, read_record
from fewturn.reader.questions import question_rows
from fewturn.reader.windows import Window, cut
from fewturn.terminal import progress

_ROWS_SORTED_TOGETHER = 256
_BATCH = 8


class Reader:
    """Answers questions about a dialogue with spans of it. Make one with `from_pretrained` or `train`."""

    def __init__(self, model: Any, tokenizer: Any, record: Record) -> None:
        self.model, self.tokenizer, self.record = model, tokenizer, record

    @classmethod
    def from_pretrained(
        cls, name: str | Path = DEFAULT_BASE, *, revision: str | None = None, device: str | None = None
    ) -> "Reader":
        """A saved reader or any extractive question-answering model, from a folder or the Hub."""
        name, target = model_name(name), pick_device(device)
        record = read_record(name, revision)
        if record.adapter:
            base, tokenizer = load_base(record.base_model, pick_dtype(target))
            return cls(load_adapter(base, name, revision).to(target), tokenizer, record)
        model, tokenizer = load_base(name, pick_dtype(target), revision)
        return cls(model.to(target), tokenizer, record)

    def save_pretrained(self, folder: str | Path, *, merge: bool = False, inputs: Inputs = ()) -> None:
        """Write a PEFT adapter, or with `merge` a whole model that needs neither PEFT nor the base."""
        with replace_folder(folder, KIND, [*inputs, self.record.base_model]) as draft, quiet_loading():
            if self.record.adapter and not merge:
                self.model.save_pretrained(draft, save_embedding_layers=False)
            else:
                (self._merged() if self.record.adapter else self.model).save_pretrained(draft)
                self.tokenizer.save_pretrained(draft)
            describe(draft, self.record.model_copy(update={"adapter": self.record.adapter and not merge}))

    def _merged(self) -> Any:
        """Merged into a fresh base in float32: bfloat16 would round much of the update away."""
        with tempfile.TemporaryDirectory() as scratch:
            self.model.save_pretrained(scratch, save_embedding_layers=False)
            return load_adapter(load_base(self.record.base_model, torch.float32)[0], scratch, None).merge_and_unload()

    def push_to_hub(
        self, repo_id: str, *, private: bool = True, tag: str | None = None, token: str | None = None
    ) -> str:
        """Publish in one tagged commit, and return its address."""
        with tempfile.TemporaryDirectory() as scratch:
            self.save_pretrained(scratch)
            return push_folder(scratch, repo_id, private=private, tag=tag, token=token)

    def windows(self, rows: Iterable[Row]) -> Iterator[Window]:
        return cut(rows, self.tokenizer, window_size(self.model, self.tokenizer))

    def ask(self, dialogue: str | Sequence[str], question: str, *, allow_empty: bool | None = None) -> str:
        """Answer one question about a context, or about utterances of which the user speaks the first."""
        if not isinstance(dialogue, str):
            dialogue = write_context(zip(cycle(reversed(SPEAKERS)), dialogue))[0]
        row = {"id": question, "context": dialogue, "question": question, "slot": ""}
        return self.answer_rows([row], Schema(), allow_empty, hints=True)[question]

    def answer(
        self, data: Dataset | DatasetDict, *, allow_empty: bool | None = None, hints: bool = True
    ) -> dict[str, str]:
        """From each question's id to its answer. Of several splits, `test`.

        With `allow_empty` the answer is "" where the model finds none. By default only a reader that was trained on
        unanswerable questions may say so. Without `hints`, slot types, speakers and order play no part in the choice.
        """
        dataset = pick_split(data, "test")
        return self.answer_rows(question_rows(dataset, labelled=False), about(dataset).schema, allow_empty, hints)

    def answer_rows(self, rows: Sequence[Row], schema: Schema, allow_empty: bool | None, hints: bool) -> dict[str, str]:
        empty = self.record.allow_empty if allow_empty is None else allow_empty
        return {row["id"]: found.best(row["slot"], schema, empty, hints) for row, found in self.candidates(rows)}

    @torch.inference_mode()
    def candidates(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Candidates]]:
        """Each row with the spans that the model scores highest."""
        with progress("Answering", len(rows), "question") as advance:
            for first in range(0, len(rows), _ROWS_SORTED_TOGETHER):
                part = rows[first : first + _ROWS_SORTED_TOGETHER]
                found = {row["id"]: Candidates(row["context"]) for row in part}
                waiting = set(found)
                windows = iter(sorted(self.windows(part), key=len))
                while batch := list(islice(windows, _BATCH)):
                    starts, ends = span_logits(self.model, self.tokenizer, batch)
                    for window, start, end in zip(batch, starts.tolist(), ends.tolist(), strict=True):
                        found[window.row["id"]].add(window, start, end)
                    begun = waiting & {window.row["id"] for window in batch}
                    waiting -= begun
                    advance(len(begun))
                yield from zip(part, found.values(), strict=True)
