"""A generated value must show which slot it is for."""

import pytest
from builders import dialogue

from fewturn.augmenters.coco.filters import trimmed
from fewturn.augmenters.coco.goals import Goal, goal_at
from fewturn.augmenters.coco.models import Models
from fewturn.augmenters.coco.rewriting import Rewriter
from fewturn.augmenters.coco.sites import sites_of
from fewturn.dialogues.schema import Schema

SLOTS = {
    "qty": {"type": "number", "description": "items needed"},
    "floor": {"type": "number", "description": "storey of the flat"},
    "load": {"type": "day", "description": "day of loading"},
    "unload": {"type": "day", "description": "day of unloading"},
    "hour": {"type": "time"},
    "porter": {"type": "open", "description": "name of the person who helps"},
    "piano": {"type": "boolean"},
    "insurance": {"type": "boolean"},
}
SCHEMA = Schema.from_dict({"move": SLOTS})
SAID = [
    ("Hello.", "There are 12 boxes in all, as far as I can tell.", "qty", "12"),
    ("Which storey?", "4.", "floor", "4"),
    ("Go on.", "From Monday.", "load", "monday"),
    ("Who helps?", "Anna Berg.", "porter", "Anna Berg"),
    ("Is there a piano?", "Yes.", "piano", "yes"),
    ("Do you want insurance?", "Yes.", "insurance", "yes"),
]
SOURCES = [dialogue(slot, (system, user, {f"move-{slot}": value})) for system, user, slot, value in SAID]


@pytest.mark.parametrize(
    ("asked", "slot", "value", "text", "passes"),
    [
        (0, "floor", "7", "It is 7.", False),
        (1, "floor", "7", "It is 7.", True),
        (0, "floor", "7", "It is on floor 7.", True),
        (0, "floor", "7", "About the floor. It is 7.", False),
        (1, "qty", "9", "It is 9 boxes.", True),
        (1, "qty", "9", "I need 9.", False),
        (1, "hour", "10:15", "Make it 10:15.", True),
        (1, "load", "friday", "Make it Friday.", False),
        (1, "load", "friday", "From Friday.", True),
        (1, "unload", "friday", "Unloading from Friday.", False),
        (1, "unload", "friday", "Unloading is on Friday.", True),
        (3, "porter", "Omar Lind", "I'm Omar Lind.", False),
        (3, "porter", "Omar Lind", "It's Omar Lind.", True),
        (1, "piano", "yes", "I'd like a piano.", False),
        (1, "piano", "yes", "We have a piano.", True),
        (1, "insurance", "yes", "I'd like insurance.", True),
    ],
)
def test_a_value_needs_the_question_its_kind_or_a_word_to_show_its_slot(
    plain, monkeypatch, asked, slot, value, text, passes
):
    rewriter = Rewriter(SCHEMA, SOURCES, "mixed", "train", Models())
    [site] = sites_of(SOURCES[asked], SCHEMA)
    monkeypatch.setattr(Models, "write", lambda self, requests: [[text]])
    goal = rewriter.cued(site, goal_at(site, {f"move-{slot}": value}))
    assert rewriter.say([goal]) == [text if passes else None]


@pytest.mark.parametrize(
    ("values", "text", "kept"),
    [
        ({"qty": "3"}, "Fine. Take 3 boxes. Is my sister in? Take 3.", "Fine. Take 3 boxes."),
        ({"qty": "3", "floor": "3"}, "3 boxes. Floor 3. Bye.", "3 boxes. Floor 3."),
        ({"porter": "Dr. Lind", "piano": "yes"}, "Ask Dr. Lind. Well. A piano.", "Ask Dr. Lind. A piano."),
    ],
)
def test_sentences_that_add_nothing_of_the_goal_are_cut(values, text, kept):
    assert trimmed(Goal("", {f"move-{slot}": value for slot, value in values.items()}), text, SCHEMA) == kept
