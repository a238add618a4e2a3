"""Writing files and folders whole or not at all, and never over an input or someone else's folder."""

import ctypes
import errno
import json
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from fewturn.edits import line_marks, merged
from fewturn.errors import FewturnError

log = logging.getLogger(__name__)

SIDE_FILE = "fewturn.json"
"""Every folder that fewturn writes holds this JSON object, with the folder's `kind` and its `files`."""
CARD_FILE = "README.md"
CARD_MARKS = "card_lines"
"""The side file's record of the card as it was written, by which a user's edits are told."""

_WORKING_DIRECTORY, _EXCHANGE = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS

Inputs = Iterable[str | Path | None]


def check_file(path: str | Path, inputs: Inputs = ()) -> None:
    """Refuse an output file that is an input or read-only. Call it before long work; `replace_file` does again."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise FewturnError(f"{path} is a folder. Give the name of a file to write.")
    _check_place(path.resolve().parent)
    if not path.exists():
        return
    if not path.is_file():
        raise FewturnError(f"{path} is not a regular file. Give the name of a file to write.")
    for source in _existing(inputs):
        if path.samefile(source) or (source.is_dir() and _belongs_to(path, source)):
            raise FewturnError(f"{path} is an input of this command. Write to another file.")
    _check_writable(path)


@contextmanager
def replace_file(path: str | Path, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield a scratch path with the same name, which takes the place of `path` if the block ends well."""
    check_file(path, inputs)
    path = Path(path).expanduser().resolve()
    with _scratch_beside(path) as scratch:
        draft = scratch / path.name
        yield draft
        if path.exists():
            _copy_access(path, draft)
        draft.replace(path)


def check_folder(path: str | Path, kind: str, inputs: Inputs = ()) -> None:
    """Refuse an output folder unless it is new, empty, or a `kind` that fewturn wrote."""
    path = Path(path).expanduser()
    if path.exists() and not path.is_dir():
        raise FewturnError(f"{path} is a file. Give the name of a new folder.")
    _check_place(path.resolve().parent)
    if not path.exists():
        return
    if Path.cwd().is_relative_to(path.resolve()):
        raise FewturnError(f"{path} holds the current directory. Give the name of a new folder.")
    written_kind, files = _manifest(path)
    if written_kind != kind and any(path.iterdir()):
        raise FewturnError(f"{path} exists and is no {kind} folder that fewturn wrote. Give the name of a new folder.")
    for source in _existing(inputs):
        if source.samefile(path) or source.resolve() in {(path / name).resolve() for name in files}:
            raise FewturnError(f"{source} is an input of this command. Write to another folder.")
    for place in (path, *(path / name for name in sorted(files))):
        _check_writable(place)


