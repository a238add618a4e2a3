import json
import subprocess
import sys

import pytest

from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.read import read_file

ASK, WHEN, DAY = "Book my bike in.", "For when?", "Friday."
TWO_TURNS = [("", ASK), (WHEN, DAY)]


@pytest.fixture
def read(tmp_path):
    def run(*lines, **options):
        (tmp_path / "log").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        return list(iter_dialogues(read_file(tmp_path / "log", **options)))

    return run


def words(found):
    return [(turn.system, turn.user) for turn in found.turns]


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def part(kind, text):
    return [{"type": kind, "text": text}]


LAYOUTS = {
    "responses": {
        "input": [
            {"type": "message", **said("user", part("input_text", ASK))},
            {"type": "reasoning", "summary": []},
            {"type": "web_search_call", "status": "completed"},
            {"type": "function_call_output", "call_id": "1", "output": "open"},
            said("assistant", part("output_text", WHEN)),
            said("user", DAY),
        ]
    },
    "assistants, newest first": {
        "messages": [
            said(role, part("text", {"value": text, "annotations": []}), created_at=time)
            for role, text, time in (("user", DAY, 9), ("assistant", WHEN, 5), ("user", ASK, 5))
        ]
    },
    "anthropic": {
        "system": "Be brief.",
        "messages": [
            said("user", ASK),
            said("assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_use", "input": {"q": 1}}]),
            said("user", [{"type": "tool_result", "content": part("text", "open")}]),
            said("assistant", WHEN),
            said("user", DAY),
        ],
    },
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"text": ASK}]},
            {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"functionCall": {"name": "diary"}}]},
            {"role": "user", "parts": [{"function_response": {"response": {"text": "open"}}}]},
            {"role": "model", "parts": [WHEN]},
            {"role": "user", "parts": [{"text": DAY}]},
        ]
    },
    "sharegpt": {
        "conversations": [
            {"from": role, "value": text}
            for role, text in (("system", "Hm"), ("human", ASK), ("observation", "[]"), ("gpt", WHEN), ("human", DAY))
        ]
    },
    "langchain": [{"type": k, "data": {"content": t}} for k, t in (("human", ASK), ("ai", WHEN), ("human", DAY))],
    "voice": {"messages": [said("user", ASK), {"role": "assistant", "audio": {"transcript": WHEN}}, said("user", DAY)]},
    "system as the agent": {"messages": [said("user", ASK), said("system", WHEN), said("user", DAY)]},
    "other words": {"turn": 2, "chat": [{"Customer": ASK}, {"bot": WHEN, "Customer": DAY}]},
    "replies": {"turns": [{"user": ASK, "assistant": WHEN}, {"user": DAY, "assistant": "Done."}]},
    "replies, sorted keys": {"turns": [{"assistant": WHEN, "user": ASK}, {"user": DAY}]},
    "questions, user first": {"turns": [{"user": ASK, "assistant": ""}, {"user": DAY, "assistant": WHEN}]},
    "numbered": {"turns": [{"turn_id": 10, "system": WHEN, "user": DAY}, {"turn_id": 9, "user": ASK}]},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_same_turns(read, name, caplog):
    assert list(map(words, read(LAYOUTS[name]))) == [TWO_TURNS]
    assert not caplog.text


@pytest.mark.parametrize("key", ["thread_id", "chatId", "Session ID", "ticket", "id"])
def test_a_log_is_gathered_by_any_name_for_its_conversations(read, key):
    lines = [
        (7, "user", ASK, "09:00"),
        (8, "user", "Hi", "09:01"),
        (7, "user", DAY, "09:05"),
        (7, "bot", WHEN, "09:02"),
    ]
    found = read(*(said(role, text, timestamp=f"2026-05-01T{at}Z", **{key: n}) for n, role, text, at in lines))
    assert {d.id: words(d) for d in found} == {"7": TWO_TURNS, "8": [("", "Hi")]}


