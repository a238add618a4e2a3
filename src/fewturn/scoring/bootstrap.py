"""Uncertainty of joint goal accuracy. Whole dialogues are resampled, because one mistake spoils the turns after it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000


class Difference(NamedTuple):
    """In points of joint goal accuracy, the second tracker's minus the first's."""

    difference: float
    interval: tuple[float, float]
    """95%, by percentiles."""
    p_value: float
    """Two-sided."""


def interval(hits: Sequence[float], turns: Sequence[int]) -> tuple[float, float]:
    """The 95% interval, in percent, from each dialogue's number of right turns and of all turns."""
    return _middle(_resampled(np.array(hits), np.array(turns)))


def paired_bootstrap(first: Sequence[float], second: Sequence[float], turns: Sequence[int]) -> Difference:
    """Compare two trackers by their right turns in each of the same dialogues. A count may be a mean over seeds."""
    gains = np.array([theirs - ours for ours, theirs, _ in zip(first, second, turns, strict=True)]).round(9)
    draws = _resampled(gains, np.array(turns)).round(9)
    tail = (min((draws <= 0).sum(), (draws >= 0).sum()) + 1) / (RESAMPLES + 1)
    # Resampling a few dialogues that agree never crosses zero, although k of them agree by chance this often.
    by_chance = 2.0 ** (1 - int(np.count_nonzero(gains)))
    return Difference(float(100 * gains.sum() / sum(turns)), _middle(draws), float(min(max(2 * tail, by_chance), 1)))


def _resampled(hits: NDArray[np.float64], turns: NDArray[np.int64]) -> NDArray[np.float64]:
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(hits), size=len(hits)) for _ in range(RESAMPLES))
    return np.array([100 * hits[draw].sum() / turns[draw].sum() for draw in draws])


def _middle(draws: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)
