"""From examples to trained prompts."""

from collections.abc import Sequence
from random import Random

from torch import Tensor

from fewturn.loading.cache import code_digest
from fewturn.modeling import loop
from fewturn.processes import Group
from fewturn.tracker.generative.examples import QueryExample
from fewturn.tracker.generative.model import PromptModel

_SORTED_BATCHES = 6
_GRADIENT_NORM = 0.05

Batches = Sequence[Sequence[QueryExample]]


def make_batches(model: PromptModel, examples: Sequence[QueryExample], size: int, rng: Random) -> Batches:
    """Neighbours are sorted by length a few batches at a time, which saves padding and keeps batches mixed."""
    batches: list[list[QueryExample]] = []
    for start in range(0, len(examples), size * _SORTED_BATCHES):
        run = sorted(examples[start : start + size * _SORTED_BATCHES], key=lambda e: len(model.pairs(e.query)))
        cut = [run[at : at + size] for at in range(0, len(run), size)]
        batches += rng.sample(cut, len(cut))
    return batches


def fit(model: PromptModel, batches: Batches, learning_rate: float, *, resume: bool = True) -> float:
    """Train the prompt embeddings in place, and return the seconds that interrupted runs had already spent on it."""

    def loss(step: int, group: Group) -> Tensor | None:
        if not (part := batches[step][group.rank :: group.size]):
            return None
        mean = model.loss([example.query for example in part], [example.answer for example in part])
        return mean * (len(part) / len(batches[step]))

    base = model.backbone
    settings = [base.fingerprint, base.hardware, learning_rate, model.layout.model_dump(), code_digest([PromptModel])]
    key, schedule = (
        loop.run_key([model.prompt_embeddings], [settings, *batches]),
        loop.Schedule(len(batches), 10, _GRADIENT_NORM),
    )
    return loop.fit([([model.prompt_embeddings], learning_rate)], loss, schedule, key, resume=resume)
