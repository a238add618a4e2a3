"""The augmenter that makes up short dialogues for what a handful of real ones leaves out.

They cover every slot of the schema, dontcare, changes of mind, offers, references to earlier turns, and talk about
other things that must leave the state alone.
"""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from datasets import Dataset

from fewturn.augmentation.contract import Augmenter
from fewturn.dialogues.model import Dialogue
from fewturn.errors import FewturnError
from fewturn.tracker.generative.conventions import LabelConventions
from fewturn.tracker.generative.drill_writer import DrillWriter
from fewturn.tracker.generative.topics import Topics


class Drills(Augmenter):
    """Fitted on one domain. Training gives `topics` and `conventions`, since it knows the other domains too."""

    name = "drills"

    def __init__(
        self,
        dataset: Dataset,
        *,
        similar: Mapping[str, Sequence[str]] | None = None,
        topics: Topics | None = None,
        conventions: LabelConventions | None = None,
        **options: Any,
    ) -> None:
        super().__init__(dataset, **options)
        if topics is None and len(self.schema.domains) != 1:
            raise FewturnError("Drills are fitted on one domain. Select one, or use `augment`.")
        topics = topics or Topics(self.schema.domains[0], self.schema, self.dialogues)
        conventions = conventions or LabelConventions.of(self.dialogues, self.schema)
        schema, self._domain = self.schema.restricted([topics.domain]), topics.domain
        self._writer = DrillWriter(schema, similar or {}, self.dialogues, topics, conventions)

    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        """It may borrow words and values from any fitted dialogue, so `source` plays no part."""
        return self.synthetic(self._writer.turns(rng), (self._domain,), self.dialogues) if self._writer.slots else None
