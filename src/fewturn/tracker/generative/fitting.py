"""The optimisation loop: from examples to a trained bank, resumable and shared among processes."""

import hashlib
import json
import logging
import time
from collections.abc import Sequence
from copy import deepcopy
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from fewturn.errors import FewturnError
from fewturn.loading.cache import code_digest
from fewturn.modeling.checkpoints import Checkpoint
from fewturn.processes import Group, launched_group, main_speaks
from fewturn.terminal import progress
from fewturn.tracker.generative.examples import Example
from fewturn.tracker.generative.model import PromptModel

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 30.0
_WARM_UP = 10
_SORTED_BATCHES = 6
_GRADIENT_NORM = 0.05

Batches = Sequence[Sequence[Example]]


class _Reached(NamedTuple):
    """A run between two steps."""

    step: int
    seconds: float
    bank: Tensor
    optimizer: dict[str, object]


def make_batches(model: PromptModel, examples: Sequence[Example], size: int, rng: Random) -> Batches:
    """Neighbours are sorted by length a few batches at a time, which saves padding and keeps batches mixed."""
    batches: list[list[Example]] = []
    for start in range(0, len(examples), size * _SORTED_BATCHES):
        run = sorted(examples[start : start + size * _SORTED_BATCHES], key=lambda e: len(model.pairs(e.query)))
        cut = [run[at : at + size] for at in range(0, len(run), size)]
        batches += rng.sample(cut, len(cut))
    return batches


def make_optimizer(bank: Tensor, learning_rate: float) -> torch.optim.Optimizer:
    """Its `state_dict` goes into checkpoints, and so must hold all its state, as tensors and plain numbers."""
    return torch.optim.Adam([bank], lr=learning_rate, betas=(0.9, 0.99))


def fit(model: PromptModel, batches: Batches, learning_rate: float, *, resume: bool = True) -> float:
    """Train the model's bank in place, and return the seconds that interrupted runs had already spent on it."""
    group, key = launched_group(), _key(model, batches, learning_rate)
    group.require_same(key, "dialogues or training settings")
    checkpoint = Checkpoint(key) if resume and group.is_main else None
    bank = model.bank.requires_grad_()
    optimizer = make_optimizer(bank, learning_rate)
    rates = [settings["lr"] for settings in optimizer.param_groups]

    first, earlier = 0, 0.0
    if found := group.gather(checkpoint and checkpoint.read())[0]:
        first, earlier, weights, state = _Reached(*found)
        bank.detach().copy_(weights)
        optimizer.load_state_dict(state)
        log.info("Resuming an interrupted run after step %d of %d", first, len(batches))

    started = written = time.monotonic()
    reached = None
    try:
        with main_speaks(group), progress("Training", len(batches) - first, "step") as advance, torch.enable_grad():
            for step in range(first, len(batches)):
                for settings, rate in zip(optimizer.param_groups, rates, strict=True):
                    settings["lr"] = rate * min((step + 1) / _WARM_UP, 1 - step / len(batches))
                bank.grad = _gradient(model, batches[step], group)
                torch.nn.utils.clip_grad_norm_([bank], _GRADIENT_NORM)
                optimizer.step()
                optimizer.zero_grad()
                advance(1)
                if checkpoint:
                    # A copy, since Ctrl-C may come when the next step has changed half of the state.
                    seconds = earlier + time.monotonic() - started
                    reached = _Reached(step + 1, seconds, bank.detach().clone(), deepcopy(optimizer.state_dict()))
                    if time.monotonic() - written >= CHECKPOINT_SECONDS:
                        checkpoint.write(reached)
                        written = time.monotonic()
    except BaseException:
        if checkpoint and reached and checkpoint.write(reached):
            log.warning("Stopped after step %d of %d. Run the same again to go on.", reached.step, len(batches))
        raise
    if not bank.requires_grad_(False).isfinite().all():
        if checkpoint:
            checkpoint.remove()
        raise FewturnError("Training diverged. Use a lower learning rate, or dtype float32.")
    if checkpoint:
        checkpoint.finish(reached)
    return earlier


def _gradient(model: PromptModel, batch: Sequence[Example], group: Group) -> Tensor:
    """Of the mean loss over the whole batch, of which each process takes a part."""
    part = batch[group.rank :: group.size]
    if not part:
        return group.sum(torch.zeros_like(model.bank))
    loss = model.loss([example.query for example in part], [example.answer for example in part])
    return group.sum(torch.autograd.grad(loss * (len(part) / len(batch)), model.bank)[0])


def _key(model: PromptModel, batches: Batches, learning_rate: float) -> str:
    backbone = model.backbone
    hardware = [model.bank.device.type, str(backbone.model.dtype), torch.__version__]
    settings = [backbone.fingerprint, learning_rate, model.layout.model_dump(), code_digest([PromptModel])]
    digest = hashlib.sha256(json.dumps([hardware, settings]).encode() + model.bank.detach().cpu().numpy().tobytes())
    for batch in batches:
        digest.update(json.dumps(batch).encode())
    return digest.hexdigest()[:32]
