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


def test_two_predictions_are_compared(cli, tmp_path):
    gold, weak = write(tmp_path / "gold.jsonl", *"abcdefgh"), write(tmp_path / "weak.jsonl", *"azzzzzzz")
    figures = json.loads(cli("score", gold, weak, gold, "--json").out)
    assert [figures[side][key] for side in ("first", "second") for key in ("jga", "empty_jga")] == [56.25, 50, 100, 50]
    assert (figures["difference"], figures["p_value"], figures["better"], figures["worse"]) == (43.75, 1 / 64, 7, 0)
    assert 0 < figures["difference_interval"][0] < 43.75 < figures["difference_interval"][1]
    printed = cli("score", gold, gold, weak).out
    assert "-43.75" in printed and f"p = 0.016. {gold} is better" in printed and printed.count(" 50.00") == 2


def test_a_comparison_names_the_faulty_file_and_gives_sheets_a_domain(cli, tmp_path):
    sheet, rows = tmp_path / "sheet.csv", write(tmp_path / "rows.jsonl", "Ada")
    sheet.write_text("id,system,user,guest\nd0,,Hi,\n,,Book,Ada\n")
    figures = json.loads(cli("score", sheet, sheet, rows, "--json").out)
    assert (figures["first"]["jga"], figures["second"]["jga"]) == (100, 100)
    ended = cli("score", rows, rows, write(tmp_path / "long.jsonl", "Ada", "Eve"))
    assert (ended.status, ended.out) == (1, "")
    assert "long.jsonl: The gold data lacks" in ended.err


def test_the_report_replaces_an_earlier_one_but_no_input(cli, tmp_path):
    gold, guess = write(tmp_path / "gold.jsonl", "Ada"), write(tmp_path / "guess.jsonl", "Eve")
    page = tmp_path / "report.html"
    page.write_text("earlier")
    assert cli("score", gold, guess, "--report", page, "--json").out == cli("score", gold, guess, "--json").out
    assert "Eve" in page.read_text(encoding="utf-8")
    ended = cli("score", gold, gold, guess, "--report", guess)
    assert (ended.status, ended.out, ended.err.count("\n")) == (1, "", 1)
    assert "is an input" in ended.err and "Eve" in guess.read_text()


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
