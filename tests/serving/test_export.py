"""An export tracks as its source does, with only what its requirements name."""

import json
import shutil
import subprocess
import sys
from datetime import date, datetime
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import fewturn
from fewturn import FewturnError, Tracker
from fewturn.tracker.loading import load_base

EXAMPLE = Path(fewturn.__file__).parent / "example"
NOW = datetime(2027, 3, 3, 9)
BARE = """
import json, socket, sys
absent, folder = json.loads(sys.argv[1]), sys.argv[2]
sys.modules.update(dict.fromkeys(absent))
socket.socket.connect = None
import os, fewturn.cli
from fewturn import Tracker
from fewturn.serving.app import create_app
tracker = Tracker.from_pretrained(folder)
create_app(tracker).openapi()
every_type = {kind: {"type": kind} for kind in ("phone", "email", "duration", "number", "day", "boolean")}
other = Tracker.from_schema({"other": every_type}, base=folder).start()
other.update("Ring +44 20 7946 0958 or write to a@example.org on Monday, for twenty minutes. Ça va?")
other.correct({"other-phone": "+44 20 7946 0958", "other-duration": "twenty minutes", "other-number": "twelve"})
print(json.dumps([tracker.track(sys.argv[3:]), os.environ["ORT_DISABLE_TELEMETRY"]]))
fewturn.cli.main(["serve", "--help"])
"""


@pytest.fixture(scope="module")
def shots():
    return fewturn.load_dataset(EXAMPLE / "train.jsonl", schema=EXAMPLE / "schema.yaml")


@pytest.fixture(scope="module")
def adapter(shots, tiny_base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "adapter"
    fewturn.train(shots, base=tiny_base, steps=3, learning_rate=20, dtype="float32").save_pretrained(folder)
    return folder


def test_int8_gives_the_states_of_float32(garage, exported, talk):
    ours, theirs = exported.track(talk, now=NOW), garage.track(talk, now=NOW)
    assert ours == theirs and ours.typed == theirs.typed
    assert ours.typed["garage-day"] == date(2027, 3, 4)
    assert ours.confidence == pytest.approx(theirs.confidence, abs=0.1)


def test_it_runs_offline_on_its_requirements_alone(export, exported, talk, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    listed = {Requirement(line).name for line in (export / "requirements.txt").read_text().splitlines()} | {"fewturn"}
    absent = [
        module
        for module, owners in packages_distributions().items()
        if listed.isdisjoint(map(canonicalize_name, owners)) and module not in sys.stdlib_module_names
    ]
    assert {"torch", "transformers", "datasets", "onnx", "huggingface_hub"} <= set(absent)
    done = subprocess.run(
        [sys.executable, "-c", BARE, json.dumps(absent), export, *talk], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.partition("\n")[0]) == [exported.track(talk), "1"]


def test_several_adapters_keep_their_prompts_and_the_folder_can_move(adapter, tiny_base, cli, tmp_path):
    Tracker.from_schema({"taxi": {"to": {}}}, base=tiny_base).save_pretrained(tmp_path / "taxi")
    sources = [adapter, tmp_path / "taxi"]
    ended = cli(
        "export", "--adapter", sources[0], "--adapter", sources[1], "--dtype", "float32", "-o", tmp_path / "out"
    )
    assert ended.status == 0, ended.err
    ours, theirs = (
        Tracker.from_pretrained((tmp_path / "out").rename(tmp_path / "moved")),
        Tracker.from_pretrained(sources),
    )
    assert ours.schema == theirs.schema and ours.base.fingerprint == theirs.base.fingerprint
    assert ours.adapters[0].prompts.vectors.any()
    assert (ours.adapters[0].prompts.vectors == theirs.adapters[0].prompts.vectors).all()
    for name, source in (("ours", [tmp_path / "moved"]), ("theirs", sources)):
        flags = [word for folder in source for word in ("--adapter", folder)]
        assert cli("track", EXAMPLE / "test.jsonl", *flags, "-o", tmp_path / f"{name}.jsonl").status == 0
    assert (tmp_path / "ours.jsonl").read_bytes() == (tmp_path / "theirs.jsonl").read_bytes()
    assert cli("evaluate", EXAMPLE / "test.jsonl", "--adapter", tmp_path / "moved", "--domain", "bikeshop").status == 0
    with pytest.raises(FewturnError, match="trained"):
        fewturn.evaluate(ours, fewturn.load_dataset(EXAMPLE / "train.jsonl"), domain="bikeshop")


def test_exports_load_beside_each_other_and_beside_adapters_in_the_order_given(adapter, tiny_base, tmp_path):
    for name in ("taxi", "bus"):
        Tracker.from_schema({name: {"to": {}}}, base=tiny_base).export(tmp_path / name)
    first, second, third = Tracker.from_pretrained([tmp_path / "taxi", adapter, tmp_path / "bus"]).adapters
    assert (first.schema.domains, third.schema.domains) == (("taxi",), ("bus",))
    assert first.base is third.base and second.base is load_base(tiny_base)


@pytest.mark.parametrize(
    "file", ["model.onnx", "tables.safetensors", "tokenizer.json", "adapter-1/adapter_model.safetensors"]
)
def test_a_damaged_file_is_named(tiny_base, tmp_path, file):
    Tracker.from_schema({"taxi": {"to": {}}}, base=tiny_base).export(tmp_path / "out")
    (tmp_path / "out" / file).write_bytes((tmp_path / "out" / file).read_bytes()[:-9])
    with pytest.raises(FewturnError, match=f"damaged: {Path(file).name}"):
        Tracker.from_pretrained(tmp_path / "out")


def test_what_cannot_be_exported_is_refused_and_nothing_is_written(shots, adapter, garage, export, tiny_t5, tmp_path):
    generative = fewturn.train(shots, base=tiny_t5, steps=0, augment="none", drills=False)
    mixed = Tracker([*garage.adapters, *Tracker.from_pretrained(adapter).adapters])
    for tracker, words in ((generative, "plain T5"), (mixed, "one base"), (Tracker.from_pretrained(export), "already")):
        with pytest.raises(FewturnError, match=words):
            tracker.export(tmp_path / "out")
    with pytest.raises(FewturnError, match="float32, int8"):
        garage.export(tmp_path / "out", dtype="bfloat16")
    assert not list(tmp_path.iterdir())


def test_an_export_never_replaces_its_adapter(adapter, cli, tmp_path):
    copy = shutil.copytree(adapter, tmp_path / "copy")
    assert cli("export", "--adapter", copy, "-o", copy).status == 1
    assert not (copy / "model.onnx").exists()


def test_other_hardware_is_refused(export):
    with pytest.raises(FewturnError, match="CPU in int8"):
        Tracker.from_pretrained(export, dtype="bfloat16")