@contextmanager
def replace_folder(path: str | Path, kind: str, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` if the block ends well.

    The block may write its own `SIDE_FILE`; `kind` and `files` are added to it. What the user put into the earlier
    folder is kept, as are their edits to the card and who may read it.
    """
    path = Path(path).expanduser()
    if _was_set_aside(path):
        _aside(path).rename(path.resolve())
    check_folder(path, kind, inputs)
    path = path.resolve()
    with _scratch_beside(path) as scratch:
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        side = draft / SIDE_FILE
        content = json.loads(side.read_bytes()) if side.exists() else {}
        content |= {"kind": kind, "files": sorted({*_files(draft), SIDE_FILE})}
        if (draft / CARD_FILE).exists():
            content[CARD_MARKS] = " ".join(line_marks((draft / CARD_FILE).read_bytes()))
        side.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        _set_access(path, draft)
        try:
            draft.rename(path)
        except OSError:  # a folder with content is there, perhaps only since the block began
            if not path.exists():
                raise
            check_folder(path, kind)
            _keep_users_files(path, draft)
            _keep_card_edits(path, draft)
            if not _exchange(draft, path):
                _replace_in_two_steps(draft, path)


def surviving(path: str | Path) -> str | Path:
    """`path`, or else its earlier content if a save was killed between the steps of `_replace_in_two_steps`."""
    place = Path(path).expanduser()
    return _aside(place) if _was_set_aside(place) else path


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, and say whether the system could. Windows and NFS cannot."""
    if sys.platform not in ("linux", "darwin"):
        return False
    library, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if hasattr(library, "renameat2"):
        return bool(library.renameat2(_WORKING_DIRECTORY, first, _WORKING_DIRECTORY, second, _EXCHANGE) == 0)
    return hasattr(library, "renamex_np") and library.renamex_np(first, second, _EXCHANGE) == 0


def _replace_in_two_steps(draft: Path, path: Path) -> None:
    aside = _aside(path)
    if _manifest(aside)[0]:
        aside.rename(draft.with_name("stale"))
    path.rename(aside)
    try:
        draft.rename(path)
    finally:
        aside.rename(draft.with_name("old") if path.exists() else path)


def _aside(path: Path) -> Path:
    path = path.resolve()
    return path.parent / f".fewturn-earlier-{path.name}"


def _was_set_aside(path: Path) -> bool:
    return _manifest(_aside(path))[0] is not None and not path.exists()


def _check_place(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise FewturnError(f"{nearest} is a file, so nothing can be written under it. Give another path.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise FewturnError(f"You may not write in {nearest}. Give another path.")


def _check_writable(path: Path) -> None:
    """The mode counts even for root, since it says that the owner wants this kept."""
    with suppress(FileNotFoundError):
        if not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK):
            raise FewturnError(f"{path} is read-only. Make it writable, or write elsewhere.")


def _copy_access(model: Path, target: Path) -> None:
    with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no owners
        os.chown(target, -1, model.stat().st_gid)
        os.chown(target, model.stat().st_uid, -1)
    with suppress(FileNotFoundError):
        shutil.copymode(model, target)


def _set_access(earlier: Path, draft: Path) -> None:
    """As in the earlier folder. New files go by the side file, as do weights, which safetensors makes private."""
    side = (earlier if (earlier / SIDE_FILE).exists() else draft) / SIDE_FILE
    for part in (draft, *draft.rglob("*")):
        before = earlier / part.relative_to(draft)
        if before.exists() and part.suffix != ".safetensors":
            _copy_access(before, part)
        elif part.is_file():
            _copy_access(side, part)


def _keep_card_edits(earlier: Path, draft: Path) -> None:
    card = draft / CARD_FILE
    if CARD_FILE not in _manifest(earlier)[1] or not (earlier / CARD_FILE).is_file() or not card.exists():
        return
    edited, marks = (earlier / CARD_FILE).read_bytes(), json.loads((earlier / SIDE_FILE).read_bytes()).get(CARD_MARKS)
    if isinstance(marks, str):
        if marks.split() != line_marks(edited):
            card.write_bytes(merged(marks.split(), edited, card.read_bytes()))
    elif edited != card.read_bytes():
        copy = next(path for n in count(1) if not (path := draft / f"README.earlier-{n}.md").exists())
        shutil.copy2(earlier / CARD_FILE, copy)
        log.warning("The earlier card may hold your edits, so it is kept as %s.", earlier / copy.name)


def _keep_users_files(earlier: Path, draft: Path) -> None:
    ours = _manifest(earlier)[1]
    folders = [
        path.relative_to(earlier) for path in sorted(earlier.rglob("*")) if path.is_dir() and not path.is_symlink()
    ]
    theirs = [name for name in folders if not any(Path(file).is_relative_to(name) for file in ours)]
    for folder in theirs:
        (draft / folder).mkdir(parents=True, exist_ok=True)
    for name in _files(earlier):
        if name in ours:
            continue
        if (draft / name).exists():
            raise FewturnError(f"{earlier / name} was not written by fewturn. Move it, or write to another folder.")
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(earlier / name, draft / name, follow_symlinks=False)
        if not (draft / name).is_symlink():
            _copy_access(earlier / name, draft / name)
    for folder in theirs:
        _copy_access(earlier / folder, draft / folder)


def _files(folder: Path) -> list[str]:
    return [p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_symlink() or not p.is_dir()]


def _manifest(folder: Path) -> tuple[str | None, set[str]]:
    try:
        content = json.loads((folder / SIDE_FILE).read_bytes())
        return content["kind"], set(content["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return None, set()


def _belongs_to(file: Path, folder: Path) -> bool:
    """Whether reading `folder` may read `file`: any file in it, unless the folder lists its own."""
    if not file.resolve().is_relative_to(folder.resolve()):
        return False
    listed = _manifest(folder)[1]
    return not listed or file.resolve().relative_to(folder.resolve()).as_posix() in listed


def _existing(inputs: Inputs) -> list[Path]:
    """The inputs that are on disk. A data set's name stands for its folder under FEWTURN_DATA_DIR too."""
    paths = [Path(source).expanduser() for source in inputs if source is not None]
    if data := os.environ.get("FEWTURN_DATA_DIR"):
        paths += [Path(data, str(path).removeprefix("fewturn/")) for path in paths]
    return [path for path in paths if path.exists()]


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fewturn-", dir=path.parent) as scratch:
            yield Path(scratch)
    except Exception as error:
        # safetensors and tokenizers give the system's number only in the text of an error of their own.
        quoted = re.search(r"\(os error (\d+)\)$", str(error))
        code = int(quoted[1]) if quoted else getattr(error, "errno", None)
        if code not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(code, f"No space left to write {path}. Free some, or write to another disk.") from error
