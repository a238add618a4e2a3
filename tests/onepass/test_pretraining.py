import json
import subprocess
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file

from fewturn import FewturnError, Tracker, evaluate, load_dataset, pretrain
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.formats.write import write_file
from fewturn.tracker import shipped
from fewturn.tracker.loading import load_base
from fewturn.tracker.pretraining import run
from fewturn.tracker.pretraining.detours import Detours
from fewturn.tracker.pretraining.mix import Mix, MixEntry, family, load_corpus
from fewturn.tracker.pretraining.stalls import Stalls
from fewturn.tracker.pretraining.variation import varied_schema


@pytest.fixture
def mix(example, tmp_path):
    """Writes a mix over the bundled example, with a domain withheld."""
    turns = [Turn("", "A tuner on Monday.", {"piano-day": ("monday",)})]
    write_file(to_dataset([Dialogue("p", ("piano",), turns)]), tmp_path / "piano.jsonl")

    def write(**settings):
        content = {"steps": 4, "rows": 2, "length": 256, "rank": 2, "scorings": 2}
        content |= {"corpora": [{"data": str(example / "train.jsonl"), "swapped": 0.5}]}
        (tmp_path / "mix.yaml").write_text(yaml.safe_dump(content | {"withheld": [{"data": "piano.jsonl"}]} | settings))
        return tmp_path / "mix.yaml"

    return write


def weights(folder):
    return load_file(folder / "adapter_model.safetensors") | load_file(folder / "heads.safetensors")


def test_the_command_writes_a_base_that_train_takes(cli, mix, tiny_t5, example, tmp_path):
    ended = cli("pretrain", "-o", tmp_path / "base", "--mix", mix(), "--base", tiny_t5)
    assert ended.status == 0, ended.err
    assert "Step 2, piano.jsonl: JGA" in ended.err and "predicting nothing" in ended.err
    assert "train.jsonl" in (tmp_path / "base" / "README.md").read_text()
    command = ["train", example / "train.jsonl", "--base", tmp_path / "base", "--steps", 1, "-o", tmp_path / "adapter"]
    assert cli(*command).status == 0
    assert Tracker.from_pretrained(tmp_path / "adapter").adapters[0].method == "onepass"


def test_an_interrupted_run_goes_on_to_the_same_weights(mix, tiny_t5, tmp_path, monkeypatch):
    pretrain(tmp_path / "whole", mix(), base=tiny_t5)
    loss, calls = run.summed_loss, []

    def doomed(*given):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return loss(*given)

    monkeypatch.setattr(run, "summed_loss", doomed)
    with pytest.raises(KeyboardInterrupt):
        pretrain(tmp_path / "broken", mix(), base=tiny_t5)
    pretrain(tmp_path / "broken", mix(), base=tiny_t5)
    assert len(calls) == 5
    np.testing.assert_equal(weights(tmp_path / "broken"), weights(tmp_path / "whole"))


def test_two_processes_share_a_run(mix, tiny_t5, tmp_path):
    settings = ["--mix", mix(steps=2), "--base", tiny_t5, "--dtype", "float32"]
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    command = [*launch, "--nproc-per-node", 2, "-m", "fewturn", "pretrain", "-o", tmp_path / "two", *settings]
    subprocess.run(list(map(str, command)), check=True, timeout=300)
    pretrain(tmp_path / "one", mix(steps=2), base=tiny_t5, dtype="float32")
    for name, alone in weights(tmp_path / "one").items():
        assert weights(tmp_path / "two")[name] == pytest.approx(alone, abs=1e-4)


def test_a_base_is_trained_further_on_the_users_own_dialogues(mix, tiny_base, tmp_path):
    pretrain(tmp_path / "more", mix(withheld=[]), base=tiny_base, data=[tmp_path / "piano.jsonl"], steps=1)
    stages = json.loads((tmp_path / "more" / "fewturn.json").read_bytes())["stages"]
    assert [[corpus["domains"] for corpus in stage["corpora"]] for stage in stages] == [
        [["bikeshop"]],
        [["bikeshop"], ["piano"]],
    ]
    for name, earlier in weights(tiny_base).items():
        assert weights(tmp_path / "more")[name] == pytest.approx(earlier, abs=0.05)
    assert load_base(tmp_path / "more").fingerprint != load_base(tiny_base).fingerprint


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"corpora": [{"data": "piano.jsonl"}]}, "piano .* is withheld"),
        ({"corpora": [{"data": "piano.jsonl", "only": ["harp"]}]}, "no dialogue in the domains"),
        ({"corpora": [{"data": "everyday", "split": "test"}]}, "test"),
        ({"corpora": []}, "no corpora"),
        ({"step": 3}, "step is wrong"),
    ],
)
def test_a_bad_mix_is_refused(mix, tiny_t5, tmp_path, settings, message):
    with pytest.raises(FewturnError, match=message):
        pretrain(tmp_path / "base", mix(**settings), base=tiny_t5)
    assert not (tmp_path / "base").exists()


