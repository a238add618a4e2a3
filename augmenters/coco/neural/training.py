"""`train_coco`: both of CoCo's models, from labelled dialogues."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

import torch
from datasets import Dataset, DatasetDict
from peft import get_peft_model_state_dict
from safetensors.torch import load_file

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.inference import infer_schema, words_of
from fewturn.dialogues.model import Dialogue, find_domain
from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import SchemaSource
from fewturn.modeling.folder import Weights
from fewturn.outputs import Inputs, check_folder, replace_folder
from fewturn.tracker.job import training_rows

from ..examples import TurnExample, Variations, made_up_wording, real_examples
from ..folder import EXTRAS, KIND, WEIGHTS, CoCoRecord, TrainingRun, locate, read_record, write_folder
from ..prompts import case_for, request_for
from ..topics import count_topics
from ..values import NewValues
from .classifier import Classifier, Head, Labelled
from .generator import Generator, count_vocabulary
from .loading import load_base, placed
from .lora import mixed_batches, stored, train, tuned, with_lora

log = logging.getLogger(__name__)

_BASE = "google/flan-t5-small"
_BATCH = 16
_STEPS = (200, 1200)
"""By default the generator reads its turns three times, within these limits."""
_CLASSIFIER_STEPS = 0.75
_UNCHANGING = 0.15
"""The share of the turns that set nothing which the classifier reads. It is asked about turns that set something."""


def train_coco(
    dataset: Dataset | DatasetDict,
    folder: str | Path,
    *,
    without: str | Sequence[str] = (),
    schema: SchemaSource | None = None,
    init: str | Path | None = None,
    steps: int | None = None,
    seed: int = 0,
    base: str | Path | None = None,
    device: str | None = None,
    dtype: str | None = None,
    inputs: Inputs = (),
) -> CoCoRecord:
    """Train the generator and the classifier, and write them to `folder`.

    Args:
        without: Domains whose dialogues are left out whole, so that a few-shot figure for them is fair.
        init: Go on from these models: a folder, or `fewturn/coco` for the shipped ones. It suits a small data set.
        steps: The generator's. The classifier takes three quarters as many.
    """
    if steps is not None and steps < 1:
        raise FewturnError(f"Cannot train for {steps} steps. Ask for 1 or more.")
    check_folder(folder, KIND, inputs)
    start = locate(init) if init else None
    earlier = read_record(start) if start else None
    rows = training_rows(dataset, None, schema)
    facts, dialogues = about(rows), list(iter_dialogues(rows))
    dialogues = _without(dialogues, [without] if isinstance(without, str) else without, earlier)
    domains = {domain for dialogue in dialogues for domain in dialogue.domains}
    full = infer_schema(dialogues, facts.schema.restricted(domains))
    examples = list(real_examples(dialogues, full))
    exact = [example for example in examples if example.exact]
    if not exact:
        raise FewturnError("In no turn does the user say just the values that it sets. Add dialogues that do.")
    log.info("Of %s turns, %s say just what they set.", f"{len(examples):,}", f"{len(exact):,}")
    steps = steps or min(max(3 * len(exact) // _BATCH, _STEPS[0]), _STEPS[1])
    name = str(base or (earlier.base_model if earlier else _BASE))
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    rng = Random(seed)
    varied = Variations(examples, NewValues(full, dialogues, "mixed", "train"), rng)
    asked = [example for example in examples if example.values or example.mentions or rng.random() < _UNCHANGING]
    with replace_folder(folder, KIND, inputs) as draft, torch.random.fork_rng([]):
        torch.manual_seed(seed)
        trainer = _Trainer(name, device, dtype, start, earlier, draft, varied, rng)
        runs = trainer.generator(exact, steps), trainer.classifier(asked, max(1, round(steps * _CLASSIFIER_STEPS)))
        if earlier:
            facts = Metadata(name=earlier.data, license=earlier.license, credit=earlier.credit) | facts
        record = CoCoRecord(
            base_model=name,
            base_fingerprint=trainer.fingerprint,
            data=facts.name,
            dialogues=len(dialogues),
            domains=sorted({*domains, *(earlier.domains if earlier else ())}),
            topics=(earlier.topics if earlier else {}) | count_topics((x.domain, x.wording) for x in exact),
            seed=seed,
            license=facts.license,
            credit=facts.credit,
            generator=runs[0],
            classifier=runs[1],
        )
        write_folder(draft, record, trainer.weights)
    return record


def _without(dialogues: list[Dialogue], names: Iterable[str], earlier: CoCoRecord | None) -> list[Dialogue]:
    known = {domain for dialogue in dialogues for domain in dialogue.domains}
    for domain in (find_domain(name, known) for name in names):
        if earlier and domain.casefold() in map(str.casefold, earlier.domains):
            raise FewturnError(f"The models to start from have seen {domain}, so it cannot be left out. Drop --init.")
        prefix = f"{domain}-".casefold()
        labelled = {
            d.id for d in dialogues for t in d.turns for slot in t.state or () if slot.casefold().startswith(prefix)
        }
        dialogues = [d for d in dialogues if not d.involves(domain) and d.id not in labelled]
    if not dialogues:
        raise FewturnError("No dialogue is left without those domains. Leave out fewer, or add other dialogues.")
    return dialogues


@dataclass
class _Trainer:
    base: str
    device: str | None
    dtype: str | None
    start: Path | None
    earlier: CoCoRecord | None
    folder: Path
    varied: Variations
    rng: Random
    fingerprint: str = ""
    weights: dict[str, Weights] = field(default_factory=dict)

    def _model(self, part: str, modules: str, rank: int) -> tuple[Any, Any, dict[str, torch.Tensor]]:
        t5, tokenizer, self.fingerprint = load_base(self.base, self.earlier)
        start = self.start and self.start / part
        model = with_lora(placed(t5, self.device, self.dtype), modules, rank, start)
        return model, tokenizer, load_file(start / EXTRAS) if start else {}

    def _draw(self, examples: Sequence[TurnExample], steps: int) -> Iterable[TurnExample]:
        return map(self.varied.of, islice(cycle(self.rng.sample(examples, len(examples))), steps * _BATCH))

    def generator(self, examples: Sequence[TurnExample], steps: int) -> TrainingRun:
        started = time.process_time()
        model, tokenizer, known = self._model("generator", r".*(SelfAttention\.[qv]|EncDecAttention\.[qo]|\.wo)", 16)
        texts = ((words_of(x.domain), x.user, [p for own in x.mentions.values() for p in own]) for x in examples)
        counted = count_vocabulary(tokenizer, texts, made_up_wording())
        for domain, tokens in known.items():
            counted.setdefault(domain, set()).update(tokens.tolist())
        vocabulary = {domain: torch.tensor(sorted(tokens), dtype=torch.int32) for domain, tokens in counted.items()}
        pairs = [(request_for(example.goal, example.schema), example.user) for example in self._draw(examples, steps)]
        batches = mixed_batches(pairs, lambda p: len(p[0].system) + len(p[0].goal) + 2 * len(p[1]), _BATCH, self.rng)
        t5 = model.get_base_model()
        loss = Generator(t5, tuned(t5), tokenizer, vocabulary).loss
        log.info("Training the generator")
        train(model, [], loss, list(batches))
        return self._save("generator", model, vocabulary, len(examples), steps, started)

    def classifier(self, examples: Sequence[TurnExample], steps: int) -> TrainingRun:
        started = time.process_time()
        model, tokenizer, known = self._model("classifier", r"encoder\..*\.(q|v|wo)", 8)
        head = Head(model.config.d_model)
        if known:
            head.load_state_dict(known)
        cases = [
            Labelled(case_for(x.system, x.user, x.schema), x.mentions, x.values.keys() - x.mentions.keys())
            for x in self._draw(examples, steps)
        ]
        batches = mixed_batches(cases, lambda x: len(x.case.system) + len(x.case.user), _BATCH, self.rng)
        tuned(model.get_base_model())
        loss = Classifier(model.get_base_model().encoder, tokenizer, head).loss
        log.info("Training the classifier")
        train(model, list(head.parameters()), loss, list(batches))
        return self._save("classifier", model, head.state_dict(), len(examples), steps, started)

    def _save(
        self, part: str, model: Any, extras: Mapping[str, torch.Tensor], examples: int, steps: int, started: float
    ) -> TrainingRun:
        model.peft_config["default"].save_pretrained(str(self.folder / part))
        lora = get_peft_model_state_dict(model, save_embedding_layers=False)
        self.weights |= {f"{part}/{WEIGHTS}": stored(lora), f"{part}/{EXTRAS}": stored(extras)}
        numbers = sum(t.numel() for t in (*lora.values(), *extras.values()) if t.is_floating_point())
        seconds = time.process_time() - started
        if earlier := self.earlier and getattr(self.earlier, part):
            steps, seconds = steps + earlier.steps, seconds + earlier.cpu_seconds
        return TrainingRun(examples=examples, steps=steps, cpu_seconds=round(seconds, 1), numbers=numbers)
