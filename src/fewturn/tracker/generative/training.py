"""Training a generative adapter."""

import logging
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from fewturn.dialogues.inference import seen_values
from fewturn.dialogues.schema import Schema, Slot
from fewturn.errors import FewturnError
from fewturn.loading.cache import code_digest
from fewturn.modeling import loop
from fewturn.modeling.backbone import Backbone
from fewturn.modeling.batching import length_batches, shared_loss
from fewturn.terminal import counted
from fewturn.tracker.generative.adapter import GenerativeAdapter
from fewturn.tracker.generative.conventions import LabelConventions
from fewturn.tracker.generative.examples import QueryExample
from fewturn.tracker.generative.label_warnings import warn_of_lost_values
from fewturn.tracker.generative.layout import PromptOptions, plan
from fewturn.tracker.generative.model import PromptModel
from fewturn.tracker.generative.similar_values import similar_values
from fewturn.tracker.generative.topics import Topics
from fewturn.tracker.generative.training_data import training_examples
from fewturn.tracker.job import Job

log = logging.getLogger(__name__)

_MANY_DIALOGUES = 1000
_THRESHOLD_FOR_MANY = 0.45
"""Training shows far more values than dialogues have. A model that learns mostly from real ones is thus too eager."""
_BATCH_SIZES = {"cpu": 8, "cuda": 32}
_SORTED_BATCHES = 6
_GRADIENT_NORM = 0.05


def train_adapter(job: Job, backbone: Backbone, prompts: Mapping[str, Any]) -> GenerativeAdapter:
    dialogues, full, rng = job.dialogues, job.schema, Random(job.record.seed)
    if not dialogues and job.steps != 0 and not (job.methods and job.drills):
        raise FewturnError("With no dialogues and no drills there is nothing to learn. Give dialogues, or keep drills.")
    start = job.start if isinstance(job.start, GenerativeAdapter) else None
    options = _options(prompts, start, min(job.sizes()))
    batch_size = job.batch_size or _BATCH_SIZES.get(backbone.hardware[0], _BATCH_SIZES["cpu"])
    steps = sum(default_steps(size, batch_size) for size in job.sizes()) if job.steps is None else job.steps
    conventions = LabelConventions.of(dialogues, full)
    implied = {name: labels for name, labels in conventions.implied.items() if name not in job.typed}
    full |= Schema({name: Slot(type="categorical", values=labels) for name, labels in implied.items()})
    if steps:
        warn_of_lost_values(dialogues, full, backbone)
    labelled = seen_values(dialogues)
    similar = similar_values(full, labelled, backbone)
    topics = {name: Topics(name, full, dialogues) for name in full.domains}
    public = Schema(
        {
            name: slot
            if slot.type in ("categorical", "boolean") and name not in implied
            else slot.model_copy(update={"values": ()})
            for name, slot in full.items()
        }
    )
    examples: list[QueryExample] = []
    for place, topic in enumerate(topics.values()):
        share = len(range(place, steps * batch_size, len(topics)))
        examples += training_examples(job, full, similar, topic, conventions, options, share, rng) if share else []
    rng.shuffle(examples)
    model, earlier = PromptModel(backbone, *plan(public, topics, options, backbone, rng)), 0.0
    if start:
        _take_over(start.model, model)
    if steps:
        size, slots = f"{model.prompt_embeddings.numel():,}", counted(len(full), "slots")
        log.info("Training %s numbers for %s on %s (%s)", size, slots, backbone.name, model.prompt_embeddings.device)
        batches = length_batches(examples, lambda e: len(model.pairs(e.query)), batch_size, _SORTED_BATCHES, rng)
        earlier = fit(model, list(batches), job.learning_rate, resume=job.resume)
    run = {"steps": steps, "batch_size": batch_size, "drills": job.drills and bool(job.methods), "seconds": earlier}
    record = job.record.model_copy(update=run)
    return GenerativeAdapter(model=model, schema=public, typed=job.typed, training=record)


def fit(model: PromptModel, batches: Sequence[Sequence[QueryExample]], learning_rate: float, *, resume: bool) -> float:
    """Train the prompt embeddings in place, and return the seconds that interrupted runs had already spent on it."""
    base, trained = model.backbone, [model.prompt_embeddings]
    settings = [base.fingerprint, base.hardware, learning_rate, model.layout.model_dump(), code_digest([PromptModel])]
    key = loop.run_key(trained, [settings, *batches])
    loss = shared_loss(batches, lambda part: model.loss([e.query for e in part], [e.answer for e in part]))
    schedule = loop.Schedule(len(batches), gradient_norm=_GRADIENT_NORM)
    return loop.fit([(trained, learning_rate)], loss, schedule, key, resume=resume)


def _options(given: Mapping[str, Any], start: GenerativeAdapter | None, dialogues: int) -> PromptOptions:
    """The parts of `start`'s query stay, unless they are given. The threshold suits the amount of data, so does not."""
    earlier = start.model.layout.options.model_dump(exclude={"threshold", "cues"}) if start else {}
    threshold = {"threshold": _THRESHOLD_FOR_MANY} if dialogues >= _MANY_DIALOGUES else {}
    options = PromptOptions.of({**earlier, **threshold, **given})
    if options.cues:
        raise FewturnError("Word cues are no longer trained, since they give away customers' words. Leave out cues.")
    return options


def _take_over(start: PromptModel, model: PromptModel) -> None:
    """Put into the model's prompt embeddings each of `start`'s rows that stands for the same thing."""
    trained = dict(zip(map(str.casefold, start.layout.rows), start.prompt_embeddings, strict=True))
    shared = {
        place: trained[key] for place, name in enumerate(model.layout.rows) if (key := name.casefold()) in trained
    }
    for place, row in shared.items():
        model.prompt_embeddings[place] = row
    log.info("%d of %d vectors start from the earlier adapter.", len(shared), len(model.prompt_embeddings))


def default_steps(dialogues: int, batch_size: int = _BATCH_SIZES["cpu"]) -> int:
    """A batch four times as large takes half the steps, and so sees twice the examples."""
    return round(500 * max(1, dialogues / 5) ** 0.25 * (_BATCH_SIZES["cpu"] / batch_size) ** 0.5)
