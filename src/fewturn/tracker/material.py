"""What a training run learns from: the user's rows, their augmentations, and drills."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.augmentation.run import augment
from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.model import Dialogue, domains_in, require_labels
from fewturn.dialogues.rows import is_comprehension, iter_dialogues
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.shots import select_domain
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import read_schema
from fewturn.tracker.drills import Drills
from fewturn.tracker.examples import Example, draw, examples_of
from fewturn.tracker.queries import check_lengths

log = logging.getLogger(__name__)

_AUGMENTED = 300
_DRILLS = 800


def methods_of(augment: str | Sequence[str] | None) -> list[str]:
    names = [augment] if isinstance(augment, str) else augment or []
    return [method.strip() for name in names for method in name.split(",") if method.strip() != "none"]


def training_rows(
    data: Dataset | DatasetDict, domain: str | None, schema: str | Path | Mapping[str, Any] | Schema | None
) -> Dataset:
    """The rows to learn from, checked, with the declared schema of their own domains."""
    dataset = pick_split(data, "learn")
    if is_comprehension(dataset):
        raise FewturnError("These are comprehension rows, which train a reader. Use `fewturn reader train`.")
    given = read_schema(schema)
    if domain is not None:
        require_labels(iter_dialogues(dataset.take(min(1, len(dataset)))), "training")
        dataset = select_domain(dataset, domain)
    dialogues = list(iter_dialogues(dataset))
    require_labels(dialogues, "training")
    check_lengths(dialogues)
    domains = domains_in(turn for dialogue in dialogues for turn in dialogue.turns)
    if not domains:
        raise FewturnError("No state holds a value, so there is nothing to learn. Label the slots that each turn sets.")
    if given and not given.restricted(domains):
        raise FewturnError(
            f"The schema describes {', '.join(given.domains)}, but the dialogues are about {', '.join(domains)}. "
            "Use the same domain name in both."
        )
    facts = about(dataset)
    return with_about(dataset, replace(facts, schema=(facts.schema | given).restricted(domains)))


def lessons(
    dataset: Dataset, schema: Schema, methods: Sequence[str], window: int, count: int, rng: Random
) -> list[Example]:
    """`count` examples in the order of training."""

    def drawn(dialogues: Iterable[Dialogue], count: int) -> list[Example]:
        return draw(
            [example for dialogue in dialogues for example in examples_of(dialogue, schema, window)], count, rng
        )

    shots = list(iter_dialogues(dataset))
    if not methods or not count:
        return drawn(shots, count)
    share = max(min(_AUGMENTED * len(schema.domains), count), len(shots)) // len(methods) + 1
    made = [new for method in methods for new in iter_dialogues(augment(dataset, method, share, rng.randrange(2**32)))]
    drills = []
    for domain in schema.domains:
        own = [dialogue.restricted([domain]) for dialogue in shots if dialogue.involves(domain)]
        maker = Drills(domain, schema.restricted([domain]), own, rng)
        drills += [maker.dialogue(number) for number in range(min(_DRILLS, count) if maker.slots else 0)]
    examples = drawn(drills, count // 2) if drills else []
    examples += drawn(shots + made, count - len(examples))
    rng.shuffle(examples)
    return examples
