import gzip
import json

import pytest
from builders import dialogue

from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.read import read_file

FIRST = {"id": "d1", "turns": [{"system": "", "user": "Monday, café", "state": {"clinic-day": "monday"}}]}
SECOND = {"id": "d2", "turns": [{"user": "Hello", "state": {}}, {"system": "Yes?", "user": ""}]}
EXPECTED = [
    dialogue("d1", ("", "Monday, café", {"clinic-day": "monday"})),
    dialogue("d2", ("", "Hello", {}), ("Yes?", "", None)),
]
LINES = f"{json.dumps(FIRST)}\n{json.dumps(SECOND)}\n"


@pytest.fixture
def read(tmp_path):
    def run(content):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / "data.txt").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_file(tmp_path / "data.txt")

    return run


def one_turn(turn):
    return f'{{"id": "d", "turns": [{turn}]}}'


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff\r\n" + LINES.replace("\n", "\r\n  \r\n"),
        json.dumps([FIRST, SECOND], indent=2),
        json.dumps(FIRST, indent=2) + json.dumps(SECOND, indent=2),
        LINES.replace('"id"', '"ID"').replace('"user"', '"User"').replace('"turns"', '"Turns"'),
        gzip.compress(LINES.encode(), mtime=0),
        LINES.encode("utf-16"),
        "".join(f"\ufeff{line}" for line in LINES.splitlines(keepends=True)),
    ],
    ids=["lines", "windows", "array", "indented", "case", "gzip", "powershell", "joined"],
)
def test_every_spelling_of_a_file_gives_the_same_dialogues(read, content):
    dataset = read(content)
    assert list(iter_dialogues(dataset)) == EXPECTED
    assert about(dataset).name == "data.txt"


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ('{"a-n": 4, "a-price": 4.50}', {"a-n": ("4",), "a-price": ("4.50",)}),
        ('{"a-x": null, "a-y": "", "a-z": []}', {}),
        ('{"a-book time": ["18:00", "6 pm"]}', {"a-book time": ("18:00", "6 pm")}),
        ('{"a": {"check-in": "noon"}}', {"a-check-in": ("noon",)}),
        ('[{"slot": "a-x", "values": ["\\u0000\\ud83d\\ude00"]}]', {"a-x": ("\0😀",)}),
    ],
)
def test_states(read, state, expected):
    [found] = iter_dialogues(read(one_turn(f'{{"user": "Hi", "state": {state}}}')))
    assert found.turns[0].state == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "holds no dialogues"),
        (LINES + json.dumps(FIRST), "line 3: duplicate id 'd1', first used at .*line 1"),
        (LINES + '{"id": "d3", "turns": [\n' + LINES, "brackets opened on line 3"),
        (LINES + "{'id': 3}", "line 3, column 2 is not valid JSON"),
        (LINES + "7", "line 3 is 7"),
        (json.dumps([FIRST, {"id": "x"}], indent=1), "line 14, dialogue 'x' has no turns"),
        (one_turn('{"system": "Hi"}'), "dialogue 'd', turn 1 has no \"user\""),
        (one_turn('{"user": "Hi", "sate": {}}'), 'Rename it to "state"'),
        (one_turn('{"user": "Hi", "state": {"day": "monday"}}'), "not `domain-name`"),
        (one_turn('{"user": "Hi", "state": {"a-x": NaN}}'), "a-x is NaN"),
        (one_turn('{"user": "Hi", "state": {"a-x": true}}'), "a-x is true"),
        (one_turn('{"user": "Hi", "state": {"a-x": 1, "a-x": 2}}'), "stands twice"),
        (one_turn('{"user": "Hi", "state": "a-x"}'), "state is not an object"),
        (one_turn('{"user": "\\ud800"}'), "half of a character"),
        (json.dumps(FIRST | {"fewturn": {"format": 99}}), "Upgrade"),
        (LINES.encode() + "こんにちは、予約".encode("sjis"), "line 3 is not UTF-8"),
        (gzip.compress(LINES.encode(), mtime=0)[:-12], "damaged gzip"),
        (b"PAR1 and no more", "damaged parquet"),
        (b"PK\3\4 and no more", "damaged zip"),
        ("Dear all,", "neither JSON nor a sheet"),
    ],
    ids=range(21),
)
def test_bad_files_are_named_with_the_cause(read, content, message):
    with pytest.raises(FewturnError, match=rf"data\.txt.*{message}"):
        read(content)


MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "assistant", "content": "Welcome."},
    {"role": "User", "content": "Hi."},
    {"role": "user", "content": [{"type": "text", "text": "Monday?"}, {"type": "image_url", "image_url": {}}]},
    {"role": "assistant", "content": None, "tool_calls": []},
    {"role": "tool", "content": "{}"},
    {"role": "assistant", "content": "Full."},
    {"role": "user", "content": "Tuesday.", "state": {"clinic-day": "tuesday"}},
    {"role": "assistant", "content": "Booked."},
]


@pytest.mark.parametrize("content", [{"messages": MESSAGES}, {"turns": MESSAGES}, MESSAGES, [MESSAGES]])
def test_chat_logs(read, content):
    turns = ("Welcome.", "Hi. Monday?", None), ("Full.", "Tuesday.", {"clinic-day": "tuesday"})
    assert list(iter_dialogues(read(content))) == [dialogue("dialogue-1", *turns)]


def test_a_message_a_line_is_gathered_by_conversation(read):
    log = [{"conversation_id": name, "role": "user", "content": text} for name, text in ["a1", "b2", "a3"]]
    assert [(d.id, d.turns[0].user) for d in iter_dialogues(read(log))] == [("a", "1 3"), ("b", "2")]


def test_an_unknown_role_is_an_error(read):
    with pytest.raises(FewturnError, match="message 1 has the role 'narrator'"):
        read({"messages": [{"role": "narrator", "content": "Once"}]})


def test_schemas_on_any_line_are_merged(read):
    lines = [FIRST | {"fewturn": {"schema": {"a": {"x": {}}}}}, SECOND | {"fewturn": {"schema": {"b": {"y": {}}}}}]
    assert list(about(read(lines)).schema) == ["a-x", "b-y"]


def test_an_answer_must_stand_at_its_offset(read):
    row = {"context": "On Monday.", "question": "When?", "answers": {"text": ["Monday"], "answer_start": [3]}}
    assert read(row)[0]["answers"] == row["answers"]
    with pytest.raises(FewturnError, match="Set it to 3"):
        read(row | {"answers": [{"text": "Monday", "answer_start": 2}]})
