import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from fewturn import Tracker, load_dataset
from fewturn.augmenters.values import Values
from fewturn.formats.write import write_file
from fewturn.tracker import tracker as tracker_module
from fewturn.tracker.generative.adapter import GenerativeAdapter

# The tiny model's answers are noise, so the user's last word stands in for each value that it gives.
SHORT_ANSWERS = """
from fewturn.tracker.generative import adapter
from fewturn.tracker.generative import model
from fewturn.tracker import tracker
patch(model, "MAX_ANSWER_TOKENS", 2)
patch(tracker, "_TURNS_AT_ONCE", 3)
patch(adapter, "interpret", lambda answer, slot, window, **_: window[-1].text.split()[-1] if answer else None)
"""
LAUNCHED = """
import json, sys
from fewturn import FewturnError, load_dataset, train
from fewturn.cli import main
from fewturn.processes import launched_group

commands, data, base = json.loads(sys.argv[1])
for command in commands:
    try:
        main(command)
    except SystemExit as end:
        assert not end.code
try:
    train(load_dataset(data), base=base, steps=1, augment=None, seed=launched_group().rank)
except FewturnError as error:
    print(error, file=sys.stderr)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_launched_processes_give_the_results_of_one(cli, saved, tiny_t5, example, tmp_path, monkeypatch):
    exec(SHORT_ANSWERS, {"patch": monkeypatch.setattr})
    data, gold = example / "train.jsonl", tmp_path / "gold.jsonl"
    write_file(load_dataset(example / "test.jsonl").take(5), gold)

    def commands(name):
        listed = [
            ["train", data, "--base", tiny_t5, "--steps", 3, "--augment", "none", "-o", tmp_path / name],
            ["track", gold, "--adapter", saved, "-o", tmp_path / f"{name}.jsonl"],
            ["evaluate", gold, "--adapter", saved, "--json"],
        ]
        return [[*map(str, command), "--dtype", "float32", "--device", "cpu"] for command in listed]

    script = tmp_path / "launched.py"
    script.write_text(f"patch = setattr\n{SHORT_ANSWERS}{LAUNCHED}")
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2", "--main_process_port", "0"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "RES_OPTIONS": "attempts:0"}  # torch would look 127.0.0.1 up in DNS
    two = subprocess.run(
        [sys.executable, *launch, script, json.dumps([commands("two"), str(data), str(tiny_t5)])],
        env=os.environ | loopback | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert two.returncode == 0, two.stderr
    alone = "".join(cli(*command).out for command in commands("one"))
    assert two.stdout == alone.replace(str(tmp_path / "one"), str(tmp_path / "two"))
    assert two.stderr.count("Training ") == 1
    assert two.stderr.count("training settings differ") == 2
    assert (tmp_path / "one.jsonl").read_text() == (tmp_path / "two.jsonl").read_text()
    assert "bikeshop-" in (tmp_path / "two.jsonl").read_text()
    first, second = (load_file(tmp_path / name / "adapter_model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(first["prompt_embeddings"], second["prompt_embeddings"], atol=1e-3, rtol=0)


@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_the_ray_example_gives_the_rows_of_one_process(saved, shots, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or its workers starve on a busy machine
    sources, output = shots.take(2), tmp_path / "tracked.jsonl"
    write_file(sources, tmp_path / "sources.jsonl")
    example = Path(__file__).parents[2] / "examples" / "ray_data.py"
    options = ["--adapter", saved, "--copies", "1", "--workers", "1", "-o", output]
    done = subprocess.run(
        [sys.executable, example, tmp_path / "sources.jsonl", *options], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    augmenter = Values(sources, seed=0)
    made = sources.map(augmenter, batched=True, features=augmenter.features)
    assert len(made) == 2
    assert load_dataset(output).to_list() == Tracker.from_pretrained(saved).track_dataset(made).to_list()


def test_tracking_holds_one_chunk_of_dialogues_at_a_time(saved, example, monkeypatch):
    sizes = []
    monkeypatch.setattr(tracker_module, "_TURNS_AT_ONCE", 8)
    monkeypatch.setattr(GenerativeAdapter, "changes", lambda _, points: sizes.append(len(points)) or [{}] * len(points))
    monkeypatch.setattr("fewturn.augmentation.streams.ROWS_IN_MEMORY", 5)
    dialogues = load_dataset(example / "test.jsonl")
    tracked = Tracker.from_pretrained(saved).track_dataset(dialogues)
    assert max(sizes) < 16 < sum(sizes)
    assert tracked.cache_files and list(tracked["id"]) == list(dialogues["id"])
