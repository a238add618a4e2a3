import re
import sys

import pytest
import torch
from safetensors.torch import load_file

from fewturn import train
from fewturn.dialogues.rows import iter_dialogues
from fewturn.tracker.generative.queries import Query, window


@pytest.mark.parametrize(
    "prompts", [None, {"prefix": True, "reiteration": True, "segments": False, "window": 4}, {"lora": 12}]
)
def test_the_cards_snippet_gives_the_same_answers(shots, held_out, flan, tmp_path, monkeypatch, prompts):
    monkeypatch.chdir(tmp_path)
    tracker = train(shots, base=flan, steps=3, batch_size=2, augment=None, prompts=prompts)
    if prompts == {"lora": 12}:
        tracker.adapters[0].model.prompt_embeddings[-336:].normal_(0, 11, generator=torch.Generator().manual_seed(0))
    tracker.save_pretrained("out")
    assert sum(t.numel() for t in load_file("out/adapter_model.safetensors").values()) <= 271_360
    snippet = re.findall(r"```python\n(.*?)```", (tmp_path / "out/README.md").read_text(), re.DOTALL)[-1]
    imported = set(re.findall(r"^(?:from|import) (\w+)", snippet, re.MULTILINE))
    assert imported - sys.stdlib_module_names == {"torch", "transformers", "peft"}
    exec(snippet, names := {})

    model, turns = tracker.adapters[0].model, next(iter_dialogues(held_out)).turns
    said = [text for turn in turns for text in (turn.system, turn.user)][1:]
    cases = [(slot, index) for slot in tracker.schema for index in (0, 2)]
    options = model.layout.options
    ours = model.answer([Query(slot, window(turns, index, options.window)) for slot, index in cases], options.threshold)
    assert [names["answer"](slot, said[: 2 * index + 1]) for slot, index in cases] == [answer.text for answer in ours]
    assert any(answer.text for answer in ours)
