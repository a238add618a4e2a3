"""The exact digests of a saved model's training dialogues. They stay in this machine's cache, out of its folder."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from fewturn.dialogues.digests import Lineage
from fewturn.errors import FewturnError
from fewturn.loading.names import cache_folder
from fewturn.outputs import SIDE_FILE, replace_file


def remember(folder: str | Path, lineage: Lineage) -> None:
    """Call it once `folder` is written. Without the note, `evaluate` only refuses more."""
    if not lineage.wordings:
        return
    with suppress(OSError, FewturnError), replace_file(_note(folder)) as draft:
        draft.touch(0o600)
        draft.write_text(json.dumps([_version(folder), sorted(lineage.wordings), sorted(lineage.worded)]))


def recall(folder: str | Path) -> Lineage:
    """What was remembered of the model that is in `folder` now."""
    with suppress(OSError, ValueError, TypeError):
        version, wordings, worded = json.loads(_note(folder).read_bytes())
        if version == _version(folder):
            return Lineage(wordings=frozenset(wordings), worded=frozenset(worded))
    return Lineage()


def _note(folder: str | Path) -> Path:
    return (
        cache_folder() / "wordings" / f"{hashlib.sha256(bytes(Path(folder).expanduser().resolve())).hexdigest()}.json"
    )


def _version(folder: str | Path) -> str:
    return hashlib.sha256((Path(folder).expanduser() / SIDE_FILE).read_bytes()).hexdigest()
