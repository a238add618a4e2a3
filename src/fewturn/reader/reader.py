"""The reader: an extractive question-answering model, with or without an adapter."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset, DatasetDict
from peft import get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict

from fewturn.dialogues.about import about
from fewturn.dialogues.align import SPEAKERS
from fewturn.dialogues.contexts import write_context
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.rows import Row
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.splits import pick_split
from fewturn.hardware import pick_device, pick_dtype, quiet_loading
from fewturn.hub.push import push_folder
from fewturn.loading.names import model_name
from fewturn.modeling import wordings
from fewturn.outputs import Inputs, replace_folder, surviving
from fewturn.processes import own_device
from fewturn.reader.backbone import DEFAULT_BASE, load_base, span_logits, window_size
from fewturn.reader.decoding import Candidates
from fewturn.reader.folder import KIND, ReaderRecord, describe, load_adapter, open_reader
from fewturn.reader.questions import question_rows
from fewturn.reader.windows import Window, cut
from fewturn.terminal import progress

_ROWS_SORTED_TOGETHER = 256
_BATCH = 8


class Reader:
    """Answers questions about a dialogue with spans of it. Make one with `from_pretrained` or `train`."""

    def __init__(self, model: Any, tokenizer: Any, record: ReaderRecord, local_lineage: Lineage | None = None) -> None:
        """`local_lineage` is what this machine knows of the training dialogues, beyond the record."""
        self.model, self.tokenizer, self.record = model, tokenizer, record
        self.lineage = Lineage(frozenset(record.digests)).knowing(local_lineage or Lineage())

    @classmethod
    def from_pretrained(
        cls, name: str | Path = DEFAULT_BASE, *, revision: str | None = None, device: str | None = None
    ) -> "Reader":
        """A saved reader or any extractive question-answering model, from a folder or the Hub."""
        name, target = model_name(surviving(name)), pick_device(own_device(device))
        folder = open_reader(name, revision)
        record = folder.record(ReaderRecord) if folder else ReaderRecord(base_model=name)
        if folder and record.adapter:
            base, tokenizer = load_base(record.base_model, pick_dtype(target))
            model = load_adapter(base, folder)
        else:
            model, tokenizer = load_base(name, pick_dtype(target), revision)
        return cls(model.to(target), tokenizer, record, wordings.recall(folder.path) if folder else None)

    def save_pretrained(self, folder: str | Path, *, merge: bool = False, inputs: Inputs = ()) -> None:
        """Write a PEFT adapter, or with `merge` a whole model that needs neither PEFT nor the base."""
        self._save(folder, merge, inputs)
        wordings.remember(folder, self.lineage)

    def _save(self, folder: str | Path, merge: bool = False, inputs: Inputs = ()) -> None:
        record = self.record.model_copy(update={"adapter": self.record.adapter and not merge})
        needed = record.base_model if Path(record.base_model).is_absolute() else None
        with replace_folder(folder, KIND, [*inputs, needed]) as draft, quiet_loading():
            if record.adapter:
                self.model.save_pretrained(draft, save_embedding_layers=False)
            else:
                (self._merged() if self.record.adapter else self.model).save_pretrained(draft)
                self.tokenizer.save_pretrained(draft)
            describe(draft, record, Path(folder).name)

    def _merged(self) -> Any:
        """Merged into a fresh base in float32: bfloat16 would round much of the update away."""
        base = load_base(self.record.base_model, torch.float32)[0]
        fresh = get_peft_model(base, self.model.peft_config["default"])
        set_peft_model_state_dict(fresh, get_peft_model_state_dict(self.model, save_embedding_layers=False))
        return fresh.merge_and_unload()

    def push_to_hub(
        self, repo_id: str, *, private: bool = True, tag: str | None = None, token: str | None = None
    ) -> str:
        """Publish in one tagged commit, and return its address."""
        with tempfile.TemporaryDirectory() as scratch:
            self._save(scratch)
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
