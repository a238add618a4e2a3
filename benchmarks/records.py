"""What the benchmarks share: one JSON record for each run, and the tables in the docs that are made from them."""

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fewturn.outputs import replace_file


def rounded(content: Any) -> Any:
    return json.loads(json.dumps(content), parse_float=lambda number: round(float(number), 2))


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Save `record` with the commit that made it."""
    described = subprocess.run(
        ["git", "describe", "--always", "--dirty"], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    with replace_file(path) as draft:
        content = {"format": 1, "commit": described.stdout.strip(), **record}
        draft.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_record(path: Path) -> dict[str, Any] | None:
    return json.loads(path.read_bytes()) if path.exists() else None


def write_tables(page: Path, tables: Mapping[str, Sequence[Sequence[str]]]) -> None:
    """Put each table, its heading first, between `<!-- table: NAME -->` and `<!-- end -->` in `page`."""
    text = page.read_text(encoding="utf-8")
    for name, (heading, *lines) in tables.items():
        table = "".join(f"| {' | '.join(line)} |\n" for line in (heading, ["---"] * len(heading), *lines))
        text = re.sub(rf"(?<=<!-- table: {name} -->\n).*?(?=<!-- end -->)", table, text, count=1, flags=re.DOTALL)
    with replace_file(page) as draft:
        draft.write_text(text, encoding="utf-8")
