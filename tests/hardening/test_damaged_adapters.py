"""An adapter with any part damaged is refused with one message, or else tracks, is scored and can be saved."""

import json
import shutil

import pytest
import torch
from builders import dialogue
from fuzzing import ODD, paths_in, put
from safetensors.torch import load_file, save_file

from fewturn import FewturnError, Tracker, evaluate, train
from fewturn.dialogues.rows import to_dataset
from fewturn.formats.folder import file_sha256
from fewturn.modeling.backbone import Backbone
from fewturn.tracker.card import adapter_card
from fewturn.tracker.generative import model

WEIGHTS = "adapter_model.safetensors"


def rows(name):
    return to_dataset([dialogue(name, ("", f"A small one for {name}.", {"shop-size": "small"}))])


@pytest.fixture(scope="module")
def sound(tiny, tmp_path_factory):
    tracker = train(
        rows("Lind"), schema={"shop": {"size": {"type": "categorical", "values": "small"}}}, base=tiny, steps=0
    )
    evaluate(tracker, rows("Vega"))
    tracker.save_pretrained(folder := tmp_path_factory.mktemp("sound") / "shop")
    return folder


@pytest.fixture
def folder(sound, tmp_path, loaded_once):
    return shutil.copytree(sound, tmp_path / "shop")


def test_any_field_of_the_side_file(folder, monkeypatch):
    monkeypatch.setattr(model, "MAX_ANSWER_TOKENS", 2)
    side, refused = json.loads((folder / "fewturn.json").read_bytes()), set()
    for path in paths_in(side):
        for odd in ODD:
            (folder / "fewturn.json").write_text(json.dumps(put(side, path, odd)))
            try:
                tracker = Tracker.from_pretrained(folder)
            except FewturnError as error:
                assert str(folder) in str(error), (path, odd)
                refused.add(path)
                continue
            if path[0] in ("layout", "slots", "typed"):
                assert tracker.track(["", "Yes?", "A small one."]).keys() <= {"shop-size"}, (path, odd)
            else:
                assert "shop-size" in adapter_card(tracker.adapters[0], "base", "shop"), (path, odd)
    assert {path[0] for path in refused} == side.keys() - {"files", "card_lines"}


@pytest.mark.parametrize("field", ["start", "no_change"])
@pytest.mark.parametrize("tokens", [[], [-1], [10**6]])
def test_bad_token_numbers(cli, folder, tmp_path, field, tokens):
    side = json.loads((folder / "fewturn.json").read_bytes())
    (folder / "fewturn.json").write_text(json.dumps(put(side, ("layout", "slots", "shop-size", field), tokens)))
    (tmp_path / "log.jsonl").write_text('{"turns": [{"user": "Hello"}]}')
    ran = cli("track", tmp_path / "log.jsonl", "--adapter", folder, "-o", tmp_path / "out.jsonl")
    assert (ran.status, ran.err.count("is damaged"), (tmp_path / "out.jsonl").exists()) == (1, 1, False)


@pytest.mark.parametrize("name", ["fewturn.json", WEIGHTS])
def test_a_file_cut_at_any_length(folder, name):
    whole = (folder / name).read_bytes().rstrip()
    for length in (0, 1, 7, 8, 9, 100, len(whole) // 2, len(whole) - 1):
        (folder / name).write_bytes(whole[:length])
        with pytest.raises(FewturnError, match=f"damaged: {name}"):
            Tracker.from_pretrained(folder)


@pytest.mark.parametrize(
    "change",
    [
        lambda b: b[:-1],
        lambda b: b.repeat(2, 1),
        lambda b: b[:, :-1],
        lambda b: b[0, 0],
        lambda b: b / 0,
        torch.Tensor.long,
    ],
)
def test_other_weights(folder, change):
    prompt_embeddings = load_file(folder / WEIGHTS)["prompt_embeddings"].clone()
    save_file({"prompt_embeddings": change(prompt_embeddings).contiguous()}, folder / WEIGHTS)
    side = json.loads((folder / "fewturn.json").read_bytes()) | {"checksums": {WEIGHTS: file_sha256(folder / WEIGHTS)}}
    (folder / "fewturn.json").write_text(json.dumps(side))
    with pytest.raises(FewturnError, match=r"damaged: .* does not match fewturn"):
        Tracker.from_pretrained(folder)


def test_a_cut_base_model(tiny_t5, tmp_path):
    weights = shutil.copytree(tiny_t5, tmp_path / "base") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(FewturnError, match="Cannot load the base model"):
        Backbone.load(weights.parent)
