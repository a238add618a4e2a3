"""`values`: the same dialogue with other values, in text and labels alike."""

from functools import cached_property
from random import Random

from fewturn.augmentation.contract import Augmenter
from fewturn.augmentation.template import Template, delexicalise
from fewturn.dialogues.model import Dialogue


class Values(Augmenter):
    """Swaps every value that is said by its turn. Yes, no, dontcare and values never said stay as they are."""

    name = "values"

    @cached_property
    def _templates(self) -> dict[str, tuple[Dialogue, Template]]:
        return {source.id: (source, delexicalise(source, self.schema)) for source in self.dialogues}

    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        fitted, template = self._templates.get(source.id, (None, None))
        if template is None or (fitted is not source and fitted != source):
            template = delexicalise(source, self.schema)
        chosen = template.draw(self.pool, rng)
        if chosen is None or not any(chosen):
            return None
        return self.synthetic(template.realise(chosen), source.domains, [source])
