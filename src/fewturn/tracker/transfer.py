"""What a new adapter takes over from the one that it starts from."""

import tempfile
from dataclasses import replace
from pathlib import Path

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue, domain_of, name_of
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.tracker.adapter import Adapter, Base, SourceAdapter
from fewturn.tracker.loading import load_adapters
from fewturn.tracker.tracker import Tracker


def starting_adapter(init: str | Path | Tracker, base: str | Path | Base | None, **hardware: str | None) -> Adapter:
    """The adapter that `init` names, on the base that the training will use."""
    start, *others = init.adapters if isinstance(init, Tracker) else load_adapters(init, base=base, **hardware)
    if others:
        raise FewturnError(f"`init` holds {len(others) + 1} adapters. Start from one of them.")
    if not isinstance(init, Tracker) or not (base or any(hardware.values())):
        return start
    with tempfile.TemporaryDirectory() as scratch:
        init.save_pretrained(folder := Path(scratch, "init"))
        return load_adapters(folder, base=base, revision=None, **hardware)[0]


def with_inherited_slots(start: Adapter, dialogues: list[Dialogue], facts: Metadata) -> tuple[list[Dialogue], Metadata]:
    """The dialogues with the slots that `start` has in their domains, under their own declared schema.

    Letter case tells no slots apart, and a declared spelling wins.
    """
    domains = [*facts.schema.domains, *(domain for dialogue in dialogues for domain in dialogue.domains)]
    spelled = {name.casefold(): name for name in (*facts.schema.domains, *facts.schema)}

    def respell(name: str) -> str:
        domain = domain_of(name)
        return spelled.get(name.casefold(), f"{spelled.get(domain.casefold(), domain)}-{name_of(name)}")

    schema = Schema({respell(name): slot for name, slot in start.schema.restricted(domains).items()}) | facts.schema
    return respelled(dialogues, schema), replace(facts, schema=schema)


def origins(start: Adapter) -> list[SourceAdapter]:
    """The adapters behind one that starts from `start`, earliest first."""
    facts = start.training.model_dump(include={"dialogues", "license", "credit"})
    return [*start.training.origins, SourceAdapter(domains=list(start.schema.domains), **facts)]
