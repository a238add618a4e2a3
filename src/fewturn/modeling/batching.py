"""From examples to batches, and from a batch to each process's share of its loss."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import TypeVar

from torch import Tensor

from fewturn.modeling.loop import Loss
from fewturn.processes import Group

_Item = TypeVar("_Item")


def length_batches(
    items: Iterable[_Item], length: Callable[[_Item], float], size: int, together: int, rng: Random
) -> Iterator[list[_Item]]:
    """Neighbours are sorted by length, `together` batches at a time, which saves padding and keeps batches mixed."""
    items = iter(items)
    while run := sorted(islice(items, size * together), key=length):
        batches = [run[at : at + size] for at in range(0, len(run), size)]
        yield from rng.sample(batches, len(batches))


def shared_loss(batches: Sequence[Sequence[_Item]], mean_loss: Callable[[Sequence[_Item]], Tensor]) -> Loss:
    """One batch a step, of which each process takes a part."""

    def loss(step: int, group: Group) -> Tensor | None:
        part = batches[step][group.rank :: group.size]
        return mean_loss(part) * (len(part) / len(batches[step])) if part else None

    return loss
