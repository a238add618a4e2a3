"""The adapters and bases inside the package, each in a folder of its name."""

from importlib.resources import files
from pathlib import Path

from fewturn.outputs import SIDE_FILE

HOME = Path(str(files("fewturn.adapters")))
NAMES = tuple(sorted(side.parent.name for side in HOME.glob(f"*/{SIDE_FILE}")))
BASES = Path(str(files("fewturn.bases")))


def folder(name: str) -> Path:
    return HOME / name


def base_names() -> list[str]:
    return sorted(f"fewturn/{side.parent.name}" for side in BASES.glob(f"*/{SIDE_FILE}"))


def base_folder(name: str) -> Path | None:
    return BASES / name.removeprefix("fewturn/") if name in base_names() else None
