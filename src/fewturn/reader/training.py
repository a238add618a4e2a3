"""Training a reader: low-rank updates to a question-answering model."""

import logging
import random
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset, DatasetDict
from peft import LoraConfig, get_peft_model

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.contexts import context_digest, read_context
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.rows import Row
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.loading.cache import code_digest
from fewturn.loading.names import model_name
from fewturn.modeling import loop
from fewturn.modeling.batching import length_batches, shared_loss
from fewturn.reader.backbone import DEFAULT_BASE, span_logits
from fewturn.reader.folder import ReaderRecord, origins
from fewturn.reader.questions import dialogues_of, overlapping, question_rows
from fewturn.reader.reader import Reader
from fewturn.reader.windows import Window

log = logging.getLogger(__name__)

_RANK = 8
_FINGERPRINT = 4096
"""The numbers of each weight that tell one start of a run from another."""
_EXCERPT_WORDS = (30, 45, 45, 70)
_BATCHES_SORTED_TOGETHER = 16


def train(
    data: Dataset | DatasetDict,
    base: str | Path = DEFAULT_BASE,
    *,
    steps: int = 150,
    batch_size: int = 4,
    learning_rate: float = 5e-4,
    seed: int = 0,
    exclude: Dataset | DatasetDict | None = None,
    device: str | None = None,
    resume: bool = True,
) -> Reader:
    """Tune `base` for `steps` batches, however many rows there are. Of several splits, `seed` or else `train`.

    Args:
        exclude: Data that the reader will be scored on. Training dialogues that overlap it are left out.
        resume: Keep a checkpoint in the cache, and go on from one that the same call left when it was interrupted.
    """
    if min(steps, batch_size) < 1 or not 0 < learning_rate < 1:
        raise FewturnError("Steps and batch size must be at least 1, and the learning rate between 0 and 1.")
    dataset = pick_split(data, "learn")
    rows = question_rows(dataset)
    _check_offsets(rows)
    if exclude is not None:
        rows = _without(rows, dataset, pick_split(exclude, "test"))
    reader = Reader.from_pretrained(base, device=device)
    if reader.record.adapter:
        raise FewturnError(f"{base} is an adapter. Train from its base model, {reader.record.base_model}.")
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = _with_adapter(reader.model)
    batches = list(islice(_batches(reader, rows, batch_size, random.Random(seed)), steps))
    _fit(model, reader.tokenizer, batches, learning_rate, resume)
    learnt = {context_digest(row["context"]) for row in rows}
    lineage = reader.lineage | Lineage.of(dialogue for dialogue in dialogues_of(dataset) if dialogue.digest() in learnt)
    facts = Metadata(license=reader.record.license, credit=reader.record.credit) | about(dataset)
    record = ReaderRecord(
        base_model=model_name(base),
        adapter=True,
        allow_empty=any(not row["answers"]["text"] for row in rows),
        training={
            "questions": len(rows),
            "steps": steps,
            "batch_size": batch_size,
            "learning_rate": learning_rate,
            "seed": seed,
        },
        digests=sorted(lineage.digests),
        license=facts.license,
        credit=facts.credit,
        origins=origins(reader.record),
    )
    return Reader(model, reader.tokenizer, record, lineage)


def _fit(model: Any, tokenizer: Any, batches: list[list[Window]], learning_rate: float, resume: bool) -> None:
    def loss(windows: Sequence[Window]) -> torch.Tensor:
        targets = torch.tensor([window.target() for window in windows], device=model.device).T
        return torch.nn.functional.cross_entropy(torch.cat(span_logits(model, tokenizer, windows)), targets.flatten())

    trained = [weight for weight in model.parameters() if weight.requires_grad]
    schedule = loop.Schedule(len(batches), max(1, len(batches) // 10), beta2=0.999)
    # The loop's decay starts at the first step. This makes `learning_rate` the peak, where the warm-up ends.
    rate = learning_rate / (1 - len(batches) // 10 / len(batches))
    examples = ([(window.inputs, window.target()) for window in batch] for batch in batches)
    start = (weight.flatten()[:_FINGERPRINT] for weight in model.parameters())
    key = loop.run_key(start, [rate, code_digest([Window]), *examples])
    loop.fit([(trained, rate)], shared_loss(batches, loss), schedule, key, resume=resume)


def _check_offsets(rows: list[Row]) -> None:
    for row in rows:
        texts, starts = row["answers"]["text"], row["answers"].get("answer_start") or []
        if len(texts) != len(starts) or not all(map(row["context"].startswith, texts, starts)):
            raise FewturnError(f'Question {row["id"]!r}: its answer is not at "answer_start". Correct the offset.')


def _without(rows: list[Row], dataset: Dataset, held_out: Dataset) -> list[Row]:
    question_rows(held_out, labelled=False)
    shared = overlapping(rows, dataset, Lineage.of(dialogues_of(held_out)))
    kept = [row for row in rows if row["id"] not in shared]
    if not kept:
        raise FewturnError("Every training dialogue overlaps the excluded data. Exclude other data.")
    log.info("Left out %s questions whose dialogues overlap the excluded data.", f"{len(rows) - len(kept):,}")
    return kept


def _with_adapter(model: Any) -> Any:
    config = LoraConfig(
        task_type="QUESTION_ANS",
        r=_RANK,
        lora_alpha=2 * _RANK,
        target_modules="all-linear",
        exclude_modules=["qa_outputs"],
    )
    adapted = get_peft_model(model, config)
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
    # Dropout stays off: it would add half to the time of a step on a CPU.
    return adapted.eval()


def excerpt(row: Row, rng: random.Random) -> Row:
    """The row with only some utterances around its answer, which costs less than half as much to learn from.

    A final value is also the last one of any excerpt that holds it. Excerpts grow mostly backwards, where the
    system's question and the values that the user gave up stand.
    """
    context, texts = row["context"], row["answers"]["text"]
    utterances = read_context(context)
    if len(utterances) < 2:
        return row
    # Utterance n, with the mark before it, is characters cuts[n]:cuts[n + 1].
    cuts = [0, *(utterance.end for utterance in utterances[:-1]), len(context)]
    at = row["answers"]["answer_start"][0] if texts else rng.randrange(len(context))
    first = max(bisect(cuts, at) - 2, 0)
    stop = max(bisect_left(cuts, at + len(texts[0] if texts else "")), first + 2)
    words = rng.choice(_EXCERPT_WORDS)
    while len(context[cuts[first] : cuts[stop]].split()) < words and stop - first < len(utterances):
        if first and (stop == len(utterances) or rng.random() < 2 / 3):
            first -= 1
        else:
            stop += 1
    part = context[cuts[first] : cuts[stop]].lstrip()
    return row | {
        "context": part,
        "answers": {"text": texts[:1], "answer_start": [at - cuts[stop] + len(part)][: len(texts)]},
    }


def _batches(reader: Reader, rows: list[Row], size: int, rng: random.Random) -> Iterator[list[Window]]:
    """Endless passes over the rows, in batches of similar length."""
    passes = (excerpt(row, rng) for _ in count() for row in rng.sample(rows, len(rows)))
    return length_batches(reader.windows(passes), len, size, _BATCHES_SORTED_TOGETHER, rng)
