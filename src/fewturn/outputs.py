"""Writing files and folders whole or not at all, and never over an input or someone else's folder."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fewturn.errors import FewturnError

SIDE_FILE = "fewturn.json"
"""Every folder that fewturn writes holds this JSON object, with the folder's `kind` and its `files`."""

Inputs = Iterable[str | Path | None]


def check_file(path: str | Path, inputs: Inputs = ()) -> None:
    """Refuse an output file that is an input. Call it before long work; `replace_file` calls it again."""
    path = Path(path)
    if path.is_dir():
        raise FewturnError(f"{path} is a folder. Give the name of a file to write.")
    if not path.exists():
        return
    if not path.is_file():
        raise FewturnError(f"{path} is not a regular file. Give the name of a file to write.")
    for source in _existing(inputs):
        if path.samefile(source) or (source.is_dir() and _belongs_to(path, source)):
            raise FewturnError(f"{path} is an input of this command. Write to another file.")


@contextmanager
def replace_file(path: str | Path, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield a scratch path with the same name, which takes the place of `path` if the block ends well."""
    check_file(path, inputs)
    path = Path(path).resolve()
    with _scratch_beside(path) as scratch:
        draft = scratch / path.name
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def check_folder(path: str | Path, kind: str, inputs: Inputs = ()) -> None:
    """Refuse an output folder unless it is new, empty, or a `kind` that fewturn wrote."""
    path = Path(path)
    blocker = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not blocker.is_dir():
        raise FewturnError(f"{blocker} is a file. Give the name of a new folder.")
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


@contextmanager
def replace_folder(path: str | Path, kind: str, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` if the block ends well.

    The block may write its own `SIDE_FILE`; `kind` and `files` are added to it. Files that the user put into the
    earlier folder are kept.
    """
    check_folder(path, kind, inputs)
    path = Path(path).resolve()
    with _scratch_beside(path) as scratch:
        draft, earlier = scratch / "new", scratch / "old"
        draft.mkdir()
        yield draft
        side = draft / SIDE_FILE
        content = json.loads(side.read_bytes()) if side.exists() else {}
        content |= {"kind": kind, "files": sorted({*_files(draft), SIDE_FILE})}
        side.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        if path.exists():
            _keep_users_files(path, draft)
            path.rename(earlier)
        try:
            draft.rename(path)
        except BaseException:
            if earlier.exists() and not path.exists():
                earlier.rename(path)
            raise


def _keep_users_files(earlier: Path, draft: Path) -> None:
    ours = _manifest(earlier)[1]
    for name in _files(earlier):
        if name in ours:
            continue
        if (draft / name).exists():
            raise FewturnError(f"{earlier / name} was not written by fewturn. Move it, or write to another folder.")
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(earlier / name, draft / name, follow_symlinks=False)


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
    paths = [Path(source) for source in inputs if source is not None]
    if data := os.environ.get("FEWTURN_DATA_DIR"):
        paths += [Path(data, str(path).removeprefix("fewturn/")) for path in paths]
    return [path for path in paths if path.exists()]


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fewturn-", dir=path.parent) as scratch:
        yield Path(scratch)
