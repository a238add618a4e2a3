"""Which code made a result, and what it cost."""

import json
import shutil
import subprocess
import time
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import fewturn


class Stopwatch:
    def __init__(self) -> None:
        self.wall, self.cpu = time.monotonic(), time.process_time()

    def read(self) -> dict[str, float]:
        return {"seconds": time.monotonic() - self.wall, "cpu_seconds": time.process_time() - self.cpu}


def maker() -> dict[str, Any]:
    import torch

    package = Path(fewturn.__file__).resolve().parent
    return {"fewturn": fewturn.__version__, "commit": commit_of(package), "threads": torch.get_num_threads()}


@cache
def commit_of(package: Path) -> str | None:
    """The commit that the folder `package` was installed from or is checked out at; None where that is unknown."""
    for installed in distributions(name="fewturn", path=[str(package.parent)]):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            return str(origin["vcs_info"]["commit_id"])[:12]
    # An environment may lie inside any repository, so only fewturn's own layout counts.
    if _git(package, "ls-files", "--full-name", "__init__.py") != "src/fewturn/__init__.py":
        return None
    commit = _git(package, "rev-parse", "HEAD")[:12]
    edits = _git(package, "status", "--porcelain", "--", ":/", ":/!benchmarks/results", ":/!docs", ":/!tests")
    return f"{commit}-dirty" if commit and edits else commit or None


def _git(folder: Path, *args: str) -> str:
    if not shutil.which("git"):
        return ""
    done = subprocess.run(["git", "--no-optional-locks", *args], cwd=folder, capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip()
