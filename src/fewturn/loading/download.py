"""Fetching pinned files. A file reaches the cache only whole and verified."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from fewturn.errors import FewturnError
from fewturn.formats.documents import blob_sha1
from fewturn.loading.names import cache_folder
from fewturn.loading.script import Pinned
from fewturn.outputs import replace_file
from fewturn.terminal import progress

MAX_BYTES = 100 * 2**20
"""GitHub stores no larger file."""

log = logging.getLogger(__name__)


def download(pins: Sequence[Pinned], name: str) -> dict[str, Path]:
    """The files of the data set `name` by `Pinned.local`, fetching those that the cache lacks."""
    folder = cache_folder() / "downloads"
    folder.mkdir(parents=True, exist_ok=True)
    paths = {pin.local: folder / pin.sha1 / Path(pin.local).name for pin in pins}
    with FileLock(folder / f"{name}.lock"):
        absent = [pin for pin in pins if not paths[pin.local].is_file() or blob_sha1(paths[pin.local]) != pin.sha1]
        if absent:
            log.info("Downloading %s from github.com/%s", name, absent[0].repository)
        with progress(name, None, "B") as advance:
            for pin in absent:
                try:
                    _fetch(pin, paths[pin.local], advance)
                except _Unreachable as failure:
                    raise FewturnError(f"Could not download {pin.path}: {failure}. {_by_hand(pins, name)}") from None
    return paths


class _Unreachable(Exception):
    pass


def _fetch(pin: Pinned, path: Path, advance: Callable[[int], object]) -> None:
    import requests

    mirror = os.environ.get("FEWTURN_MIRROR")
    url = f"{mirror.rstrip('/')}/{pin.repository}/{pin.commit}/{pin.path}" if mirror else pin.url
    if not mirror and os.environ.get("HF_HUB_OFFLINE", "").upper() in {"1", "ON", "YES", "TRUE"}:
        raise _Unreachable("HF_HUB_OFFLINE is set")
    try:
        with requests.get(url, stream=True, timeout=30) as response, replace_file(path) as draft:
            if not response.ok:
                raise _Unreachable(f"the server answered {response.status_code}")
            with draft.open("wb") as file:
                for chunk in response.iter_content(2**16):
                    advance(file.write(chunk))
                    if file.tell() > MAX_BYTES:
                        raise _Unreachable(f"it passed {MAX_BYTES:,} bytes")
            if (found := blob_sha1(draft)) != pin.sha1:
                raise _Unreachable(f"it has the checksum {found}, not {pin.sha1}")
    except requests.RequestException:
        raise _Unreachable("the connection failed") from None


def _by_hand(pins: Sequence[Pinned], name: str) -> str:
    first, last = pins[0], pins[-1]
    others = f", and likewise all {len(pins)} files up to DIR/{name}/{last.local}" if len(pins) > 1 else ""
    return (
        f"Try again, or save {first.url} as DIR/{name}/{first.local}{others}; "
        f"then set FEWTURN_DATA_DIR=DIR, or pass data_dir='DIR/{name}'."
    )
