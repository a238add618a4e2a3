from dataclasses import replace

import pytest
from builders import dialogue

from fewturn import FewturnError, load_dataset
from fewturn.demo.previews import preview, rows_of
from fewturn.dialogues.rows import iter_dialogues


def typed(workspace, *said):
    draft = workspace.new()
    for words in said:
        draft = workspace.write_turn(draft, None, "", words)
    return draft


def history(draft, slot):
    return [(turn.state.get(slot) or [None])[0] for turn in draft.dialogue.turns]


def saved(workspace):
    return list(iter_dialogues(load_dataset(workspace.file.path)))


def accept(workspace, draft):
    return workspace.accept(draft, draft.version)


def logs(*texts):
    return [dialogue(f"log-{number}", ("", text, None)) for number, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("turn", "slot", "text", "expected"),
    [
        (1, "spa-time", "8 pm", ["7:30", "20:00", "20:00"]),
        (2, "spa-guest", " ", [None, None, None]),
        (0, "spa-guest", "", [None, None, None]),
        (1, "spa-guest", "-", ["Ada", None, None]),
        (0, "spa-day", "Tues", ["tuesday", "tuesday", "friday"]),
        (2, "spa-day", "", ["monday", "monday", "monday"]),
        (1, "spa-room", "don't care", [None, "dontcare", "dontcare"]),
        (0, "spa-extras", "robe", ["robe", "robe", "robe; towel"]),
        (0, "spa-date", "2001-02-03", ["2001-02-03"] * 3),
    ],
)
def test_a_correction_holds_from_its_turn_and_a_false_label_leaves_no_trace(open_workspace, turn, slot, text, expected):
    workspace = open_workspace()
    said = "Ada recommended you. Monday 7:30, a robe and no tea", "Sorry, could it be 8", "Friday, Ada says. A towel"
    draft = workspace.correct(typed(workspace, *said), turn, slot, text)
    assert history(draft, slot) == expected
    accept(workspace, draft)
    assert saved(workspace) == [draft.dialogue] and not draft.dialogue.draft


