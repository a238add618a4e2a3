"""The configurations that a data set's card declares under `configs:`, resolved by `datasets`."""

from pathlib import Path, PurePosixPath

import yaml
from datasets.data_files import DataFilesDict, get_data_patterns, sanitize_patterns
from datasets.utils.metadata import MetadataConfigs
from huggingface_hub import DatasetCard

from fewturn.errors import FewturnError, unknown
from fewturn.outputs import CARD_FILE


def configured_files(folder: Path, name: str, config: str | None) -> tuple[str, dict[str, list[Path]]] | None:
    """The chosen configuration and its files by split, or None if `folder` has no card that declares any."""
    if not (card := folder / CARD_FILE).is_file():
        return None
    text = card.read_text(encoding="utf-8-sig", errors="replace")
    if "configs:" not in text:
        return None
    try:
        configs = MetadataConfigs.from_dataset_card_data(DatasetCard(text, ignore_metadata_errors=True).data)
        if not configs:
            return None
        chosen = config or configs.get_default_config_name()
        if chosen is None:
            raise FewturnError(f"{name} has the configurations {', '.join(configs)}. Choose one with --config.")
        if chosen not in configs:
            raise unknown(f"{name} configuration", chosen, configs)
        base = (folder / _inside(configs[chosen].get("data_dir") or ".")).absolute().as_posix()
        declared = configs[chosen].get("data_files")
        patterns = get_data_patterns(base) if declared is None else sanitize_patterns(declared)
        files = DataFilesDict.from_patterns({split: list(map(_inside, own)) for split, own in patterns.items()}, base)
    except FewturnError:
        raise
    except (ValueError, TypeError, OSError, yaml.YAMLError) as error:
        raise FewturnError(
            f"{name}: cannot follow `configs` in {CARD_FILE} ({' '.join(str(error).split())})."
        ) from None
    return chosen, {str(split): list(map(Path, paths)) for split, paths in files.items()}


def _inside(pattern: str) -> str:
    """`datasets` would follow an address or a path to anywhere, and the card may be a stranger's."""
    path = PurePosixPath(pattern.replace("\\", "/"))
    if ":" in pattern or pattern.startswith("~") or path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{pattern} lies outside the data set")
    return pattern
