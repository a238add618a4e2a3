import inspect
import json

import pytest

from fewturn import reader
from fewturn.formats.write import write_file


@pytest.fixture
def files(visits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file(visits("A massage."), "train.jsonl")
    write_file(visits("A sauna."), "test.json", to="squad")
    return tmp_path


def test_train_answer_evaluate(cli, base, files):
    settings = ("--base", base, "--steps", 60, "--learning-rate", 0.02)
    assert cli("reader", "train", "train.jsonl", "-o", "out", *settings).status == 0
    assert cli("reader", "answer", "test.json", "--model", "out", "-o", "answers.json").status == 0
    assert json.loads((files / "answers.json").read_bytes())["Lind:spa-guest"] == "Lind"
    by_model = cli("reader", "evaluate", "test.json", "--model", "out", "--json")
    assert json.loads(by_model.out)["slots"] == {"spa-guest": {"f1": 100, "exact_match": 100, "questions": 4}}
    assert cli("reader", "evaluate", "test.json", "--answers", "answers.json", "--json").out == by_model.out
    refused = cli("reader", "evaluate", "train.jsonl", "--model", "out")
    assert (refused.status, refused.out) == (1, "")
    assert "overlap" in refused.err


def test_questions_need_no_answers_and_dialogues_need_no_questions(cli, base, files):
    (files / "ask.jsonl").write_text('{"id": "q", "context": "User: Lind", "question": "Who?"}')
    (files / "talk.jsonl").write_text('{"id": "d", "turns": [{"user": "For Lind.", "state": {"spa-guest": "Lind"}}]}')
    assert cli("reader", "train", "talk.jsonl", "-o", "out", "--base", base, "--steps", 1).status == 0
    assert cli("reader", "answer", "ask.jsonl", "--model", "out", "-o", "a.json").status == 0
    assert json.loads((files / "a.json").read_bytes()) == {"q": "Lind"}


def test_mistakes_are_listed(cli, visits, files):
    (files / "a.json").write_text(json.dumps(dict.fromkeys(visits("Hi.")["id"], "Lind")))
    shown = cli("reader", "evaluate", "test.json", "--answers", "a.json", "--mistakes").out
    assert "Okoro:spa-guest: 'Lind' for 'Okoro' (wrong mention)" in shown


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("answer", "test.json", "-o", "test.json"), "is an input"),
        (("train", "train.jsonl", "-o", "."), "current directory"),
        (("train", "train.jsonl", "-o", "out", "--base", "./absent"), "There is no folder ./absent"),
        (("train", "train.jsonl", "-o", "out", "--device", "abacus"), "'abacus' is not available"),
        (("evaluate", "test.json", "--answers", "test.json"), "no text among the answers"),
    ],
)
def test_a_mistake_leaves_nothing_behind(cli, files, args, message):
    before = {path: path.read_bytes() for path in files.iterdir()}
    outcome = cli("reader", *args)
    assert outcome.status == 1
    assert message in outcome.err
    assert {path: path.read_bytes() for path in files.iterdir()} == before


def test_the_help_states_the_real_defaults(cli):
    shown = "".join(cli("reader", "train", "--help").out.split())
    defaults = inspect.signature(reader.train).parameters
    for name in ("base", "steps", "batch_size", "learning_rate"):
        assert f"[default:{defaults[name].default}]" in shown