@pytest.mark.parametrize(
    ("slot", "text", "remedy"),
    [
        ("spa-time", "24:61", "a time"),
        ("spa-day", "Wensdya", "a day of the week"),
        ("spa-room", "mud", "one of: steam, salt"),
        ("spa-room", "-", "no value before"),
        ("spa-guest", "none", "no value"),
        ("spa-price", "9", "no slot"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(open_workspace, slot, text, remedy):
    workspace = open_workspace()
    draft = typed(workspace, "Monday")
    with pytest.raises(FewturnError, match=remedy):
        workspace.correct(draft, 0, slot, text)
    assert workspace.get(draft.id) == draft


def test_changing_an_earlier_turn_keeps_the_later_ones_and_can_be_undone(open_workspace):
    workspace = open_workspace()
    start = workspace.correct(typed(workspace, "Monday", "Hello", "I am Eve"), 2, "spa-guest", "Eve")
    draft = workspace.write_turn(start, 0, "Which day?", "Friday")
    assert (history(draft, "spa-day"), history(draft, "spa-guest")) == (["friday"] * 3, [None, None, "Eve"])
    draft = workspace.delete_turn(draft, 1)
    assert history(draft, "spa-guest") == [None, "Eve"]
    assert workspace.undo(workspace.undo(draft)) == start == workspace.get(start.id)


def test_switching_tracks_again_and_loses_no_label(open_workspace):
    workspace = open_workspace()
    draft = workspace.correct(typed(workspace, "Monday or Sunday, and a cab to Leeds", "Or York"), 1, "cab-to", "York")
    draft = workspace.choose(draft, ["spa", "spa-2"])
    assert (workspace.adapters.chosen, history(draft, "spa-day")) == (["spa-2"], ["sunday"] * 2)
    with pytest.raises(FewturnError, match="has to stay on"):
        workspace.choose(draft, [])
    accept(workspace, draft)
    assert history(workspace.get(draft.id), "cab-to") == ["Leeds", "York"]
    assert draft.without_domain("cab").dialogue.domains == ("spa",)


def test_the_least_certain_log_comes_first_but_a_held_out_one_is_drawn_blind(open_workspace):
    texts = [f"Monday, booking {n}" for n in range(9)] + [
        "Ada?",
        "Friday for Ada?",
        "Friday at 7:30 for Ada?",
        "Leeds?",
    ]
    workspace, seen = open_workspace(logs(*texts, "FRIDAY for Ada ?")), []
    for _ in range(3):
        seen.append((draft := workspace.following()).turns[0].user)
        accept(workspace, draft)
    assert seen[:2] == ["Friday at 7:30 for Ada?", "Friday for Ada?"] and len(workspace.waiting()) == 10
    draft = workspace.following()
    assert draft.id == workspace.waiting()[0] and draft.certainty > workspace.queue()[1].certainty
    accept(workspace, draft)
    assert list(workspace.held_out().values()) == [False, False, False, True]


def test_work_survives_a_restart_and_only_accepted_dialogues_are_saved(open_workspace, tmp_path):
    given = logs("Monday", "Friday for Eve", "Spam", "Ada")
    workspace = open_workspace(given)
    accept(workspace, workspace.get("log-0"))
    workspace.skip(workspace.get("log-2"))
    conversation = typed(workspace, "To Leeds")
    corrected = workspace.correct(workspace.get("log-1"), 0, "spa-guest", "Eve")

    assert list(open_workspace(names=["cab"]).unfinished()) == ["log-1", conversation.id, "log-2"]
    workspace = open_workspace(given)
    assert (workspace.first(), workspace.get(conversation.id)) == (corrected, conversation)
    assert workspace.waiting() == ["log-3"] and [row.id for row in saved(workspace)] == ["log-0"]
    for draft in workspace.unfinished().values():
        accept(workspace, draft)
    assert [path.name for path in tmp_path.iterdir()] == ["rows.jsonl"]


def test_other_logs_with_the_same_ids_replace_nothing(open_workspace):
    for text in ("Monday", "Friday"):
        workspace = open_workspace(logs(text))
        accept(workspace, workspace.following())
    assert [(row.id, row.turns[0].user) for row in saved(workspace)] == [("log-0", "Monday"), ("log-0-2", "Friday")]


def test_a_checked_dialogue_can_be_mended_and_unseen_labels_cannot_be_accepted(open_workspace):
    workspace = open_workspace(logs("Monday", "Friday"))
    for name in ("log-0", "log-1"):
        accept(workspace, workspace.get(name))
    seen = workspace.get("log-0")
    mended = workspace.correct(seen, 0, "spa-day", "")
    with pytest.raises(FewturnError, match="Read them again"):
        workspace.accept(mended, seen.version)
    with pytest.raises(FewturnError, match="words of a log"):
        workspace.write_turn(mended, 0, "", "Tuesday")
    accept(workspace, mended)
    assert [row.turns[0].state for row in saved(workspace)] == [{}, {"spa-day": ("friday",)}]


def test_a_log_keeps_its_own_labels_unless_they_are_drafts_or_of_another_domain(open_workspace):
    own = dialogue("own", ("", "Not Monday, Eve says", {"spa-guest": "Eve"}))
    drafted = replace(dialogue("drafted", ("", "Friday", {"spa-guest": "Friday"})), draft=True)
    workspace = open_workspace([own, drafted, dialogue("other", ("", "On Friday", {"gym-day": "friday"}))])
    assert workspace.choose(workspace.get("own"), ["spa"]).dialogue == own
    for name in ("drafted", "other"):
        assert workspace.get(name).dialogue.turns[0].state == {"spa-day": ("friday",)}


def test_a_preview_marks_just_the_values_that_changed(open_workspace):
    workspace = open_workspace(names=["spa"])
    draft = typed(workspace, "Monday, please.", "I am Ada.", "Make it Friday.")
    found = preview(rows_of(workspace, "conversation", draft.id), "values", 0)
    assert found
    for source, made in found:
        marks = [piece for lines in made.turns for line in lines for piece in line.pieces if piece.labels]
        assert source.dialogue.id == draft.id and ("changed",) in [piece.labels for piece in marks]
        for piece in marks:
            assert piece.labels == (("kept",) if piece.text.lower() in {"monday", "friday", "ada"} else ("changed",))
    with pytest.raises(FewturnError, match="holds no dialogue"):
        rows_of(workspace, "saved", draft.id)
