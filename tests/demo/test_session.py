import pytest

from fewturn import FewturnError
from fewturn.demo.previews import preview
from fewturn.demo.session import Session
from fewturn.dialogues.rows import to_dataset


@pytest.fixture
def session(adapters):
    made = Session(adapters)
    for said in ("Monday, and a cab to Leeds.", "I am Ada Okoro.", "Make it Sunday.", "Not Friday, you know."):
        made.say("", said)
    return made


def history(session, slot):
    return [(turn.state.get(slot) or [None])[0] for turn in session.training_row().turns]


def test_switching_tracks_again_and_keeps_one_adapter_for_a_domain(session):
    assert session.chosen == ["spa", "cab"]
    session.correct("cab-to", "York")
    session.choose(["spa", "spa-2"])
    assert (session.chosen, session.conversation.state) == (["spa-2"], {"spa-guest": "Ada Okoro", "spa-day": "Sunday"})
    session.choose(["cab", "spa-2"])
    assert session.conversation.state["cab-to"] == "York"
    with pytest.raises(FewturnError, match="has to stay on"):
        session.choose([])


@pytest.mark.parametrize(
    ("slot", "value", "turn", "expected"),
    [
        ("spa-guest", "Ada Okoro", None, [None, "Ada Okoro", "Ada Okoro", "Ada Okoro"]),
        ("spa-day", "Sunday", None, ["Monday", "Monday", "Sunday", "Sunday"]),
        ("spa-day", "Monday", None, ["Monday"] * 4),
        ("spa-guest", " ", None, [None] * 4),
        ("spa-day", "Sunday", 0, ["Sunday", "Sunday", "Sunday", "Friday"]),
        ("spa-guest", "", 2, [None, "Ada", None, None]),
    ],
)
def test_a_correction_mends_the_earlier_labels_too(session, slot, value, turn, expected):
    session.correct(slot, value, turn)
    assert history(session, slot) == expected
    session.choose(["spa"])
    assert history(session, slot) == expected


def test_undo_takes_back_the_turn_and_its_corrections_alone(session):
    session.correct("spa-guest", "Eve", 1)
    session.correct("spa-day", "Tuesday", 3)
    assert session.undo().user == "Not Friday, you know."
    session.say("", "Thanks.")
    assert session.conversation.state == {"spa-day": "Monday", "cab-to": "Leeds", "spa-guest": "Eve"}


def test_refusals_leave_the_session_as_it_was(adapters):
    session = Session(adapters)
    attempts = [session.undo, session.training_row, lambda: session.correct("spa-day", "Monday")]
    for attempt in (*attempts, lambda: session.say("Hello?", " "), lambda: session.say("", "a" * 5000)):
        with pytest.raises(FewturnError):
            attempt()
    session.say("", "Hello")
    assert (len(session.dialogue.turns), session.training_row().domains) == (1, ("spa", "cab"))


def test_a_preview_marks_just_the_values_that_changed(session):
    session.choose(["spa"])
    found = preview(to_dataset([session.training_row()]), "values", 0)
    assert len(found) == 4
    for source, made in found:
        marks = [piece for lines in made.turns for line in lines for piece in line.pieces if piece.labels]
        assert source.dialogue.id == "conversation" and ("changed",) in [piece.labels for piece in marks]
        for piece in marks:
            before = {"monday", "friday", "ada"}
            assert piece.labels == (("kept",) if piece.text.lower() in before else ("changed",))
