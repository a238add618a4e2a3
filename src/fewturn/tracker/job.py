"""What a training run is given, whichever method it uses: the checked rows and the settings."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.history import count_history_once
from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.model import Dialogue, domains_in, find_domain, require_labels
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.rows import is_comprehension, iter_dialogues, to_dataset, without_drafts
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import SchemaSource, read_schema
from fewturn.tracker.adapter import Adapter, Training


class Shots(NamedTuple):
    dialogues: list[Dialogue]
    metadata: Metadata
    """With the declared schema of their own domains."""
    lineage: Lineage
    """Of the dialogues as they were given, so that the values of other domains are masked too."""

    def rows(self) -> Dataset:
        return to_dataset(self.dialogues, self.metadata)


@dataclass(frozen=True)
class Job:
    dialogues: list[Dialogue]
    metadata: Metadata
    schema: Schema
    """Complete: what was declared, and what the dialogues show."""
    typed: frozenset[str]
    start: Adapter | None
    """The adapter to start from."""
    methods: list[str]
    """The augmenters. With none, nothing is added to the dialogues."""
    copies: int | None
    drills: bool
    steps: int | None
    batch_size: int | None
    learning_rate: float
    dtype: str | None
    resume: bool
    record: Training
    """So far as it is known before training."""

    def rows(self, domain: str) -> Dataset:
        """One domain's dialogues, as an augmenter takes them."""
        own = (dialogue.restricted([domain]) for dialogue in self.dialogues if dialogue.involves(domain))
        return to_dataset(own, replace(self.metadata, schema=self.metadata.schema.restricted([domain])))

    def sizes(self) -> list[int]:
        """The real dialogues of each domain."""
        return [count_real(d for d in self.dialogues if d.involves(name)) for name in self.schema.domains]


def count_real(dialogues: Iterable[Dialogue]) -> int:
    """The dialogues that people held, counting those behind synthetic rows."""
    return len({source for dialogue in dialogues for source in dialogue.sources or (dialogue.id,)})


def methods_of(augment: str | Sequence[str] | None) -> list[str]:
    names = [augment] if isinstance(augment, str) else augment or []
    return [method.strip() for name in names for method in name.split("+") if method.strip() != "none"]


def read_shots(data: Dataset | DatasetDict | None, domain: str | None, schema: SchemaSource | None) -> Shots:
    """The dialogues to learn from, checked."""
    if data is None:
        return _schema_alone(read_schema(schema, domain), domain)
    dataset = pick_split(data, "learn")
    if is_comprehension(dataset):
        raise FewturnError("These are comprehension rows, which train a reader. Use `fewturn reader train`.")
    dataset = without_drafts(dataset, "training")
    given = read_schema(schema, domain)
    dialogues = whole = list(iter_dialogues(dataset))
    if domain is not None:
        require_labels(whole[:1], "training")
        domain = find_domain(domain, {name for dialogue in whole for name in dialogue.domains})
        whole = [dialogue for dialogue in whole if dialogue.involves(domain)]
        dialogues = [dialogue.restricted([domain]) for dialogue in whole]
    require_labels(dialogues, "training")
    check_lengths(dialogues)
    labelled = domains_in(turn for dialogue in dialogues for turn in dialogue.turns)
    domains = [name for name in labelled if any(dialogue.involves(name) for dialogue in dialogues)]
    if labelled and not domains:
        raise FewturnError(
            f'The states hold slots of {labelled[0]}, but no "domains" lists it. Add it, or remove "domains".'
        )
    if not domains:
        raise FewturnError("No state holds a value, so there is nothing to learn. Label the slots that each turn sets.")
    if given and not given.restricted(domains):
        raise FewturnError(
            f"The schema describes {', '.join(given.domains)}, but the dialogues are about {', '.join(domains)}. "
            "Use the same domain name in both."
        )
    facts = about(dataset)
    declared = (facts.schema | given).restricted(domains)
    kept = count_history_once(respelled([dialogue.restricted(domains) for dialogue in dialogues], declared))
    ids = {dialogue.id for dialogue in kept}
    return Shots(kept, replace(facts, schema=declared), Lineage.of(d for d in whole if d.id in ids))


def _schema_alone(given: Schema, domain: str | None) -> Shots:
    if not given:
        raise FewturnError("With no dialogues, a schema must say what to track. Give dialogues or a schema.")
    own = given if domain is None else given.restricted([find_domain(domain, given.domains)])
    return Shots([], Metadata(own), Lineage())


def among(slots: Collection[str], schema: Schema) -> frozenset[str]:
    """Those of `slots` that `schema` has, as it spells them."""
    wanted = set(map(str.casefold, slots))
    return frozenset(name for name in schema if name.casefold() in wanted)
