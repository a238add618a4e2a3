import json
import shlex
import subprocess
import sys

import pytest

from fewturn.formats.write import write_file
from fewturn.tracker import shipped


def test_quickstart_prints_scores_and_a_next_command_that_works(cli, tiny_t5, tmp_path):
    folder, quick = tmp_path / "my start", ("--steps", 1, "--base", tiny_t5)
    result = cli("quickstart", folder, *quick)
    assert result.status == 0
    assert all(
        part in result.out for part in ("Before training", "After training", "predicting nothing", "User:", "MB")
    )
    assert cli(*shlex.split(result.out.splitlines()[-1])[1:], *quick).status == 0
    for name in ("train.jsonl", "test.jsonl"):
        (folder / name).write_text((folder / name).read_text().splitlines()[0])
    assert "1 dialogues to learn from" in cli("quickstart", folder, *quick).err
    assert (folder / "my-adapter/fewturn.json").exists()


def test_track_then_score_agrees_with_evaluate(cli, saved, example, tmp_path):
    gold, predicted = tmp_path / "gold.jsonl", tmp_path / "predicted.jsonl"
    gold.write_text((example / "test.jsonl").read_text().splitlines()[0])
    assert cli("track", gold, "--adapter", saved, "-o", predicted).status == 0
    scored = json.loads(cli("score", gold, predicted, "--json").out)
    result = cli("evaluate", gold, "--adapter", saved, "--json")
    assert f"Loaded {saved}" in result.err
    assert all(json.loads(result.out)[key] == scored[key] for key in ("jga", "empty_jga", "turns", "slot_f1"))


def test_a_chat_log_without_labels_is_tracked(cli, saved, tmp_path):
    (tmp_path / "log.jsonl").write_text('{"messages": [{"role": "user", "content": "Friday"}]}')
    assert cli("track", tmp_path / "log.jsonl", "--adapter", saved, "-o", tmp_path / "out.jsonl").status == 0
    assert "state" in json.loads((tmp_path / "out.jsonl").read_text())["turns"][0]


def test_a_converted_file_trains_the_same_adapter_as_its_source(cli, shots, tiny_t5, example, tmp_path):
    quick = ("--steps", 2, "--base", tiny_t5)
    cli("convert", example / "train.jsonl", "--schema", example / "schema.yaml", "-o", tmp_path / "shots.jsonl")
    cli("train", tmp_path / "shots.jsonl", "-o", tmp_path / "a", *quick)
    cli("train", example / "train.jsonl", "--schema", example / "schema.yaml", "-o", tmp_path / "b", *quick)
    assert (tmp_path / "a/adapter_model.safetensors").read_bytes() == (
        tmp_path / "b/adapter_model.safetensors"
    ).read_bytes()


def test_folds_and_recorded_scores(cli, tiny_t5, example, tmp_path):
    quick = ("--steps", 1, "--base", tiny_t5, "--augment", "none")
    assert json.loads(cli("evaluate", example / "train.jsonl", "--folds", 2, "--json", *quick).out)["dialogues"] == 5
    cli("train", example / "test.jsonl", "-o", tmp_path / "out", "--prompt", "word-mapping=false", *quick)
    cli("evaluate", example / "train.jsonl", "--adapter", tmp_path / "out", "--record")
    assert "model-index" in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train DATA -o .", "current directory"),
        ("train DATA -o mine", "that fewturn wrote"),
        ("train DATA -o out --split test", "final scores"),
        ("train DATA -o out --base mine", "Cannot load the base model"),
        ("train DATA -o out --base TINY --device warp", "not available"),
        ("track DATA --adapter ADAPTER -o DATA", "is an input"),
        ("track DATA -o out.jsonl", "either --adapter"),
        ("evaluate DATA", "either --adapter"),
        ("evaluate DATA --adapter mine", "no fewturn adapter"),
        ("evaluate DATA --adapter ADAPTER", "overlap"),
        ("evaluate DATA --adapter ADAPTER --steps 3", "no effect"),
        ("quickstart mine", "that fewturn wrote"),
    ],
)
def test_a_mistake_ends_with_one_message(cli, saved, tiny_t5, example, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/data.jsonl").write_bytes((example / "train.jsonl").read_bytes())
    names = {"DATA": "mine/data.jsonl", "ADAPTER": saved, "TINY": tiny_t5}
    result = cli(*(names.get(word, word) for word in command.split()))
    assert (result.status, result.out) == (1, "")
    assert message in result.err.splitlines()[-1]
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "data.jsonl"]


def test_help_and_data_commands_do_not_import_torch(example, tmp_path):
    data = str(example / "train.jsonl")
    commands = [["--help"], ["check", data], ["show", data], ["score", data, data], ["build", data, "-o", "built"]]
    commands += [["convert", data, "-o", "a.csv"], ["augment", data, "-o", "b.jsonl", "--method", "values", "-n", "5"]]
    script = f"""
import sys
from fewturn.cli import main
for command in {commands}:
    try:
        main(command)
    except SystemExit as end:
        assert not end.code, command
    assert "torch" not in sys.modules, command
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_evaluate_takes_a_built_in_adapter_and_writes_a_report(cli, saved, held_out, tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "HOME", saved.parent)
    monkeypatch.setattr(shipped, "NAMES", (saved.name,))
    write_file(held_out, gold := tmp_path / "gold.jsonl")
    assert "is an input" in cli("evaluate", gold, "--adapter", saved.name, "--report", gold).err
    assert cli("evaluate", gold, "--adapter", saved.name, "--report", tmp_path / "report.html").status == 0
    assert "bikeshop-day" in (tmp_path / "report.html").read_text(encoding="utf-8")
