"""`values`: the same dialogue with other values, in text and labels alike."""

from functools import cached_property
from random import Random

from fewturn.augmentation.contract import Augmenter, Origin
from fewturn.augmentation.template import Template, delexicalise
from fewturn.dialogues.model import Dialogue


class Values(Augmenter):
    """Swaps every value that is said by its turn. Yes, no, dontcare and values never said stay as they are."""

    name = "values"

    @cached_property
    def _fitted(self) -> dict[str, tuple[Dialogue, Template, Origin]]:
        return {source.id: self._prepare(source) for source in self.dialogues}

    def _prepare(self, source: Dialogue) -> tuple[Dialogue, Template, Origin]:
        return source, delexicalise(source, self.schema), Origin.of(source)

    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        fitted = self._fitted.get(source.id)
        _, template, origin = (
            fitted if fitted and (fitted[0] is source or fitted[0] == source) else self._prepare(source)
        )
        chosen = template.draw(self.pool, rng)
        if chosen is None or not any(chosen):
            return None
        made = self.synthetic(template.realise(chosen), source.domains, [origin])
        made.context_turns = source.context_turns
        return made
