from html.parser import HTMLParser

import pytest
from builders import dialogue

from fewturn import compare, score, write_report
from fewturn.dialogues.rows import to_dataset
from fewturn.pages import report

MARKUP = "<script>alert(1)</script><img src=x onerror='y'> {{ 7 * 7 }} &amp; \x1b[2J\u202e"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.attributes, self.parts = source, set(), [], []
        self.feed(source)
        self.text = " ".join("".join(self.parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs
        self.parts.append(" " * (tag in ("td", "th", "span")))

    def handle_data(self, data):
        self.parts.append(data)


@pytest.fixture
def page_of(tmp_path):
    def make(gold, *predictions, name=""):
        scored = [score(to_dataset(gold), to_dataset(predicted)) for predicted in predictions]
        write_report(scored[0] if len(scored) == 1 else compare(*scored, ("old", "new")), tmp_path / "r", name=name)
        return Page((tmp_path / "r").read_text(encoding="utf-8"))

    return make


def booking(name, day):
    state = {"spa-day": day}
    return dialogue(name, ("", "Hello", {}), ("Monday?", "No, Friday.", state), ("Done.", "Farewell", state))


def test_a_failing_dialogue_is_shown_up_to_its_first_wrong_turn(page_of):
    gold = [booking("fine", "friday"), booking("failing", "friday")]
    page = page_of(gold, [gold[0], booking("failing", "monday")])
    assert "66.67 95% interval 33.3 to 100.0 of predicting nothing 33.33" in page.text
    assert "spa-day 1 · · · · 1 4 66.7 50.0" in page.text
    assert "failing first wrong at turn 2 of 3, with 2 turns wrong in all" in page.text
    assert "spa-day friday monday wrong value" in page.text
    assert '<mark class="gold">Friday</mark>' in page.source and '<mark class="predicted">Monday</mark>' in page.source
    assert "Farewell" not in page.text and "fine" not in page.text


def test_a_comparison_has_both_sides_and_their_difference(page_of):
    gold = [booking("d", "friday")]
    page = page_of(gold, [booking("d", "monday")], gold)
    assert "+66.67 points for new against old" in page.text and "p = 1.000" in page.text
    assert "Failing dialogues: old 1 of 1 dialogue" in page.text and "Failing dialogues: new None" in page.text


def test_text_stays_text_and_nothing_is_fetched(page_of):
    gold, guess = ([dialogue(MARKUP, (MARKUP, MARKUP, {f"spa-{MARKUP}": value}))] for value in (MARKUP, "<b x>"))
    page = page_of(gold, guess, name=MARKUP)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert {name for name, _ in page.attributes}.isdisjoint({"src", "onerror", "x"})
    assert all(value.startswith("#") for name, value in page.attributes if name == "href")
    assert not any(part in page.source for part in ("\x1b", "\u202e", "url(", "@import", "//"))
    assert page.text.count(r"<script>alert(1)</script><img src=x onerror='y'> {{ 7 * 7 }} &amp; \x1b[2J\u202e") >= 7


def test_the_page_is_bounded_and_says_what_it_leaves_out(page_of, monkeypatch):
    monkeypatch.setattr(report, "DIALOGUES", 5)
    wordy = "word " * 5000
    gold = [dialogue(f"d{n:02}", (wordy, wordy, {"spa-rare" if n == 39 else "spa-day": wordy})) for n in range(40)]
    page = page_of(gold, [dialogue(d.id, ("", "Hi", {})) for d in gold])
    assert len(page.source) < 25_000
    assert "40 of 40 dialogues" in page.text and "This page shows 5 of them" in page.text
    assert "spa-day 39 dialogues, 4 shown" in page.text and "d39" in page.text
