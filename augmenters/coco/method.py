"""The augmenter."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from datasets import Dataset

from fewturn.augmentation.contract import Augmenter, Draw
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import Row
from fewturn.dialogues.schema import Schema

from .combinations import combination
from .models import Models
from .rewriting import Rewriter, Rewritten
from .sites import Site, sites_of

log = logging.getLogger(__name__)


class CoCo(Augmenter):
    """The rewritten turn ends its dialogue, because later turns would contradict it.

    Args:
        combinations: Which slots may be added to a turn: `frequent`, `neutral` or `rare` partners of its own.
        values: `in-domain`, `unseen`, or `mixed` for half of each.
        models: A folder that `fewturn coco train` wrote. By default that of FEWTURN_COCO, or else the shipped one.
    """

    name = "coco"
    costly = True

    def __init__(
        self,
        dataset: Dataset,
        *,
        seed: int = 0,
        schema: Schema | None = None,
        copies: int = 1,
        combinations: str = "neutral",
        values: str = "mixed",
        models: str | Path | None = None,
    ) -> None:
        super().__init__(dataset, seed=seed, schema=schema, copies=copies)
        self.combinations = combination(combinations)
        self.rewriter = Rewriter(self.schema, self.dialogues, values, "train", Models(models))
        seen = self.rewriter.models.record.domains
        self.recipe = {
            "coco_combinations": self.combinations,
            "coco_values": values,
            "coco_models": self.rewriter.models.version,
            "coco_domains": seen,
        }
        if known := [domain for domain in self.schema.domains if domain.casefold() in map(str.casefold, seen)]:
            log.info("CoCo's models have seen other dialogues about %s. Say so beside a few-shot figure.", known[0])

    @staticmethod
    def rewriter_for_tests(schema: Schema, dialogues: Sequence[Dialogue], values: str, **models: Any) -> Rewriter:
        """The stress test's, with values that no training row has. `models` are the arguments of `Models`."""
        return Rewriter(schema, dialogues, values, "test", Models(**models))

    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        return next(self.generate_all([(source, rng)]))

    def generate_all(self, draws: Iterable[Draw]) -> Iterator[Dialogue | None]:
        draws = list(draws)
        sources = {id(source): source for source, _ in draws}
        sites = {key: sites_of(source, self.schema) for key, source in sources.items()}
        jobs = [(rng.choice(own), f"{rng.random()}") for source, rng in draws if (own := sites[id(source)])]
        made = zip(jobs, self.rewriter.rewrite(jobs, self.combinations), strict=True)
        for source, _ in draws:
            (site, _), new = next(made) if sites[id(source)] else ((None, ""), None)
            yield self._ended(site, new) if site and new else None

    def _ended(self, site: Site, new: Rewritten) -> Dialogue:
        source = site.dialogue
        old = site.turn.state or {}
        changed = ((slot, values[0]) for slot, values in (new.turn.state or {}).items() if values != old.get(slot))
        donors = filter(None, (self.pool.donor(*value) for value in changed))
        made = self.synthetic([*source.turns[: site.index], new.turn], source.domains, [source, *donors])
        made.method_path, made.context_turns = new.path, site.index
        return made

    def rows(self, made: Dialogue) -> list[Row]:
        """Of comprehension rows, only those that ask about the new turn."""
        *_, changed = made.changes()
        return [row for row in super().rows(made) if not self.comprehension or row["slot"] in changed]
