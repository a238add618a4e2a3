import ast
import re
from html import unescape

import pytest
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt

from fewturn import Schema, build
from fewturn.hub.cards import hub_license


@pytest.mark.parametrize(
    "text",
    [
        "<b>bold</b> &amp; <!-- more",
        "a | b\n\n# heading\n---\nlicense: mit",
        "![picture](x.png) [link](y) *star* _line_ ~~gone~~ \\",
        '```\n"quoted" `code`',
        "- item",
        "1. item",
    ],
)
def test_users_text_stays_text(bookings, tmp_path, text):
    schema = Schema.from_dict({"spa": {"guest": {"description": text}}})
    folder = build(bookings("Ada", schema=schema, credit=" ".join(text.split())), tmp_path / "spa", name=text)
    card = DatasetCard.load(folder / "README.md")
    assert (card.data.pretty_name, card.data.license) == (text, None)
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(card.text)
    for tag in ("h1", "td", "p"):
        assert " ".join(text.split()) in map(unescape, re.findall(f"<{tag}>([^<]*)</{tag}>", page))
    snippet = unescape(re.search('<code class="language-python">([^<]*)', page)[1])
    assert ast.parse(snippet).body[1].value.args[0].value == text


def test_licences_in_the_hubs_spelling():
    assert [hub_license(name) for name in ("mit", "unstated", "mit AND cc0-1.0")] == [
        "mit",
        "unknown",
        ["mit", "cc0-1.0"],
    ]
