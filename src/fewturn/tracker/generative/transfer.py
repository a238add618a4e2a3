"""What a new adapter takes over from the one that it starts from."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from datasets import Dataset

from fewturn.dialogues.about import about
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.modeling.backbone import Backbone
from fewturn.tracker import storage
from fewturn.tracker.generative.adapter import Adapter, Origin
from fewturn.tracker.generative.layout import PromptOptions
from fewturn.tracker.generative.model import PromptModel
from fewturn.tracker.tracker import Tracker, load_adapters, load_base

log = logging.getLogger(__name__)


def starting_adapter(init: str | Path | Tracker, base: str | Path | Backbone | None, **hardware: str | None) -> Adapter:
    """The adapter that `init` names, on the T5 that the training will use."""
    start, *others = init.adapters if isinstance(init, Tracker) else load_adapters(init, base=base, **hardware)
    if others:
        raise FewturnError(f"`init` holds {len(others) + 1} adapters. Start from one of them.")
    if not isinstance(init, Tracker) or not (base or any(hardware.values())):
        return start
    own, backbone = init.backbone, load_base(base or init.backbone.name, **hardware)
    if own.fingerprint != backbone.fingerprint:
        raise storage.wrong_base("The tracker to start from", own.name, own.fingerprint, backbone)
    return replace(start, model=PromptModel(backbone, start.model.layout, start.model.bank))


def inherited_options(start: Adapter, given: PromptOptions) -> PromptOptions:
    """The parts of the query stay, unless they are `given`. Cues and threshold suit the amount of data, so do not."""
    earlier = start.model.layout.options.model_dump(exclude={"threshold", "cues"})
    return PromptOptions.of(earlier | given.model_dump(exclude_unset=True))


def with_inherited_slots(start: Adapter, rows: Dataset) -> Dataset:
    """`rows` with the slots that `start` has in their domains, under their own declared schema.

    Letter case tells no slots apart, and a declared spelling wins.
    """
    facts, dialogues = about(rows), list(iter_dialogues(rows))
    domains = [*facts.schema.domains, *(domain for dialogue in dialogues for domain in dialogue.domains)]
    spelled = {name.casefold(): name for name in (*facts.schema.domains, *facts.schema)}

    def respell(name: str) -> str:
        domain = domain_of(name)
        return spelled.get(name.casefold(), f"{spelled.get(domain.casefold(), domain)}-{name_of(name)}")

    schema = Schema({respell(name): slot for name, slot in start.schema.restricted(domains).items()}) | facts.schema
    return to_dataset(respelled(dialogues, schema), replace(facts, schema=schema))


def among(slots: Collection[str], schema: Schema) -> frozenset[str]:
    """Those of `slots` that `schema` has, as it spells them."""
    wanted = set(map(str.casefold, slots))
    return frozenset(name for name in schema if name.casefold() in wanted)


def take_over(start: Adapter, model: PromptModel, domains: Collection[str]) -> None:
    """Put into the model's bank each of `start`'s rows that stands for the same thing."""
    trained = dict(zip(map(str.casefold, start.model.layout.rows), start.model.bank, strict=True))
    shared = {
        place: trained[key] for place, name in enumerate(model.layout.rows) if (key := name.casefold()) in trained
    }
    for place, row in shared.items():
        model.bank[place] = row
    log.info(
        "%d of %d vectors start from the adapter for %s. The new one tracks %s.",
        len(shared),
        len(model.bank),
        ", ".join(start.schema.domains),
        ", ".join(domains),
    )


def origins(start: Adapter) -> list[Origin]:
    """The adapters behind one that starts from `start`, earliest first."""
    facts = start.training.model_dump(include={"dialogues", "license", "credit"})
    return [*start.training.origins, Origin(domains=list(start.schema.domains), **facts)]
