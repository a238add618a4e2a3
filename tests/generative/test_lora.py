from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from fewturn import FewturnError, Tracker, train
from fewturn.dialogues.rows import iter_dialogues
from fewturn.tracker.generative.queries import Query, window


@pytest.fixture(scope="module")
def loss(shots):
    query = Query("bikeshop-day", window(next(iter_dialogues(shots)).turns, 1, 2))
    return lambda tracker: tracker.adapters[0].model.loss([query], ["Tuesday"]).item()


def test_untrained_changes_change_nothing(shots, tiny, loss):
    assert loss(train(shots, base=tiny, steps=0, prompts={"lora": 2})) == loss(train(shots, base=tiny, steps=0))


def test_the_changes_are_trained_saved_and_kept_from_other_adapters(shots, tiny, loss, tmp_path):
    plain = train(shots, base=tiny, steps=0)
    before = loss(plain)
    changed = train(shots, base=tiny, steps=3, learning_rate=50, augment=None, prompts={"lora": 2})
    changed.save_pretrained(tmp_path / "lora")
    after = loss(changed)
    assert loss(Tracker.from_pretrained(tmp_path / "lora", dtype="float32")) == after
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(loss, [plain, changed] * 10)) == [before, after] * 10

    model = changed.adapters[0].model
    model.prompt_embeddings[torch.tensor([name.startswith("lora ") for name in model.layout.rows])] = 0
    assert loss(changed) != after


def test_a_rank_beyond_the_budget_is_refused(shots, tiny):
    with pytest.raises(FewturnError, match="a lower rank"):
        train(shots, base=tiny, prompts={"lora": 10**9})
