import json
import re
import shutil

import pytest
import torch
from builders import dialogue
from huggingface_hub import ModelCard
from peft import PeftModel
from transformers import AutoModelForSeq2SeqLM

from fewturn import FewturnError, Tracker, evaluate, train
from fewturn.dialogues.rows import to_dataset


def test_an_adapter_is_four_files_and_loads_as_it_was_saved(shots, tiny, saved):
    names = {file.name for file in saved.iterdir()}
    assert names == {"README.md", "adapter_config.json", "adapter_model.safetensors", "fewturn.json"}
    [loaded], [trained] = Tracker.from_pretrained(saved).adapters, train(shots, base=tiny, steps=2).adapters
    assert torch.equal(loaded.model.prompt_embeddings, trained.model.prompt_embeddings)
    assert (loaded.schema, loaded.typed, loaded.model.layout) == (trained.schema, trained.typed, trained.model.layout)


def test_a_loaded_adapter_is_loose_from_its_file_and_one_flipped_bit_is_refused(saved, tiny, tmp_path):
    weights = shutil.copytree(saved, tmp_path / "copy") / "adapter_model.safetensors"
    prompt_embeddings = Tracker.from_pretrained(weights.parent, base=tiny).adapters[0].model.prompt_embeddings
    before, content = prompt_embeddings.clone(), weights.read_bytes()
    with weights.open("r+b") as file:
        file.write(content[:-4] + bytes([content[-4] ^ 1]))
    assert torch.equal(prompt_embeddings, before)
    with pytest.raises(FewturnError, match="does not match its checksum"):
        Tracker.from_pretrained(weights.parent, base=tiny)


@pytest.mark.parametrize("extra", [{}, {"task_ids": torch.tensor([0])}])
def test_stock_generate_fails_loudly(saved, tiny_t5, extra):
    model = PeftModel.from_pretrained(AutoModelForSeq2SeqLM.from_pretrained(tiny_t5), saved)
    with pytest.raises((ValueError, IndexError, RuntimeError), match=r"task_ids|index"):
        model.generate(input_ids=torch.tensor([[5, 1]]), max_new_tokens=2, **extra)


def test_the_wrong_base_is_an_error_and_a_moved_one_is_not(saved, tiny_t5, tmp_path):
    moved = shutil.copytree(tiny_t5, tmp_path / "moved")
    assert Tracker.from_pretrained(saved, base=moved).domains == ("bikeshop",)
    tuned = AutoModelForSeq2SeqLM.from_pretrained(tiny_t5)
    tuned.encoder.final_layer_norm.weight.data += 0.01
    tuned.save_pretrained(moved)
    with pytest.raises(FewturnError, match=r"was trained on .* not on .*moved"):
        Tracker.from_pretrained(saved, base=moved)


def test_no_open_value_or_dialogue_text_is_stored(tiny, tmp_path):
    state = {"shop-who": "Zelda Quirk", "shop-phone": "5550177", "shop-tier": "platinum", "shop-size": "small"}
    rows = to_dataset([dialogue("order-quirk", ("", "Zelda Quirk on 5550177, platinum, small xylophone", state))])
    declared = {"who": {"values": ["Yuri Vexley"]}, "phone": {"values": ["5550199"]}, "tier": {"type": "categorical"}}
    schema = {"shop": declared | {"size": {"type": "categorical", "values": ["small", "jumbo"]}}}
    train(rows, schema=schema, base=tiny, steps=1).save_pretrained(tmp_path / "out")
    stored = b"".join(file.read_bytes() for file in (tmp_path / "out").iterdir()).lower()
    assert not re.search(rb"zelda|quirk|55501|platinum|xylophone|vexley", stored)
    assert b"jumbo" in stored


def test_the_card_holds_measured_scores_and_keeps_text_as_text(shots, held_out, tiny, tmp_path):
    tracker = train(shots, base=tiny, steps=0, schema={"bikeshop": {"day": {"description": "<img src=x> | [a](b)"}}})
    scores = evaluate(tracker, held_out)
    tracker.save_pretrained(tmp_path / "out")
    card = ModelCard.load(tmp_path / "out/README.md")
    assert card.data.library_name == "peft"
    assert [r.metric_value for r in card.data.eval_results] == [round(scores.jga, 2), round(scores.empty_jga, 2)]
    assert r"&lt;img src=x&gt; \| \[a\](b)" in card.text


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("adapter_model.safetensors", lambda data: data[:200], "damaged"),
        ("fewturn.json", lambda data: json.dumps(json.loads(data) | {"format": 99}).encode(), "Upgrade fewturn"),
        ("fewturn.json", lambda data: json.dumps(json.loads(data) | {"layout": 3}).encode(), "bad layout"),
        ("fewturn.json", lambda data: json.dumps(json.loads(data) | {"slots": {}}).encode(), "bad slots"),
        ("fewturn.json", lambda data: b"[]", "no fewturn adapter"),
    ],
)
def test_a_damaged_or_newer_adapter_gets_one_message(saved, tmp_path, file, change, message):
    copy = shutil.copytree(saved, tmp_path / "copy")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    with pytest.raises(FewturnError, match=message):
        Tracker.from_pretrained(copy)
