"""The adapters inside the package, each in a folder of its name."""

from importlib.resources import files
from pathlib import Path

from fewturn.outputs import SIDE_FILE

HOME = Path(str(files("fewturn.adapters")))
NAMES = tuple(sorted(side.parent.name for side in HOME.glob(f"*/{SIDE_FILE}")))


def folder(name: str) -> Path:
    return HOME / name
