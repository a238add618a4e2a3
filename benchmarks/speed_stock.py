"""The other side of speed.py: stock transformers and PEFT, each time on a model loaded for the purpose."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from peft import PromptTuningConfig, get_peft_model
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from fewturn import Tracker
from fewturn.dialogues.model import Dialogue
from fewturn.hardware import quiet_loading
from fewturn.tracker.generative.examples import QueryExample
from fewturn.tracker.generative.model import PromptModel
from fewturn.tracker.generative.queries import Query, is_topic

BATCH = 16
NO_VALUE = "none"


class Asked(NamedTuple):
    """A query that the tracker put to one of its adapters, and the answer."""

    model: PromptModel
    query: Query
    answer: str

    @property
    def written(self) -> list[int]:
        """What a stock model would write for the answer, before its end token."""
        return self.model.backbone.tokens(NO_VALUE if is_topic(self.query.slot) else self.answer or NO_VALUE)


def _load(base: str, dtype: str, virtual_tokens: int = 0) -> tuple[Any, Any]:
    with quiet_loading():
        tokenizer = AutoTokenizer.from_pretrained(base)
        model = AutoModelForSeq2SeqLM.from_pretrained(base, dtype=getattr(torch, dtype))
    if virtual_tokens:
        config = PromptTuningConfig(
            task_type="SEQ_2_SEQ_LM", num_virtual_tokens=virtual_tokens, num_transformer_submodules=1
        )
        model = get_peft_model(model, config)
    return model.eval(), tokenizer


def _task_tokens(model: PromptModel) -> int:
    return max(1, min(len(prompt.before) for prompt in model.layout.slots.values()))


def _generate(model: Any, tokenizer: Any, inputs: Any, lengths: Sequence[int]) -> None:
    """A batch runs until its longest answer has ended, whatever the prompts would make it say."""
    steps = max(lengths) + 1
    with torch.inference_mode():
        written = model.generate(**inputs, min_new_tokens=steps, max_new_tokens=steps, do_sample=False)
    tokenizer.batch_decode(written, skip_special_tokens=True)


def _timed(action: Callable[..., object], *args: Any) -> float:
    started = time.perf_counter()
    action(*args)
    return time.perf_counter() - started


def _estimated(rows: Sequence[Any], sample: int, seconds_of: Callable[[Sequence[Any]], float]) -> dict[str, float]:
    """The time for all the sorted `rows`, from the middle batch of each of `sample` equal stretches."""
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    count = min(sample, len(batches))
    seconds_of(rows[:2])
    seconds = sum(seconds_of(batches[int((n + 0.5) * len(batches) / count)]) for n in range(count))
    return {"seconds": seconds * len(batches) / count, "queries": len(rows), "timed_batches": count}


def whole_history(tracker: Tracker, dialogues: Sequence[Dialogue], dtype: str, sample: int) -> dict[str, float]:
    """Prompt tuning with one query for each slot and turn, whose answer is as long as the true value."""
    model, tokenizer = _load(tracker.base.name, dtype, _task_tokens(tracker.adapters[0].model))
    rows = []
    for dialogue in dialogues:
        history = ""
        for turn in dialogue.turns:
            history += f"System: {turn.system} " * bool(turn.system) + f"User: {turn.user} "
            for name, slot in tracker.schema.items():
                texts = [history + slot.questions[0], (turn.state or {}).get(name, (NO_VALUE,))[0]]
                asked, value = tokenizer(texts, add_special_tokens=False, verbose=False).input_ids
                rows.append((len(asked), texts[0], len(value)))

    def answer(batch: Sequence[tuple[int, str, int]]) -> None:
        _, texts, lengths = zip(*batch, strict=True)
        _generate(model, tokenizer, tokenizer(list(texts), padding=True, return_tensors="pt", verbose=False), lengths)

    return _estimated(sorted(rows), sample, lambda batch: _timed(answer, batch))


def own_inputs(asked: Sequence[Asked], dtype: str, sample: int) -> dict[str, float]:
    """The tracker's queries as ready-made vectors, with answers as long as the tracker's."""
    model, tokenizer = _load(asked[0].model.backbone.name, dtype)

    def seconds_of(batch: Sequence[Asked]) -> float:
        embedded = (row.model.embed([row.query]) for row in batch)
        vectors = [vectors[mask].to("cpu", model.dtype) for vectors, mask in embedded]
        inputs = {
            "inputs_embeds": pad_sequence(vectors, batch_first=True),
            "attention_mask": pad_sequence([torch.ones(len(v), dtype=torch.long) for v in vectors], batch_first=True),
        }
        return _timed(_generate, model, tokenizer, inputs, [len(row.written) for row in batch])

    return _estimated(sorted(asked, key=lambda row: len(row.model.pairs(row.query))), sample, seconds_of)


def training(
    ours: PromptModel,
    warm_up: Sequence[QueryExample],
    batches: Sequence[Sequence[QueryExample]],
    dtype: str,
    dropout: bool,
) -> float:
    """The seconds of a plain PEFT loop over inputs as long as ours, tokenised beforehand."""
    virtual = _task_tokens(ours)
    model, tokenizer = _load(ours.backbone.name, dtype, virtual)
    model.train(dropout)
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=0.3)

    def prepared(batch: Sequence[QueryExample]) -> dict[str, torch.Tensor]:
        # A row of the bank has no token, so a word takes its place.
        rows = [torch.tensor([token % len(tokenizer) for token, _ in ours.pairs(e.query)[virtual:]]) for e in batch]
        answers = [torch.tensor([*Asked(ours, e.query, e.answer).written, tokenizer.eos_token_id]) for e in batch]
        return {
            "input_ids": pad_sequence(rows, batch_first=True),
            "attention_mask": pad_sequence([torch.ones_like(row) for row in rows], batch_first=True),
            "labels": pad_sequence(answers, batch_first=True, padding_value=-100),
        }

    def step(inputs: dict[str, torch.Tensor]) -> None:
        model(**inputs).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    step(prepared(warm_up))
    return sum(_timed(step, prepared(batch)) for batch in batches)


def operations(asked: Sequence[Asked]) -> dict[str, int]:
    """The floating-point operations of a plain T5 for the distinct queries, with no padding."""
    config = asked[0].model.backbone.model.config
    inner = config.num_heads * config.d_kv
    projection = 2 * config.d_model * inner
    feed_forward = 2 * config.d_model * config.d_ff * (3 if config.is_gated_act else 2)
    encoder = decoder = 0
    for row in set(asked):
        length = len(row.model.pairs(row.query))
        steps = len(row.written) + 1 if row.answer and not is_topic(row.query.slot) else 1
        encoder += config.num_layers * length * (4 * projection + feed_forward + 4 * length * inner)
        layer = 2 * projection * length + steps * (6 * projection + feed_forward + 4 * length * inner)
        decoder += config.num_decoder_layers * layer + steps * 2 * config.d_model * config.vocab_size
    return {"encoder": encoder, "all": encoder + decoder}


def matrix_product(dtype: str, size: int) -> float:
    """The best FLOP/s of ten products of square matrices."""
    left, right = torch.randn(2, size, size, dtype=getattr(torch, dtype))
    return 2 * size**3 / min(_timed(torch.matmul, left, right) for _ in range(10))
