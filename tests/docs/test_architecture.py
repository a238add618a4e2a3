import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
CORE = ROOT / "src" / "fewturn"


def test_the_map_names_every_package_and_only_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").partition("## Beside the core")[0]
    rows = re.findall(r"(?m)^\| `(\S+/)` \|.*\|(.*)\|$", page)
    assert {f"{init.parent.name}/" for init in CORE.glob("*/__init__.py")} <= {package for package, _ in rows}
    named = [CORE / package / name for package, files in rows for name in re.findall(r"`(\S+(?:\.py|/))`", files)]
    assert named
    assert [path for path in named if not path.exists()] == []
