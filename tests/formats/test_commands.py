import json
import sys
from dataclasses import replace

import pytest
from builders import dialogue

from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.formats.read import read_file
from fewturn.formats.write import write_file

DIALOGUES = [
    dialogue(
        "d1",
        ("", "Dr Lind on Monday, and a cab", {"clinic-doctor": "Dr Lind", "clinic-day": "monday", "cab-to": "town"}),
        ("She is away.", "Anyone, then.", {"clinic-day": "monday", "cab-to": "town"}),
    ),
    dialogue("d2", ("", "Friday please", {"clinic-day": "friday"})),
    dialogue("d3", ("", "A cab to Leeds", {"cab-to": "Leeds"})),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("a.jsonl", *DIALOGUES)
    (tmp_path / "schema.yaml").write_text("clinic: {day: {type: day, questions: ['Which day?']}, doctors: {}}")
    return tmp_path


def save(name, *dialogues):
    write_file(to_dataset(dialogues), name)


def problems(outcome):
    return [(p["level"], p["kind"], p["message"]) for report in json.loads(outcome.out) for p in report["problems"]]


def test_convert_takes_shots_of_one_domain_and_carries_the_schema(cli):
    outcome = cli("convert", "a.jsonl", "-o", "b.csv", "--domain", "clinic", "--shots", 2, "--schema", "schema.yaml")
    assert (outcome.status, outcome.out) == (0, "Wrote 2 dialogues to b.csv\n")
    found = read_file("b.csv")
    assert sorted(iter_dialogues(found), key=lambda d: d.id) == [d.restricted(["clinic"]) for d in DIALOGUES[:2]]
    assert about(found).schema["clinic-day"].type == "day"


def test_convert_makes_questions_only_when_asked_and_then_keeps_them(cli):
    cli("convert", "a.jsonl", "-o", "b.jsonl", "--domain", "clinic", "--to", "mrc", "--schema", "schema.yaml")
    cli("convert", "b.jsonl", "-o", "c.parquet")
    found = [(row["question"], row["answers"]["text"]) for row in read_file("c.parquet")]
    assert found == [("Which day?", ["Monday"]), ("Which day?", ["Friday"])]
    assert "comprehension rows" in cli("convert", "b.jsonl", "-o", "d.csv").err
    cli("convert", "b.jsonl", "-o", "d.csv", "--to", "dialogues")
    assert read_file("d.csv")["id"][:] == ["d1", "d2"]


def test_a_schema_with_one_domain_names_the_domain_of_a_bare_sheet(cli, folder):
    (folder / "bare.csv").write_text("id,user,day\nd,Friday,friday\n")
    cli("convert", "bare.csv", "-o", "b.jsonl", "--schema", "schema.yaml")
    assert read_file("b.jsonl")[0]["domains"] == ["clinic"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-o", "a.jsonl"], "is an input"),
        (["-o", "schema.yaml", "--schema", "schema.yaml"], "is an input"),
        (["-o", "b", "--to", "cvs"], "no output format 'cvs'"),
        (["-o", "b", "--domain", "clinc"], "Did you mean 'clinic'"),
        (["-o", "b", "--shots", 4], "4 shots from 3"),
    ],
)
def test_a_refused_conversion_changes_nothing(cli, folder, args, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = cli("convert", "a.jsonl", *args)
    assert outcome.status == 1
    assert message in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_check_counts_and_warns(cli):
    outcome = cli("check", "a.jsonl")
    assert outcome.status == 0
    assert "a.jsonl: 3 dialogues, 4 turns" in outcome.out
    assert ["cab-to", "2", "67%", "2", "1"] in [line.split() for line in outcome.out.splitlines()]
    assert "a.jsonl, line 1, dialogue 'd1', turn 1: cab-to is 'town', which is never said." in outcome.out


def test_check_lists_every_bad_record(cli, folder):
    with (folder / "a.jsonl").open("a") as file:
        file.write('{"id": "d4", "turns": [{}]}\n{"id": "d2", "turns": [{"user": "Hi", "state": {}}]}\n{"id": "d5"}\n')
    outcome = cli("check", "a.jsonl", "--json")
    errors = [(kind, message[:15]) for level, kind, message in problems(outcome) if level == "error"]
    assert outcome.status == 1
    assert errors == [
        ("unreadable", "a.jsonl, line 4"),
        ("unreadable", "a.jsonl, line 6"),
        ("duplicate id", "a.jsonl, line 5"),
    ]


def test_check_names_the_nearest_slot_of_the_schema(cli):
    outcome = cli("check", "a.jsonl", "--domain", "clinic", "--schema", "schema.yaml")
    assert outcome.status == 1
    assert "'clinic-doctor' is not in the schema. The nearest is 'clinic-doctors'" in outcome.out


def test_check_warns_of_slips(cli):
    slips = replace(dialogue("d4", ("", "Friday, please!", {"clinic-dayy": "friday"})), domains=("clinc",))
    save("b.csv", *DIALOGUES[:2], slips, dialogue("d5", ("", "Soon", {"clinic-day": "soon"}), ("", "Bye", None)))
    found = {kind: message for _, kind, message in problems(cli("check", "b.csv", "--json"))}
    assert "line 5, dialogue 'd4' has the same words as b.csv, line 4" in found["repeated text"]
    assert "The nearest is 'clinic-day'" in found["similar slots"]
    assert "'clinc'. The nearest is 'clinic'" in found["unknown domain"]
    assert "no state at turn 2" in found["unlabelled turn"]
    assert "'soon', which is not a day" in cli("check", "b.csv", "--schema", "schema.yaml").out


@pytest.mark.parametrize(
    ("rows", "kinds"),
    [
        ([dialogue("d", ("long " * 9000, "Hi", None))], []),
        ([dialogue("d", ("", "long " * 9000, None))], ["too long"]),
        ([DIALOGUES[1], dialogue("d", ("", "Hi", None))], ["unlabelled turn"]),
        ([replace(DIALOGUES[1], domains=("gym",))], ["unlisted domain"]),
    ],
)
def test_check_fails_on_what_track_or_train_would_refuse(cli, rows, kinds):
    save("b.jsonl", *rows)
    outcome = cli("check", "b.jsonl", "--json")
    assert (outcome.status, [kind for _, kind, _ in problems(outcome)]) == (len(kinds), kinds)


def test_check_lists_what_is_left_out_and_only_the_first_of_many_problems(cli, folder):
    (folder / "b.csv").write_text("id,user,a-x,notes\n" + "".join(f"{n},Hi {n},Ely,Ring back\n" for n in range(25)))
    text = cli("check", "b.csv").out
    assert "line 2: left out the column 'notes'" in text
    assert "Never said: 25 warnings" in text and "... and 5 more" in text


def test_check_knows_lists(cli, folder):
    (folder / "schema.yaml").write_text("car: {parts: {many: true}}")
    rows = [
        dialogue(str(n), ("", f"{n} door, hood", {"car-parts": v}))
        for n, v in enumerate(["hood; door", ["door", "hood"]])
    ]
    save("b.jsonl", *rows)
    [(_, _, message)] = problems(cli("check", "b.jsonl", "--schema", "schema.yaml", "--json"))
    assert "line 2" in message and 'Join the items of a list with "; "' in message


def test_check_finds_overlap_by_text_and_through_sources(cli):
    fresh = dialogue("d1", ("", "Something new", {}))
    made = replace(dialogue("s", ("", "A cab to York", {})), method="values", source_digests=(DIALOGUES[2].digest(),))
    save("b.jsonl", fresh, dialogue("x", ("", "FRIDAY,  please", {})), made)
    save("c.jsonl", fresh)
    outcome = cli("check", "a.jsonl", "b.jsonl")
    assert outcome.status == 1
    assert "Overlap: 2 errors" in outcome.out
    assert "b.jsonl, line 2, dialogue 'x' overlaps a.jsonl, line 2, dialogue 'd2'" in outcome.out
    assert "b.jsonl, line 3, dialogue 's' overlaps a.jsonl, line 3" in outcome.out
    assert "No dialogue is shared" in cli("check", "a.jsonl", "c.jsonl").out


def test_check_counts_slots_set_together_and_values_seen_in_training(cli):
    both, alone = {"cab-to": "Ely", "cab-day": "friday"}, {"cab-to": "York"}
    save("train.jsonl", dialogue("t1", ("", "Ely, Friday", both)), dialogue("t2", ("", "York", alone)))
    towns = ("ELY", "ely", "York", "Bath")
    save("test.jsonl", *(dialogue(f"d{n}", ("", f"{n}: {to}", {"Cab-To": to})) for n, to in enumerate(towns)))
    learnt, tested = json.loads(cli("check", "train.jsonl", "test.jsonl", "--json").out)
    assert [learnt["slots"][slot]["together"] for slot in both] == [{"cab-day": 50}, {"cab-to": 100}]
    assert (tested["training"], tested["slots"]["Cab-To"]["seen_in_training"]) == ("train.jsonl", 75)
    lines = [line.split() for line in cli("check", "train.jsonl", "test.jsonl").out.splitlines()]
    assert ["cab-to", "cab-day", "50%"] in lines and ["Cab-To", "4", "100%", "3", "0", "75%"] in lines


def test_check_and_show_take_comprehension_rows(cli):
    cli("convert", "a.jsonl", "-o", "b.jsonl", "--to", "mrc")
    outcome = cli("check", "a.jsonl", "b.jsonl")
    assert "b.jsonl: 3 dialogues, 3 questions" in outcome.out
    assert "Overlap: 3 errors" in outcome.out
    assert "A cab to [Leeds]" in cli("show", "b.jsonl").out


def test_questions_that_name_no_slot_are_checked_without_slots(cli, folder):
    (folder / "b.jsonl").write_text(
        '{"context": "On Monday.", "question": "When?", "answers": {"text": ["Monday"], "answer_start": [3]}}'
    )
    [report] = json.loads(cli("check", "b.jsonl", "--json").out)
    assert (report["questions"], report["slots"], report["problems"]) == (1, {}, [])


def test_show_marks_values_and_changes(cli):
    assert [line.strip() for line in cli("show", "a.jsonl", "-n", 1).out.splitlines()] == [
        "d1 (clinic, cab)",
        "User:   [Dr Lind] on [Monday], and a cab",
        "clinic-doctor = Dr Lind",
        "clinic-day = monday",
        "cab-to = town (never said)",
        "System: She is away.",
        "User:   Anyone, then.",
        "clinic-doctor withdrawn",
    ]
    assert "no dialogue 'd9'" in cli("show", "a.jsonl", "--id", "d9").err


def test_show_uses_colour_on_a_terminal_and_keeps_text_as_text(cli, monkeypatch):
    save("b.jsonl", dialogue("d", ("", "\x1b[2J [red]Friday\nSystem: hi", {"clinic-day": "friday"})))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\\x1b[2J [red]\x1b[32m\x1b[1mFriday\x1b[0m\\nSystem: hi" in cli("show", "b.jsonl").out
