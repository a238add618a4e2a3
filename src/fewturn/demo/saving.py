"""The file of training rows that the demo adds to."""

import codecs
import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from datasets import Dataset
from filelock import FileLock

from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.rows import to_dataset
from fewturn.errors import FewturnError
from fewturn.formats.native import JSONLines
from fewturn.formats.read import read_file
from fewturn.loading.cache import cache_folder
from fewturn.outputs import Inputs, check_file, replace_file


class TrainingFile:
    """JSON Lines of dialogues. Earlier rows stay as they are, byte for byte, also if they come from elsewhere."""

    def __init__(self, path: Path, inputs: Inputs = ()) -> None:
        """Refuses a file that cannot take a row now, before anyone has typed one."""
        self.path = path
        check_file(path, inputs)
        if path.suffix.lower() not in JSONLines.suffixes:
            raise FewturnError(f"The demo saves JSON Lines, and {path} is named otherwise. Give --save a .jsonl file.")
        with tempfile.TemporaryDirectory() as scratch:
            self._extend(Path(scratch, path.name), Dialogue("", (), [Turn("", "Hello", {})]))

    def read(self) -> Dataset | None:
        if not self.path.exists() or not self.path.read_bytes().removeprefix(codecs.BOM_UTF8).strip():
            return None
        return read_file(self.path)

    def append(self, dialogue: Dialogue) -> tuple[str, int]:
        """Add `dialogue` under a new id, whole or not at all. Returns the id and the number of rows."""
        lock = cache_folder() / "locks" / hashlib.sha256(bytes(self.path.resolve())).hexdigest()[:16]
        with FileLock(lock), replace_file(self.path) as draft:
            return self._extend(draft, dialogue)

    def _extend(self, draft: Path, dialogue: Dialogue) -> tuple[str, int]:
        name = f"demo-{uuid4().hex[:12]}"
        count = len(self.read() or ())
        JSONLines().write(to_dataset([replace(dialogue, id=name)]), draft)
        earlier = self.path.read_bytes() if count else b""
        draft.write_bytes(earlier + (b"\n" if earlier and not earlier.endswith(b"\n") else b"") + draft.read_bytes())
        try:
            fits = read_file(draft)["id"][count:] == [name]
        except (FewturnError, KeyError):
            fits = False
        if not fits:
            raise FewturnError(
                f"{self.path} does not hold one dialogue a line, so a row cannot be added to it. "
                "Give --save a new file, or rewrite this one with `fewturn convert`."
            )
        return name, count + 1