def test_a_detour_gives_each_value_to_its_own_domain(tmp_path):
    def booking(domain, day):
        state = {f"{domain}-day": (day,)}
        turns = [Turn("", f"I need someone for my {domain}.", {}), Turn("Which day?", day, state)]
        return Dialogue(domain, (domain,), [*turns, Turn("Anything else?", "No.", state)])

    piano, roof = booking("piano", "monday"), booking("roof", "friday")
    write_file(to_dataset([piano, roof]), tmp_path / "two.jsonl")
    detours = Detours(load_corpus(MixEntry(data=str(tmp_path / "two.jsonl"))))
    orders = set()
    for seed in range(10):
        joined, asked = detours.add(piano, Random(seed))
        orders.add(joined.domains)
        changes = {turn.user: changed for turn, changed in zip(joined.turns, joined.changes(), strict=True) if changed}
        assert changes == {"monday": {"piano-day": ("monday",)}, "friday": {"roof-day": ("friday",)}}
        assert (list(asked), joined.turns[2].system) == (["roof-day"], "Anything else?")
    assert orders == {("piano", "roof"), ("roof", "piano")}


def test_a_stall_changes_nothing_and_the_answer_still_follows():
    day = {"piano-day": ("monday",)}
    turns = [Turn("Which day?", "monday", day), Turn("Fine. Any stairs?", "No, none", day | {"piano-stairs": ("no",)})]
    piano, stalls, answers = (
        Dialogue("p", ("piano",), [*turns, Turn("Is that all?", "Yes.", turns[1].state)]),
        Stalls(),
        set(),
    )
    for seed in range(40):
        stalled = stalls.add(piano, Random(seed))
        assert list(stalled.changes()) == [{}, day, {}, {"piano-stairs": ("no",)}, {}]
        assert [turn.system for turn in stalled.turns[::2]] == [turn.system for turn in piano.turns]
        assert stalled.turns[1].user.endswith("monday")
        answers.add(stalled.turns[3].user)
    assert len(answers) > 5
    assert all(answer.endswith(", none") for answer in answers)


@pytest.mark.parametrize("most", [10, 20])
def test_a_schemas_size_does_not_show_whether_the_dialogue_is_about_it(most):
    own, stranger = (Schema.from_dict({domain: {slot: {} for slot in "abcdefgh"}}) for domain in ("piano", "roof"))
    rng, sizes = Random(0), {"piano": Counter(), "roof": Counter()}
    for _ in range(1000):
        schema, _ = varied_schema([own], stranger, most, rng)
        for domain, counts in sizes.items():
            counts[sum(name.startswith(domain) for name in schema)] += 1
    assert all(sizes["piano"][size] > 40 for size in (1, 2, 3, 4, 8))
    assert all(abs(sizes["piano"][size] - sizes["roof"][size]) < 60 for size in range(9))


def test_a_score_on_what_the_base_has_read_says_so(base, example):
    tracker = Tracker.from_schema(example / "schema.yaml", base=base)
    read, unread = (evaluate(tracker, load_dataset(example / name)) for name in ("train.jsonl", "test.jsonl"))
    assert "base-read-this-corpus" in read.signature and "no few-shot score" in str(read)
    assert "base-read-this-corpus" not in unread.signature


@pytest.mark.parametrize("name", shipped.base_names())
def test_a_shipped_base_is_small_and_has_read_nothing_withheld(name):
    folder = shipped.base_folder(name)
    stages = json.loads((folder / "fewturn.json").read_bytes())["stages"]
    read = [corpus for stage in stages for corpus in stage["corpora"]]
    families = {family(domain) for corpus in read for domain in corpus["domains"]}
    withheld = [family(domain) for source in Mix.read(run.DEFAULT_MIX).withheld for domain in source.only]
    assert sum(file.stat().st_size for file in folder.iterdir()) < 25e6
    assert all(corpus["name"].endswith("/train") and corpus["license"] for corpus in read)
    assert families.isdisjoint([*withheld, "bikeshop", "florist"])
    assert ("restaurant" in families) == (name == "fewturn/small")
