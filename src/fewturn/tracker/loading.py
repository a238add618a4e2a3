"""From names to loaded adapters and bases. The base chooses the method."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from fewturn.errors import FewturnError, unknown
from fewturn.loading.names import Location, resolve
from fewturn.modeling.folder import kind_of
from fewturn.outputs import SIDE_FILE, surviving
from fewturn.processes import own_device
from fewturn.tracker import exported, shipped, storage
from fewturn.tracker.adapter import Adapter, Base

log = logging.getLogger(__name__)

DEFAULT_BASE = "fewturn/base"
GENERATIVE_BASE = "google/flan-t5-small"

Sources = str | Path | Sequence[str | Path]


def load_base(base: str | Path | Base, device: str | None = None, dtype: str | None = None) -> Base:
    """A dialogue-trained base, by built-in name, folder or Hub id, or else a plain T5."""
    if not isinstance(base, str | Path):
        return base
    if exported.is_one(path := Path(surviving(base)).expanduser()):
        return exported.load_base(path, str(base), device, dtype)
    from fewturn.tracker.onepass.base import KIND, DialogueBase

    folder = base_folder(base)
    if kind_of(folder) == KIND:
        return DialogueBase.load(folder, str(base), own_device(device), dtype)
    if str(base).startswith("fewturn/") and not folder.exists():
        raise unknown("built-in base", str(base), shipped.base_names())
    from fewturn.modeling.backbone import Backbone

    return Backbone.load(base, own_device(device), dtype)


def base_folder(base: str | Path) -> Path:
    """Where a dialogue-trained base of that name would be. One on the Hub is pulled."""
    folder = shipped.base_folder(str(base)) or Path(surviving(base)).expanduser()
    if folder.exists() or str(base).startswith("fewturn/"):
        return folder
    from fewturn.hub.pull import file_of_model, pull

    side = file_of_model(str(base), SIDE_FILE)
    return pull(str(base), "model") if side and kind_of(side.parent) == "base" else folder


def load_adapters(
    adapters: Sources,
    *,
    revision: str | None = None,
    base: str | Path | Base | None = None,
    device: str | None = None,
    dtype: str | None = None,
) -> list[Adapter]:
    """What `Tracker.from_pretrained` loads, with each base once. These may share a domain."""
    sources = [adapters] if isinstance(adapters, str | Path) else list(adapters)
    if not sources:
        raise FewturnError("No adapter was given. Name a built-in one, a folder or a Hub id.")
    targets = [resolve(surviving(source), shipped.NAMES, storage.KIND) for source in sources]
    if revision is not None and all(target.kind != "hub" for target in targets):
        raise FewturnError(f"{targets[0].name} is not on the Hub, and has no revision {revision!r}. Leave it out.")
    places = [(_folder(target, revision), target.name) for target in targets]
    exports = {place: exported.load_adapters(*place, device, dtype) for place in places if exported.is_one(place[0])}
    folders = [storage.open_adapter(*place) for place in places if place not in exports]
    by_name = cache(lambda name: load_base(name or base, device, dtype))  # type: ignore[arg-type]
    several = len({str(folder.side.get("base_fingerprint")) for folder in folders}) > 1
    loaded: list[Adapter] = []
    for folder in folders:
        # A base that has moved stands in for the one with its weights, and the others are looked for by name.
        known = [adapter.base for adapter in loaded] + ([by_name(None)] if base else [])
        same = [found for found in known if found.fingerprint == folder.side.get("base_fingerprint")]
        chosen = same[0] if same else known[-1] if base and not several else None
        loaded.append(storage.restore(folder, lambda name, chosen=chosen: chosen or by_name(name)))  # type: ignore[misc]
    restored = iter(loaded)
    loaded = [adapter for place in places for adapter in exports.get(place) or [next(restored)]]
    domains = ", ".join(domain for adapter in loaded for domain in adapter.schema.domains)
    bases = " and ".join(dict.fromkeys(adapter.base.name for adapter in loaded))
    log.info("Loaded %s: %s on %s", ", ".join(target.name for target in targets), domains, bases)
    return loaded


def _folder(target: Location, revision: str | None) -> Path:
    if target.kind == "hub":
        from fewturn.hub.pull import pull

        return pull(target.name, "model", revision)
    return shipped.folder(target.name) if target.kind == "builtin" else Path(target.name)
