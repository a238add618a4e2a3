"""Which split a job reads when the data has several."""

from typing import Literal

from datasets import Dataset, DatasetDict, IterableDatasetDict

from fewturn.errors import FewturnError

Purpose = Literal["learn", "test", "any"]
_PREFERRED: dict[Purpose, tuple[str, ...]] = {"learn": ("seed", "train"), "test": ("test",), "any": ()}


def pick_split(data: Dataset | DatasetDict, purpose: Purpose) -> Dataset:
    """`seed` or else `train` to learn from, and never `test`; `test` to be tested on; or the only split there is."""
    if not isinstance(data, DatasetDict | IterableDatasetDict):
        return data
    for name in _PREFERRED[purpose]:
        if name in data:
            return data[name]
    if len(data) > 1:
        raise FewturnError(f"This data set has the splits {', '.join(data)}. Choose one with --split, or `split=`.")
    [(name, only)] = data.items()
    if purpose == "learn":
        refuse_test_split(name)
    return only


def refuse_test_split(name: str | None) -> None:
    if name == "test":
        raise FewturnError("The test split is for final scores, so nothing learns from it. Use another split.")