def test_a_turn_a_line_is_gathered_too(read):
    found = read({"id": "a", "user": ASK}, {"id": "b", "user": "Hi"}, {"id": "a", "system": WHEN, "user": DAY})
    assert list(map(words, found)) == [TWO_TURNS, [("", "Hi")]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([said("user", ASK, visit_ref="a"), said("user", DAY, visit_ref="b")], '"visit_ref" changes here'),
        ([said("user", ASK, chat_id="a"), said("user", DAY)], "line 2 names no conversation"),
        ([[said("user", [{"type": "sticker", "caption": ASK}])]], "part 'sticker' that holds 'caption'"),
        ([[{"role": "assistant", "words": WHEN}, said("user", DAY)]], 'has "words" but no "content"'),
        ([{"turns": [{"clerk": WHEN, "user": DAY}]}], 'text under "clerk"'),
        ([{"turns": [{"user": DAY, "slots": {"bike-day": "friday"}}]}], 'labels under "slots"'),
        ([[said("user", DAY, belief_state={"bike-day": "friday"})]], 'labels under "belief_state"'),
        ([{"turns": [{"system": "Be brief.", "user": ASK, "assistant": WHEN}]}], 'both "system" and "assistant"'),
        ([{"turns": [{"turn": n, "user": DAY} for n in (1, 2, 1)]}], "turn numbers that are out of order"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_refused_with_its_key(read, lines, message):
    with pytest.raises(FewturnError, match=message):
        read(*lines)


def test_what_is_left_out_is_named_once(read, caplog):
    image = {"type": "image_url", "image_url": {}}
    log = [said("user", [*part("text", ASK), image], mood="calm"), said("system", "Upsell"), said("assistant", WHEN)]
    read([*log, said("user", DAY)], log)
    assert [caplog.text.count(what) for what in ('"mood"', "images", 'role "system"')] == [1, 1, 1]


def test_labels_on_a_reply_or_on_the_dialogue_go_to_the_turn_before(read):
    labels = {"state": {"bike-day": "friday"}}
    log = [said("user", ASK), said("assistant", WHEN, state={}), said("user", DAY)]
    found = read([*log, said("assistant", "Done.", **labels)], {"messages": log, **labels})
    assert [[turn.state for turn in d.turns] for d in found] == [[{}, {"bike-day": ("friday",)}]] * 2


def event(kind, **fields):
    return {"event": kind, **fields}


EVENTS = [
    event("session_started"),
    event("user", text=ASK),
    event("slot", name="jobs", value=["brakes", "chain"]),
    event("slot", name="requested_slot", value="day"),
    event("bot", text=WHEN),
    event("user", text=DAY),
    event("slot", name="jobs", value=None),
    event("slot", name="urgent", value=True),
    event("bot", text="Anything else?"),
    event("user", text="Blorp"),
    event("slot", name="day", value="Blorp"),
    event("rewind"),
    event("session_started"),
    event("slot", name="urgent", value=True),
    event("user", text="Hi"),
]


@pytest.mark.parametrize(
    "lines",
    [
        [{"sender_id": "s", "events": EVENTS}],
        [{"sender_id": "s", **one} for one in EVENTS],
        [[{"sender_id": "s", "type_name": one["event"], "data": json.dumps(one)} for one in EVENTS]],
    ],
    ids=["tracker", "events", "sql"],
)
def test_rasa_sessions_are_dialogues_labelled_by_their_slot_events(read, lines):
    first, second = read(*lines, domain="bike")
    assert (first.id, words(first)[:2], second.id, words(second)) == ("s", TWO_TURNS, "s/2", [("", "Hi")])
    urgent = {"bike-urgent": ("yes",)}
    assert [turn.state for turn in (*first.turns, *second.turns)] == [
        {"bike-jobs": ("brakes; chain",)},
        urgent,
        urgent,
        {},
    ]


def test_turns_are_parsed_without_the_data_libraries():
    code = "import sys, fewturn.formats.records, fewturn.formats.documents; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"datasets", "pyarrow", "torch", "openpyxl"} & set(loaded)
