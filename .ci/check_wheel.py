"""Check that a wheel holds exactly the tracked files of the packaged folders: `check_wheel.py WHEEL`, in the clone."""

import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile


def tracked() -> set[str]:
    """Each file by the name that it should have in the wheel."""
    folders = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["package-dir"]
    return {
        f"{package.replace('.', '/')}/{name}"
        for package, folder in folders.items()
        for name in subprocess.check_output(["git", "ls-files", "-z"], cwd=folder, text=True).split("\0")[:-1]
    }


def main(wheel: str) -> None:
    with ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    expected = tracked()
    faults = [f"{name} is {'missing' if name in expected else 'not tracked'}" for name in sorted(packed ^ expected)]
    if faults:
        sys.exit("\n".join(["The wheel is wrong. See [tool.setuptools] in pyproject.toml.", *faults]))
    print(f"The wheel holds all {len(packed)} tracked files of the package.")


if __name__ == "__main__":
    main(sys.argv[1])
