from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from fewturn import train
from fewturn.dialogues.rows import iter_dialogues
from fewturn.modeling.backbone import Backbone
from fewturn.tracker.generative.model import MAX_ANSWER_TOKENS, PromptModel
from fewturn.tracker.generative.queries import Query, window


@pytest.fixture(scope="module")
def model(shots, flan):
    return train(shots, base=flan, steps=0).adapters[0].model


@pytest.fixture(scope="module")
def queries(shots, model):
    turns = next(iter_dialogues(shots)).turns
    slots = [slot for slot in model.layout.slots if slot != "bikeshop-"]
    return [Query(slot, window(turns, index, 2)) for index in range(2) for slot in slots]


@pytest.fixture(scope="module")
def stock(flan):
    return AutoModelForSeq2SeqLM.from_pretrained(flan.name, dtype=torch.float32).requires_grad_(False)


def test_answers_and_confidences_are_those_of_stock_generate(model, queries, stock):
    vectors, mask = model.embed(queries)
    refusal = model.layout.slots[queries[0].slot].no_change
    output = stock.generate(
        inputs_embeds=vectors,
        attention_mask=mask,
        max_new_tokens=MAX_ANSWER_TOKENS,
        begin_suppress_tokens=refusal,
        output_logits=True,
        return_dict_in_generate=True,
    )
    answers = model.answer(queries, 1)
    texts = model.backbone.tokenizer.batch_decode(output.sequences, skip_special_tokens=True)
    assert [answer.text for answer in answers] == texts
    assert len({len(text.split()) for text in texts}) > 1
    changing = 1 - output.logits[0].softmax(-1)[:, refusal[0]]
    assert [answer.confidence for answer in answers] == pytest.approx(changing.tolist(), abs=1e-4)


def test_gradients_are_those_of_the_stock_model(model, queries, stock):
    def gradient(backbone):
        trained = PromptModel(backbone, model.layout, model.prompt_embeddings.clone().requires_grad_())
        return torch.autograd.grad(trained.loss(queries[:3], ["", "next Tuesday", "two"]), trained.prompt_embeddings)[0]

    ours, theirs = gradient(model.backbone), gradient(replace(model.backbone, model=stock))
    assert theirs.norm() > 0
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()


def test_a_query_gets_the_same_answer_alone_as_in_a_batch(model, queries):
    default = PromptModel(Backbone.load(model.backbone.name, "cpu"), model.layout, model.prompt_embeddings)
    together, alone = default.answer(queries, 1), [default.answer([query], 1)[0] for query in queries]
    assert [answer.text for answer in together] == [answer.text for answer in alone]
    assert [answer.confidence for answer in together] == pytest.approx([a.confidence for a in alone], abs=1e-4)
