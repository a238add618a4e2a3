import json

import pytest

from fewturn import load_dataset, score


def write(path, *values):
    rows = [
        {"id": f"d{number}", "turns": [{"user": "Hi", "state": {}}, {"user": "Book", "state": {"spa-guest": value}}]}
        for number, value in enumerate(values)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_json_has_the_main_figures(cli, tmp_path):
    gold, guess = write(tmp_path / "gold.jsonl", "Ada", "Eve"), write(tmp_path / "guess.jsonl", "ada", "Bo")
    figures = json.loads(cli("score", gold, guess, "--json", "--train", write(tmp_path / "train.jsonl", "Ada")).out)
    assert [figures[key] for key in ("jga", "empty_jga", "turns", "seen_f1", "unseen_f1")] == [75, 50, 4, 100, 0]
    assert "Joint goal accuracy       50.00" in cli("score", gold, guess, "--profile", "exact", "--domain", "spa").out


def test_a_sheet_with_no_domain_takes_that_of_the_other_side(cli, tmp_path):
    sheet, rows = tmp_path / "sheet.csv", write(tmp_path / "rows.jsonl", "Ada")
    sheet.write_text("id,system,user,guest\nd0,,Hi,\n,,Book,Ada\n")
    for sides in ((sheet, rows), (rows, sheet)):
        assert json.loads(cli("score", *sides, "--json").out)["jga"] == 100


def test_a_missing_dialogue_is_one_message(cli, tmp_path):
    ended = cli("score", write(tmp_path / "gold.jsonl", "Ada", "Eve"), write(tmp_path / "guess.jsonl", "Ada"))
    assert (ended.status, ended.out) == (1, "")
    assert "missing for 1 of 2 dialogues ('d1')" in ended.err


def test_the_floors_of_multiwoz(real_data):
    test = load_dataset("multiwoz", split="test")
    expected = {
        "attraction": (396, 3114, 22.45),
        "hotel": (394, 3204, 19.51),
        "restaurant": (437, 3359, 15.81),
        "taxi": (195, 1550, 59.35),
        "train": (495, 3808, 22.82),
    }
    for domain, figures in expected.items():
        scores = score(test, test, domain=domain)
        assert (scores.dialogues, scores.turns, scores.empty_jga) == pytest.approx(figures, abs=0.005)
        assert scores.jga == 100
