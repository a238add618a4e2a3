"""The README and the pages under docs/, and the fenced blocks in them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))}
FENCED = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    title: str | None
    text: str
    line: int


def blocks(page):
    text = PAGES[page].read_text(encoding="utf-8")
    return [Block(*found.groups(), text.count("\n", 0, found.start()) + 2) for found in FENCED.finditer(text)]


def examples(page, language):
    return [block.text for block in blocks(page) if block.language == language]
