"""Importing the original program's folders. Each of its known bugs is a test."""

import json
import logging

import pytest

from fewturn import FewturnError, augment, load_dataset
from fewturn.augmenters.velocidapter.importer import import_folder
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.rows import COMPREHENSION_FEATURES, iter_dialogues, rows_to_dataset, to_dataset

IDS = {
    "slot1": ("", "from_place"),
    "slot_2-b": ("", "to_place"),
    "slot2c": ("", "to_place"),
    "slot2a": ("arbitrary", "to_place"),
    "slot3": ("", "leave_time"),
    "slot4": ("", "arrive_time"),
    "slot5": ("", "price_range"),
    "slot6a": ("arbitrary", "postcode"),
}
VALUES = {
    "from_place": ["ely", "hull", "york"],
    "to_place": ["ely", "hull", "york", "dontcare"],
    "leave_time": ["08:00", "10:00", "12:00", "14:00", "soon"],
    "arrive_time": ["09:00", "11:00", "13:00"],
    "price_range": ["cheap", "dear"],
    "postcode": ["zx1"],
}
QUESTIONS = {"from_place": ["From where, please?", "Where's the start?"], "pricerange": ["What price?"]}


def chunk(*utterances):
    """An utterance is "U text", or "Us text" for a USERTURN whose speaker attribute says system."""
    said = ""
    for utterance in utterances:
        code, text = utterance.split(" ", 1)
        marker, speaker = {"U": "USER", "S": "SYSTEM"}[code[0]], {"u": "user", "s": "system"}[code[-1].lower()]
        said += f'<utt speaker="{speaker}">{marker}TURN {text} {marker}TURN</utt>'
    slots = "".join(
        f'<slot id="{name}"><prefix>{prefix}</prefix><suffix>{suffix}</suffix><index/></slot>'
        for name, (prefix, suffix) in IDS.items()
        if f"[{name}]" in said
    )
    return f"<turn><utts>{said}</utts><slots>{slots}</slots></turn>"


@pytest.fixture
def folder(tmp_path):
    def write(greeting, request_respond="", end="", rules=None):
        path = tmp_path / "Cab"
        path.mkdir()
        kinds = {"greeting": greeting, "request_respond": request_respond, "end": end}
        templates = "".join(f'<template type="{k}"><turns>{v}</turns></template>' for k, v in kinds.items())
        (path / "modularTemplates.xml").write_text(f"<templates>{templates}</templates>")
        questions = "".join(
            f"<question><slot><prefix/><suffix>{slot}</suffix></slot><qPhrases>"
            + "".join(f"<qPhrase>{phrase}</qPhrase>" for phrase in phrases)
            + "</qPhrases></question>"
            for slot, phrases in QUESTIONS.items()
        )
        (path / "questions.xml").write_text(f"<questions>{questions}</questions>")
        (path / "slots.json").write_text(json.dumps(VALUES))
        if rules:
            (path / "rules.json").write_text(json.dumps(rules))
        return path

    return write


def dialogues(path, n=200):
    return list(iter_dialogues(augment(to_dataset([]), "velocidapter", n, pack=path)))


def questions(path, n=200, seed=0):
    return augment(rows_to_dataset([], COMPREHENSION_FEATURES), "velocidapter", n, seed, pack=path)


def mistakes(path):
    return "\n".join(import_folder(path)[1])


def test_asking_for_more_than_exist_returns(folder, caplog):
    with caplog.at_level(logging.WARNING):
        assert len(dialogues(folder(chunk("U From [slot1].")), 10**9)) == 3
    assert "only 3 distinct" in caplog.text


def test_a_misspelled_or_missing_question_is_never_a_filler_phrase(folder):
    path = folder(chunk("U [slot5] to [slot2c]."))
    assert set(questions(path)["question"]) == {"What price?", "What is the to place for the cab?"}
    assert "spells price_range as pricerange" in mistakes(path)
    assert "no question for to_place" in mistakes(path)


def test_slots_in_endings_are_filled(folder):
    path = folder(chunk("U From [slot1]."), end=chunk("S It is [slot6a].", "U Bye."))
    assert {d.turns[-1].system for d in dialogues(path)} == {"It is zx1."}


