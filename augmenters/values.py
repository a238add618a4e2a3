"""`values`: the same dialogue with other values, in text and labels alike."""

from functools import cached_property
from random import Random

from fewturn.augmentation import ValueSwapper
from fewturn.augmentation.contract import Augmenter
from fewturn.dialogues.model import Dialogue


class Values(Augmenter):
    """Swaps each value whose every mention it can account for, and leaves the others alone."""

    name = "values"

    @cached_property
    def _swapper(self) -> ValueSwapper:
        return ValueSwapper(self.dialogues, sampler=self.pool)

    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        if not (filled := self._swapper.template(source).fill(rng)):
            return None
        turns, donors = filled
        made = self.synthetic(turns, source.domains, [source, *donors])
        made.context_turns = source.context_turns
        return made
