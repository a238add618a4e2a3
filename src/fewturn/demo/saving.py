"""The demo's two files: the checked dialogues, and beside them the unfinished ones."""

import codecs
import hashlib
import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Literal
from uuid import uuid4

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from fewturn.demo.drafts import Draft
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.rows import is_comprehension, iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.native import JSONLines, json_line
from fewturn.formats.read import iter_file, read_file
from fewturn.formats.records import to_record
from fewturn.loading.cache import cache_folder
from fewturn.outputs import Inputs, check_file, replace_file


def _lock(path: Path) -> FileLock:
    return FileLock(cache_folder() / "locks" / hashlib.sha256(bytes(path.resolve())).hexdigest()[:16])


class TrainingFile:
    """JSON Lines of dialogues. The other rows stay as they are, byte for byte, also if they come from elsewhere."""

    def __init__(self, path: Path, inputs: Inputs = ()) -> None:
        """Refuses a file that cannot take a row now, before anyone has typed one."""
        self.path = path = path.expanduser()
        self._cached: tuple[bytes, list[Dialogue]] = b"", []
        check_file(path, inputs)
        if path.suffix.lower() not in JSONLines.suffixes:
            raise FewturnError(f"The demo saves JSON Lines, and {path} is named otherwise. Give --save a .jsonl file.")
        with tempfile.TemporaryDirectory() as scratch:
            self._write(Path(scratch, path.name), Dialogue("probe", (), [Turn("", "Zoë", {})]), replacing=False)

    def read(self) -> list[Dialogue]:
        return self._read()[1]

    def save(self, dialogue: Dialogue, *, replacing: bool = False) -> str:
        """Add `dialogue`, or with `replacing` put it in place of the row with its id. Returns the id that it got."""
        with _lock(self.path), replace_file(self.path) as scratch:
            return self._write(scratch, dialogue, replacing=replacing)

    def _read(self) -> tuple[bytes, list[Dialogue]]:
        content = self.path.read_bytes() if self.path.exists() else b""
        if not content.removeprefix(codecs.BOM_UTF8).strip():
            return b"", []
        if content != self._cached[0]:
            if is_comprehension(rows := read_file(self.path)):
                raise FewturnError(f"{self.path} holds comprehension rows, not dialogues. Give --save another file.")
            self._cached = content, list(iter_dialogues(rows))
        return self._cached

    def _write(self, scratch: Path, dialogue: Dialogue, *, replacing: bool) -> str:
        content, rows = self._read()
        lines, ids = content.splitlines(keepends=True), [row.id for row in rows]
        place = ids.index(dialogue.id) if replacing and dialogue.id in ids else len(rows)
        if place == len(rows) and dialogue.id in ids:
            dialogue = replace(dialogue, id=f"{dialogue.id}-{uuid4().hex[:6]}")
        try:
            if place < len(rows):
                number = [n for n, line in enumerate(lines) if line.removeprefix(codecs.BOM_UTF8).strip()][place]
                lines[number] = f"{json_line(json.loads(lines[number]) | to_record(dialogue))}\n".encode()
            else:
                opening = "\n" if content and not content.endswith(b"\n") else ""
                lines.append(f"{opening}{json_line(to_record(dialogue))}\n".encode())
            scratch.write_bytes(b"".join(lines))
            fits = list(iter_file(scratch)) == [*rows[:place], dialogue, *rows[place + 1 :]]
        except (ValueError, TypeError):
            fits = False
        if not fits:
            raise FewturnError(
                f"{self.path} does not hold one dialogue a line in UTF-8, so a row cannot be saved in it. "
                "Give --save a new file, or rewrite this one with `fewturn convert`."
            )
        return dialogue.id


class _Stored(BaseModel):
    format: Literal[1] = 1
    drafts: dict[str, Draft] = {}


class UnfinishedFile:
    """The drafts that the user has worked on and not accepted, the latest last. With none there is no file."""

    def __init__(self, beside: Path) -> None:
        self.path = beside.with_name(f"{beside.name}.unfinished")
        check_file(self.path)
        self.read()

    def read(self) -> dict[str, Draft]:
        try:
            return _Stored.model_validate_json(self.path.read_bytes()).drafts
        except FileNotFoundError:
            return {}
        except ValidationError:
            raise FewturnError(
                f"{self.path} is damaged, or from a newer fewturn. Move it away to go on without its unfinished work."
            ) from None

    def put(self, name: str, draft: Draft | None) -> None:
        """None removes it."""
        with _lock(self.path):
            drafts = {key: other for key, other in self.read().items() if key != name}
            if not (drafts := drafts | ({name: draft} if draft else {})):
                self.path.unlink(missing_ok=True)
                return
            with replace_file(self.path) as scratch:
                scratch.write_text(_Stored(drafts=drafts).model_dump_json(), encoding="utf-8")
                scratch.chmod(0o600)
