"""`train_coco`: CoCo's generator, from labelled dialogues."""

import logging
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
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
from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.model import Dialogue, domains_in, find_domain, require_labels
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.rows import is_comprehension, iter_dialogues, without_drafts
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import SchemaSource, read_schema
from fewturn.loading.names import model_name
from fewturn.outputs import Inputs, check_folder, replace_folder

from ..examples import TurnExample, Variations, real_examples
from ..folder import (
    BASE,
    EXTRAS,
    GENERATOR,
    KIND,
    WEIGHTS,
    CoCoRecord,
    TrainingRun,
    locate,
    read_record,
    write_folder,
)
from ..prompts import request_for
from ..topics import count_topics
from ..values import NewValues
from .generator import Generator, count_vocabulary
from .loading import load_base, placed
from .lora import mixed_batches, stored, train, tuned, with_lora

log = logging.getLogger(__name__)

_T5 = "google/flan-t5-small"
_BATCH = 16
_STEPS = (200, 1200)
"""By default the generator reads its turns three times, within these limits."""
_FEWEST_DIALOGUES = 120
"""A domain is never sampled down to fewer."""


def train_coco(
    dataset: Dataset | DatasetDict | Sequence[Dataset | DatasetDict],
    folder: str | Path,
    *,
    without: str | Sequence[str] = (),
    schema: SchemaSource | None = None,
    init: str | Path | None = None,
    steps: int | None = None,
    seed: int = 0,
    base: str | Path | None = None,
    classifier: str | Path | None = None,
    device: str | None = None,
    dtype: str | None = None,
    inputs: Inputs = (),
) -> CoCoRecord:
    """Train the generator on one data set or several, and write it to `folder`.

    Args:
        without: Domains whose dialogues are left out whole, so that a few-shot figure for them is fair. `Banks` covers
            `Banks_2`.
        init: Go on from these models: a folder, or `fewturn/coco` for the shipped ones. It suits a small data set.
        base: The generator's T5.
        classifier: The dialogue-trained base that is to check what the generator writes.
    """
    if steps is not None and steps < 1:
        raise FewturnError(f"Cannot train for {steps} steps. Ask for 1 or more.")
    check_folder(folder, KIND, inputs)
    started, rng = time.process_time(), Random(seed)
    start = locate(init) if init else None
    earlier = read_record(start) if start else None
    if earlier and earlier.classifier:
        log.info("The classifier in %s stays there. The new models are checked by %s.", init, classifier or BASE)
    facts, dialogues = _read(dataset if isinstance(dataset, list | tuple) else [dataset])
    declared = facts.schema | _given(schema, dialogues)
    dialogues = _without(dialogues, [without] if isinstance(without, str) else without, earlier)
    dialogues = respelled(list(_balanced(dialogues, (steps or _STEPS[1]) * _BATCH, rng)), declared)
    full = infer_schema(dialogues, declared.restricted(_domains(dialogues)))
    if not (examples := list(real_examples(dialogues, full))):
        raise FewturnError("In no turn does the user say just the values that it sets. Add dialogues that do.")
    steps = steps or min(max(3 * len(examples) // _BATCH, _STEPS[0]), _STEPS[1])
    log.info("Training the generator on %s turns that say just what they set.", f"{len(examples):,}")
    varied = Variations(examples, NewValues(full, dialogues, "mixed", "train"), rng)
    drawn = map(varied.of, islice(cycle(rng.sample(examples, len(examples))), steps * _BATCH))
    pairs = [(request_for(example.goal, example.schema), example.user) for example in drawn]
    batches = list(mixed_batches(pairs, lambda p: len(p[0].system) + len(p[0].goal) + 2 * len(p[1]), _BATCH, rng))
    name = model_name(base or (earlier.base_model if earlier else _T5))
    with replace_folder(folder, KIND, inputs) as draft, torch.random.fork_rng([]):
        torch.manual_seed(seed)
        t5, tokenizer, fingerprint = load_base(name, earlier)
        model = with_lora(placed(t5, device, dtype), start and start / GENERATOR)
        vocabulary = _vocabulary(tokenizer, examples, start)
        train(model, Generator(t5, tuned(t5), tokenizer, vocabulary).loss, batches)
        model.peft_config["default"].save_pretrained(str(draft / GENERATOR))
        lora = get_peft_model_state_dict(model, save_embedding_layers=False)
        numbers, seconds = sum(weight.numel() for weight in lora.values()), time.process_time() - started
        if earlier:
            facts = Metadata(name=earlier.data, license=earlier.license, credit=earlier.credit) | facts
            steps, seconds = steps + earlier.generator.steps, seconds + earlier.generator.cpu_seconds
        record = CoCoRecord(
            base_model=name,
            base_fingerprint=fingerprint,
            classifier_base=model_name(classifier or (earlier.classifier_base if earlier else BASE)),
            data=facts.name,
            dialogues=len(dialogues),
            domains=sorted({*full.domains, *(earlier.domains if earlier else ())}),
            topics=count_topics((x.domain, x.wording) for x in examples) | (earlier.topics if earlier else {}),
            seed=seed,
            license=facts.license,
            credit=facts.credit,
            generator=TrainingRun(examples=len(examples), steps=steps, cpu_seconds=round(seconds, 1), numbers=numbers),
        )
        weights = {f"{GENERATOR}/{WEIGHTS}": stored(lora), f"{GENERATOR}/{EXTRAS}": stored(vocabulary)}
        write_folder(draft, record, weights)
    return record


def _read(datasets: Sequence[Dataset | DatasetDict]) -> tuple[Metadata, list[Dialogue]]:
    splits = [pick_split(dataset, "learn") for dataset in datasets]
    if any(map(is_comprehension, splits)):
        raise FewturnError("These are comprehension rows, which train a reader. Use `fewturn reader train`.")
    dialogues = [dialogue for rows in splits for dialogue in iter_dialogues(without_drafts(rows, "training"))]
    require_labels(dialogues, "training")
    check_lengths(dialogues)
    return reduce(Metadata.__or__, map(about, splits), Metadata()), dialogues


def _given(source: SchemaSource | None, dialogues: Sequence[Dialogue]) -> Schema:
    given, domains = read_schema(source), _domains(dialogues)
    if given and not given.restricted(domains):
        raise FewturnError(
            f"The schema describes {', '.join(given.domains)}, but the dialogues are about "
            f"{', '.join(sorted(domains))}. Use the same domain name in both."
        )
    return given


def _domains(dialogues: Iterable[Dialogue]) -> set[str]:
    """Those that the dialogues list, and those of their labels."""
    return {domain for dialogue in dialogues for domain in (*dialogue.domains, *domains_in(dialogue.turns))}


def _names(domains: Iterable[str]) -> set[str]:
    """`Banks_2` answers to `Banks` too."""
    return {name for domain in domains for name in (domain, re.sub(r"_\d+$", "", domain))}


def _without(dialogues: list[Dialogue], names: Sequence[str], earlier: CoCoRecord | None) -> list[Dialogue]:
    if not names:
        return dialogues
    own = [_names(_domains([dialogue])) for dialogue in dialogues]
    gone = {find_domain(name, set().union(*own)).casefold() for name in names}
    if seen := sorted(gone.intersection(map(str.casefold, _names(earlier.domains if earlier else ())))):
        raise FewturnError(f"The models to start from have seen {seen[0]}, so it cannot be left out. Drop --init.")
    if not (kept := [d for d, its in zip(dialogues, own, strict=True) if gone.isdisjoint(map(str.casefold, its))]):
        raise FewturnError("No dialogue is left without those domains. Leave out fewer, or add other dialogues.")
    return kept


def _balanced(dialogues: Sequence[Dialogue], turns: int, rng: Random) -> Iterator[Dialogue]:
    """A sample in which no domain has more dialogues than its even share of the `turns` to be read."""
    domains = {domain for dialogue in dialogues for domain in dialogue.domains}
    most = max(turns // max(len(domains), 1), _FEWEST_DIALOGUES)
    taken: Counter[str] = Counter()
    for dialogue in rng.sample(dialogues, len(dialogues)):
        if any(taken[domain] < most for domain in dialogue.domains):
            taken.update(dialogue.domains)
            yield dialogue


def _vocabulary(tokenizer: Any, examples: Sequence[TurnExample], start: Path | None) -> dict[str, torch.Tensor]:
    counted = count_vocabulary(tokenizer, ((words_of(x.domain), x.user, x.places) for x in examples))
    for domain, tokens in (load_file(start / GENERATOR / EXTRAS) if start else {}).items():
        counted.setdefault(domain, set()).update(tokens.tolist())
    return {domain: torch.tensor(sorted(tokens), dtype=torch.int32) for domain, tokens in counted.items()}
