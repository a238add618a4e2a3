import shutil
from html.parser import HTMLParser

import pytest
from builders import dialogue

from fewturn import compare, score, write_report
from fewturn.dialogues.rows import to_dataset
from fewturn.evaluation import report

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


def test_a_failing_dialogue_is_shown_up_to_its_last_error(page_of):
    gold = [booking("fine", "friday"), booking("failing", "friday")]
    page = page_of(gold, [gold[0], booking("failing", "monday")])
    assert "66.67 95% interval 33.3 to 100.0 of predicting nothing 33.33" in page.text
    assert "spa-day 1 · · · · 1 4 66.7 50.0" in page.text
    assert "failing first wrong at turn 2 of 3, with 2 turns wrong in all" in page.text
    assert "spa-day Gold friday Predicted monday wrong value" in page.text
    assert '<mark class="gold">Friday</mark>' in page.source and '<mark class="predicted">Monday</mark>' in page.source
    assert "Farewell" not in page.text and "fine" not in page.text


def test_a_comparison_has_both_sides_and_their_difference(page_of):
    gold = [booking("d", "friday")]
    page = page_of(gold, [booking("d", "monday")], gold)
    assert "+66.67 points for new against old" in page.text and "p = 1.000" in page.text
    assert "Failing dialogues: old 1 of 1 dialogue" in page.text and "Failing dialogues: new None" in page.text


def test_text_stays_text_and_nothing_is_fetched(page_of):
    gold, guess = ([dialogue(MARKUP, (MARKUP, MARKUP, {f"spa-{MARKUP}": value}))] for value in (MARKUP, "<b x>"))
    gold[0].turns[0].kinds = (MARKUP,)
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
    assert len(page.source) < 30_000
    assert "40 of 40 dialogues" in page.text and "This page shows 5 of them" in page.text
    assert "spa-day 39 errors, 4 shown" in page.text and "d39" in page.text


def long_visit(final):
    early = {"spa-guest": "Ada"}
    chat = [("Go on.", f"Small talk {number}", early) for number in range(4)]
    return dialogue("visit", ("", "Ada here. Sundays suit me.", early), *chat, ("That day?", "Yes", early | final))


def test_later_errors_are_linked_and_the_turn_that_holds_their_value_is_shown(page_of):
    gold, guess = long_visit({"spa-day": "sundays"}), long_visit({})
    guess.turns[0].state = {}
    page = page_of([gold], [guess])
    links = {value[1:] for name, value in page.attributes if name == "href"}
    assert {"turn-1-1-1", "turn-1-1-6"} <= links <= {value for name, value in page.attributes if name == "id"}
    assert '<mark class="gold">Sundays</mark>' in page.source
    assert "Show 3 turns" in page.text and "Small talk 0" in page.text


@pytest.mark.parametrize(
    ("labels", "predicted", "marked"),
    [
        ({"cab-from": "Elm Road"}, {"cab-to": "Elm Road"}, '<mark class="gold predicted">Elm Road</mark>'),
        ({"cab-to": "Elm Road"}, {"cab-to": "Elm"}, '<mark class="gold predicted">Elm</mark><mark class="gold"> Road'),
        ({"cab-via": "Elm Road"}, {"cab-via": "Elm Road; Dock"}, 'Elm Road or <mark class="predicted">Dock</mark>'),
    ],
)
def test_a_wrong_prediction_is_never_marked_as_gold_alone(page_of, labels, predicted, marked):
    gold, guess = ([dialogue("d", ("", "Elm Road or Dock", state))] for state in (labels, predicted))
    assert marked in page_of(gold, guess).source


def test_tagged_turns_get_a_table_by_kind(page_of):
    gold = booking("d", "friday")
    assert "Accuracy by kind" not in page_of([gold], [gold]).text
    gold.turns[1].kinds = ("correction",)
    assert "plain 2 100.0 100.0 correction 1 0.0 100.0" in page_of([gold], [booking("d", "monday")], [gold]).text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_phone_shows_every_figure_whole(page_of):
    from playwright.sync_api import sync_playwright

    page = page_of([long_visit({"spa-preferred_weekday": "sundays"})], [long_visit({"spa-preferred_weekday": "ada"})])
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_viewport_size({"width": 390, "height": 800})
        tab.set_content(page.source)
        boxes = [cell.bounding_box() for cell in tab.locator("td.number:visible").all()]
    assert len(boxes) > 10
    assert all(box["x"] + box["width"] <= 390 and box["height"] < 40 for box in boxes)