def test_speakers_come_from_markers_and_a_broken_chunk_is_left_out(folder):
    middles = chunk("Su Price?", "U [slot5]") + chunk("S When?", "U Well.", "U Never.", "U [slot3]")
    path = folder(chunk("U From [slot1]."), middles)
    assert {turn.system for d in dialogues(path) for turn in d.turns} == {"", "Price?"}
    assert "request_respond 1, utterance 1: the speaker attribute disagrees" in mistakes(path)
    assert "request_respond 2: utterance 3 has the same speaker" in mistakes(path)


def test_two_ids_of_one_slot_take_two_values_and_any_id_is_found(folder):
    for made in dialogues(folder(chunk("U [slot2a] [slot_2-b] [slot2c]"))):
        words = made.turns[0].user.lower().split()
        assert sorted(words) == ["ely", "hull", "york"]
        assert made.turns[0].state == {"cab-to_place": (words[2],)}


def test_places_differ_and_times_are_ordered(folder):
    path = folder(chunk("U [slot1] [slot2c] [slot3] [slot4]"))
    made = [[normalize(word) for word in d.turns[0].user.split()] for d in dialogues(path)]
    assert len(made) == 6 * 6
    assert all(start != end and leave < arrive for start, end, leave, arrive in made)
    assert "such as 'soon'" in mistakes(path) and "such as 'dontcare'" in mistakes(path)


def test_question_wording_makes_no_new_row_and_keeps_its_punctuation(folder):
    rows = questions(folder(chunk("U From [slot1] at [slot3]."))).filter(lambda row: row["slot"] == "cab-from_place")
    assert len(rows) == len({context.lower() for context in rows["context"]}) == 3 * 4
    assert set(rows["question"]) == set(QUESTIONS["from_place"])


def test_runs_are_seeded_name_their_domain_and_leave_the_folder_alone(folder):
    path = folder(chunk("U From [slot1] at [slot3]."))
    before = {file.name: file.read_bytes() for file in path.iterdir()}
    rows = questions(path, 8)
    assert rows.to_list() == questions(path, 8).to_list() != questions(path, 8, seed=1).to_list()
    assert set(rows["domain"]) == {"cab"}
    assert {file.name: file.read_bytes() for file in path.iterdir()} == before


def test_rules_mean_not_after_and_unknown_ids_are_named(folder):
    middles = "".join(chunk("S Well?", f"U [{name}]") for name in ("slot1", "slot3", "slot4", "slot5"))
    rules = {"slot3": ["slot4"], "slot4": ["slot3"], "slot5": ["slot1", "slot9"]}
    path = folder(chunk("U Hi."), middles, rules=rules)
    pack, _ = import_folder(path)
    assert pack.rules.exclusive == (("arrive_time", "leave_time"),)
    assert pack.rules.not_after == {"price_range": ("from_place",)}
    assert "rules.json names slot9" in mistakes(path)


def test_an_undeclared_placeholder_is_not_passed_on(folder):
    path = folder(chunk("U From [slot1].") + chunk("U To [slot99]."))
    assert all(d.turns[0].user.startswith("From") for d in dialogues(path))
    assert "greeting 2: [slot99]" in mistakes(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("modularTemplates.xml", None, "has no modularTemplates.xml"),
        ("modularTemplates.xml", "<templates>", "not valid XML"),
        ("modularTemplates.xml", "<templates/>", "no usable greeting"),
        ("slots.json", '{"a": "b"}', "list of texts"),
    ],
)
def test_a_broken_folder_gets_one_message(folder, name, content, message):
    path = folder(chunk("U From [slot1]."))
    (path / name).write_text(content) if content else (path / name).unlink()
    with pytest.raises(FewturnError, match=message):
        dialogues(path)


@pytest.mark.parametrize("domain", ["hotel", "restaurant", "taxi"])
def test_the_authors_folders(real_data, domain):
    seed = load_dataset("mrcwoz", domain, split="seed")
    rows = augment(seed, "velocidapter", 500, pack=real_data / "velocidapter" / domain.title())
    assert len(rows) == 500
    assert set(rows["slot"]) == set(seed["slot"])
    assert not any("[" in row["context"] or "TURN" in row["context"] or "not found" in row["question"] for row in rows)
