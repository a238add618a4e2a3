"""The one optimisation loop: resumable, and shared among the processes of a launch."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fewturn.errors import FewturnError
from fewturn.modeling.checkpoints import Checkpoint
from fewturn.processes import Group, launched_group, main_speaks
from fewturn.terminal import progress

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 30.0

Loss = Callable[[int, Group], Tensor | None]
"""This process's share of a step's loss, or None if it has none. The shares are summed."""


@dataclass(frozen=True)
class Schedule:
    """Adam, with a rate that rises for `warm_up` steps and falls linearly to zero."""

    steps: int
    warm_up: int = 10
    gradient_norm: float = 1.0
    beta2: float = 0.99


def run_key(parameters: Iterable[Tensor], settings: Iterable[object]) -> str:
    """A digest of where a run starts and of all else that decides its result, which names its checkpoint."""
    digest = hashlib.sha256(torch.__version__.encode())
    for parameter in parameters:
        digest.update(parameter.device.type.encode() + parameter.detach().float().cpu().numpy().tobytes())
    for setting in settings:
        digest.update(setting if isinstance(setting, bytes) else json.dumps(setting).encode())
    return digest.hexdigest()[:32]


def fit(
    rates: Sequence[tuple[Sequence[Tensor], float]],
    loss: Loss,
    schedule: Schedule,
    key: str,
    *,
    resume: bool = True,
    after_step: Callable[[int], object] = lambda done: None,
) -> float:
    """Train each list of parameters in place at its rate. Returns the seconds that interrupted runs had spent."""
    group, steps = launched_group(), schedule.steps
    group.require_same(key, "dialogues or training settings")
    checkpoint = Checkpoint(key) if resume and group.is_main else None
    parameters = [parameter.requires_grad_() for some, _ in rates for parameter in some]
    optimizer = torch.optim.Adam(
        [{"params": list(some)} for some, _ in rates],
        betas=(0.9, schedule.beta2),
        fused=True,
    )
    done, earlier = 0, 0.0
    if found := group.gather(checkpoint and checkpoint.read())[0]:
        done, earlier, weights, state = found
        for parameter, stored in zip(parameters, weights, strict=True):
            parameter.detach().copy_(stored)
        optimizer.load_state_dict(state)
        log.info("Resuming an interrupted run after step %d of %d", done, steps)
    started = written = time.monotonic()
    whole = True  # False while a step has changed only part of the state, when Ctrl-C must not save it

    def reached() -> list[Any]:
        return [done, earlier + time.monotonic() - started, parameters, optimizer.state_dict()]

    try:
        with main_speaks(group), progress("Training", steps - done, "step") as advance:
            while done < steps:
                for settings, (_, rate) in zip(optimizer.param_groups, rates, strict=True):
                    settings["lr"] = rate * min((done + 1) / schedule.warm_up, 1 - done / steps)
                _set_gradients(parameters, loss, done, group)
                torch.nn.utils.clip_grad_norm_(parameters, schedule.gradient_norm)
                whole = False
                optimizer.step()
                done, whole = done + 1, True
                advance(1)
                if checkpoint and time.monotonic() - written >= CHECKPOINT_SECONDS:
                    checkpoint.write(reached())
                    written = time.monotonic()
                after_step(done)
    except BaseException:
        if checkpoint and done and whole and checkpoint.write(reached()):
            log.warning("Stopped after step %d of %d. Run the same again to go on.", done, steps)
        raise
    finally:
        for parameter in parameters:
            parameter.requires_grad_(False).grad = None
    if not all(parameter.isfinite().all() for parameter in parameters):
        if checkpoint:
            checkpoint.remove()
        raise FewturnError("Training diverged. Use a lower learning rate, or dtype float32.")
    if checkpoint:
        checkpoint.finish(reached())
    return earlier


def _set_gradients(parameters: Sequence[Tensor], loss: Loss, step: int, group: Group) -> None:
    for parameter in parameters:
        parameter.grad = None
    with torch.enable_grad():
        if (share := loss(step, group)) is not None:
            share.backward()
    for parameter in parameters:
        parameter.grad = group.sum(torch.zeros_like(parameter) if parameter.grad is None else parameter.grad)
