"""What a training run is given, whichever method it uses: the checked rows and the settings."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.history import count_history_once
from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.model import Dialogue, domains_in, find_domain, require_labels
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.rows import is_comprehension, iter_dialogues, to_dataset, without_drafts
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.shots import select_domain
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import SchemaSource, read_schema
from fewturn.tracker.adapter import Adapter, Training


@dataclass(frozen=True)
class Job:
    rows: Dataset
    dialogues: list[Dialogue]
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

    def sizes(self) -> list[int]:
        """The real dialogues of each domain."""
        return [count_real(d for d in self.dialogues if d.involves(name)) for name in self.schema.domains]


def count_real(dialogues: Iterable[Dialogue]) -> int:
    """The dialogues that people held, counting those behind synthetic rows."""
    return len({source for dialogue in dialogues for source in dialogue.sources or (dialogue.id,)})


def methods_of(augment: str | Sequence[str] | None) -> list[str]:
    names = [augment] if isinstance(augment, str) else augment or []
    return [method.strip() for name in names for method in name.split("+") if method.strip() != "none"]


def training_rows(data: Dataset | DatasetDict | None, domain: str | None, schema: SchemaSource | None) -> Dataset:
    """The rows to learn from, checked, with the declared schema of their own domains."""
    if data is None:
        return _schema_alone(read_schema(schema, domain), domain)
    dataset = pick_split(data, "learn")
    if is_comprehension(dataset):
        raise FewturnError("These are comprehension rows, which train a reader. Use `fewturn reader train`.")
    dataset = without_drafts(dataset, "training")
    given = read_schema(schema, domain)
    if domain is not None:
        require_labels(iter_dialogues(dataset.take(min(1, len(dataset)))), "training")
        dataset = select_domain(dataset, domain)
    dialogues = list(iter_dialogues(dataset))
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
    return to_dataset(kept, replace(facts, schema=declared))


def training_lineage(data: Dataset | DatasetDict | None, kept: Sequence[Dialogue]) -> Lineage:
    """Of the `kept` dialogues as they were given, so that the values of other domains are masked too."""
    ids = {dialogue.id for dialogue in kept}
    return (
        Lineage() if data is None else Lineage.of(d for d in iter_dialogues(pick_split(data, "learn")) if d.id in ids)
    )


def _schema_alone(given: Schema, domain: str | None) -> Dataset:
    if not given:
        raise FewturnError("With no dialogues, a schema must say what to track. Give dialogues or a schema.")
    return to_dataset([], Metadata(given if domain is None else given.restricted([find_domain(domain, given.domains)])))


def among(slots: Collection[str], schema: Schema) -> frozenset[str]:
    """Those of `slots` that `schema` has, as it spells them."""
    wanted = set(map(str.casefold, slots))
    return frozenset(name for name in schema if name.casefold() in wanted)
