"""The augmenter, and finding the pack that a user names."""

import logging
from pathlib import Path
from random import Random
from typing import Any

from datasets import Dataset

from fewturn.augmentation.contract import Augmenter, for_domain
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.loading.names import resolve
from fewturn.outputs import Inputs, replace_file

from .extraction import extract_pack
from .importer import import_folder, is_folder
from .pack import Pack, read_pack, write_pack
from .skeletons import Grammar

log = logging.getLogger(__name__)

SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "packs").glob("*.yaml"))}
_ATTEMPTS = 5


def pack_path(pack: str | Path) -> Path:
    target = resolve(pack, SHIPPED, "pack")
    if target.kind == "hub":
        raise FewturnError(f"There is no pack {pack}. Give a YAML file, a folder, or one of {', '.join(SHIPPED)}.")
    return SHIPPED[target.name] if target.kind == "builtin" else Path(target.name)


def load_pack(pack: str | Path, *, report: bool = True) -> Pack:
    """A shipped pack by name, a YAML file, or a four-file folder, whose mistakes are logged if `report` is set."""
    path = pack_path(pack)
    if not path.is_dir():
        return read_pack(path)
    imported, mistakes = import_folder(path)
    if mistakes and report:
        log.warning("%s", "\n  ".join([f"{path} has mistakes, which the import leaves out:", *mistakes]))
    return imported


class Velocidapter(Augmenter):
    """Assembles dialogues from `pack`. Without one, it extracts a pack from the data, for each domain."""

    name = "velocidapter"

    def __init__(self, dataset: Dataset, *, pack: str | Path | None = None, **settings: Any) -> None:
        super().__init__(dataset, **settings)
        own = self.by_domain()
        self.packs: dict[str, Pack] = {}
        if pack is None:
            for domain, dialogues in own.items():
                if extracted := extract_pack(dialogues, domain, self.pool, partly_labelled=self.comprehension):
                    self.packs[domain] = extracted
        else:
            loaded = load_pack(pack)
            self.packs[_domain_of(loaded, list(own), pack)] = loaded
            self.recipe = {"options": {"pack": Path(pack).resolve().name}, "pack_digest": loaded.digest()}
        self.grammars = {}
        for domain, content in self.packs.items():
            place, credit = (str(pack), f"pack:{Path(pack).resolve().stem}") if pack else (f"The {domain} pack", "")
            grammar = Grammar(content, domain, self.schema.restricted([domain]), place, credit)
            self.grammars[domain.casefold()] = grammar
            self.schema |= grammar.realizer.sampler.schema
            if pack is not None:
                self.declares = grammar.declared

    @classmethod
    def domains(cls, found: list[str], **options: Any) -> list[str]:
        if "pack" not in options:
            return found
        domain = _domain_of(load_pack(options["pack"], report=False), list(filter(None, found)), options["pack"])
        if len(found) > 1:
            log.info("The pack is for %s, so the other domains are left out.", domain)
        return [domain]

    @staticmethod
    def is_pack(name: str) -> bool:
        """Whether `name` is a shipped pack or a folder of the original program's, and so no data."""
        return name.removeprefix("fewturn/") in SHIPPED or is_folder(Path(name))

    @staticmethod
    def copy_pack(pack: str | Path, path: str | Path) -> None:
        """Write a shipped pack, or an imported folder, as a YAML file."""
        source = pack_path(pack)
        if source.is_dir():
            imported = load_pack(source)
            Grammar(imported, imported.domain, Schema(), str(pack))
            write_pack(imported, path, [source])
        else:
            with replace_file(path, [source]) as draft:
                draft.write_bytes(source.read_bytes())

    def save_pack(self, path: str | Path, inputs: Inputs = ()) -> None:
        """Write the pack in use as a YAML file, for editing."""
        if not self.packs:
            raise FewturnError("No dialogue has a state with a slot, so there is no pack to extract. Label some turns.")
        if len(self.packs) > 1:
            raise FewturnError(f"A pack holds one domain. Choose one of {', '.join(self.packs)} with --domain.")
        write_pack(next(iter(self.packs.values())), path, inputs)

    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        grammar = for_domain(self.grammars, source, rng)
        if grammar is None:
            return None
        for _ in range(_ATTEMPTS):
            options = grammar.sample(rng)
            filled = options and grammar.realizer.fill([option.chunk for option in options], rng)
            if options and filled and filled.turns[-1].state:
                donors = [grammar.donors[drawn] for drawn in filled.drawn if drawn in grammar.donors]
                made = self.synthetic(filled.turns, (grammar.domain,), [*(o.origin for o in options), *donors])
                made.spans = filled.spans
                return made
        return None


def _domain_of(pack: Pack, found: list[str], name: str | Path) -> str:
    """The pack's domain as the data spells it."""
    for domain in found or [pack.domain]:
        if domain.casefold() == pack.domain.casefold():
            return domain
    raise FewturnError(
        f"The pack {name} is for {pack.domain}, but the data is about {', '.join(found)}. "
        "Choose another pack, or change its `domain`."
    )
