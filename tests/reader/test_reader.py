import json
import random

import pytest
import torch
from datasets import Dataset, DatasetDict, concatenate_datasets
from loopback_hub import upload_model
from peft import AutoPeftModelForQuestionAnswering
from transformers import AutoModelForQuestionAnswering

from fewturn import FewturnError, reader
from fewturn.dialogues.rows import iter_rows
from fewturn.reader import Reader
from fewturn.reader.backbone import span_logits
from fewturn.reader.training import excerpt

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"


def weights(model):
    return torch.cat([w.flatten() for name, w in model.model.named_parameters() if "lora_B" in name])


def test_training_teaches_the_task(base, trained, visits):
    new = visits("A sauna.")
    assert reader.evaluate(Reader.from_pretrained(base), new).exact_match < 100
    assert reader.evaluate(trained, new).exact_match == 100
    assert trained.ask(["Hello.", "Who?", "It is for Lind, thanks."], "Which guest?") == "Lind"


def test_the_window_slides_over_a_long_dialogue(base, visits):
    rows = visits("A massage.", chat=40)
    model = reader.train(rows, base, steps=80, learning_rate=0.02)
    row = visits("A sauna.", chat=60)[0]
    windows = list(model.windows([row]))
    assert len(windows) > 10
    assert max(map(len, windows)) == 64
    assert windows[0].target() == (0, 0)
    first, last = windows[-1].target()
    assert row["context"][windows[-1].spans[first][0] : windows[-1].spans[last][1]] == "Quillfeather"
    assert reader.evaluate(model, visits("A sauna.", chat=60)).exact_match == 100


def test_an_excerpt_keeps_whole_lines_the_answer_and_the_question_before_it(visits):
    rng = random.Random(0)
    for row in [*iter_rows(visits("Hi.", chat=40)), *iter_rows(visits("Hi."))] * 5:
        part = excerpt(row, rng)
        assert f"\n{part['context']}\n" in f"\n{row['context']}\n"
        assert "System: Who?" in part["context"]
        assert len(part["context"].split()) < 80
        assert part["context"].startswith(row["answers"]["text"][0], part["answers"]["answer_start"][0])


def test_a_seed_fixes_the_result(base, visits):
    first, again, other = (weights(reader.train(visits("Hi."), base, steps=3, seed=seed)) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("merge", [False, True])
def test_a_saved_reader_gives_the_same_scores_with_and_without_fewturn(trained, visits, tmp_path, merge):
    rows = visits("A sauna.")
    trained.save_pretrained(tmp_path / "out", merge=merge)
    assert (tmp_path / "out" / "model.safetensors").exists() == merge
    loaded = Reader.from_pretrained(tmp_path / "out")
    assert loaded.answer(rows) == trained.answer(rows)
    assert loaded.record.digests == trained.record.digests
    stock = (AutoModelForQuestionAnswering if merge else AutoPeftModelForQuestionAnswering).from_pretrained(
        tmp_path / "out"
    )
    windows = list(trained.windows(rows.to_list()))
    theirs, ours = (span_logits(model, trained.tokenizer, windows)[0] for model in (stock.eval(), trained.model))
    assert torch.allclose(theirs, ours, atol=0.3)


def test_push_and_pull_carry_no_training_text(base, trained, visits, hub, tmp_path):
    with pytest.raises(FewturnError, match="--merge"):
        trained.push_to_hub("me/spa")
    trained.save_pretrained(tmp_path / "whole", merge=True)
    assert not any(str(base).encode() in file.read_bytes() for file in (tmp_path / "whole").iterdir())

    trained = reader.train(visits("A massage."), upload_model(base, "me/bert"), steps=60, learning_rate=0.02)
    trained.push_to_hub("me/spa")
    assert reader.evaluate(Reader.from_pretrained("me/spa", revision="v1"), visits("A sauna.")).f1 == 100
    trained.save_pretrained(folder := tmp_path / "adapter")
    assert len(list(folder.iterdir())) == 4
    assert not any(word in file.read_bytes() for file in folder.iterdir() for word in (b"Quillfeather", b"massage"))


def test_training_dialogues_are_refused_also_behind_synthetic_rows(base, trained, visits):
    with pytest.raises(FewturnError, match=r"4 of 4 questions.*overlap"):
        reader.evaluate(trained, visits("a MASSAGE"))
    made = visits("Hi.").map(lambda row: {"source_digests": trained.record.digests[:1]})
    tested = concatenate_datasets([visits("A massage.").take(1), visits("A sauna.").skip(1)])
    with pytest.raises(FewturnError, match="1 of 4 questions"):
        reader.evaluate(reader.train(made, base, steps=1), tested)


def test_excluded_dialogues_and_the_test_split_are_not_learned(base, visits):
    rows = visits("Hi.")
    model = reader.train(rows, base, steps=1, exclude=rows.select([0]))
    assert reader.evaluate(model, rows.select([0])).questions == 1
    assert model.record.training["questions"] == 3
    with pytest.raises(FewturnError, match="test split"):
        reader.train(DatasetDict(test=rows), base)


def test_unanswerable_questions_teach_it_to_give_no_answer(base, visits):
    none = {"context": "User: Nobody.", "answers": {"text": [], "answer_start": []}}
    rows = visits("Hi.").to_list()
    model = reader.train(Dataset.from_list([*rows, rows[0] | none | {"id": "x"}]), base, steps=80, learning_rate=0.02)
    assert model.ask("User: Nobody.", rows[0]["question"]) == ""
    assert model.ask("User: Nobody.", rows[0]["question"], allow_empty=False) == "Nobody"
    assert model.ask(rows[1]["context"], rows[1]["question"]) == "Okoro"
    assert model.ask("", "Who?", allow_empty=False) == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answers": {"text": ["Lind"], "answer_start": [0]}}, "not at"),
        ({"id": "same"}, "Two questions have the id"),
        ({"question": "why " * 40}, "longer than 32 tokens"),
        ({"answers": None}, 'has no "answers"'),
    ],
)
def test_bad_rows_are_refused(base, visits, change, message):
    with pytest.raises(FewturnError, match=message):
        reader.train(Dataset.from_list([row | change for row in visits("Hi.")]), base, steps=1)


def test_folders_that_are_no_reader_are_refused(base, trained, visits, tmp_path):
    with pytest.raises(FewturnError, match="Cannot load the base model"):
        Reader.from_pretrained(tmp_path)
    with pytest.raises(FewturnError, match="There is no folder"):
        Reader.from_pretrained(tmp_path / "absent")
    headless = Reader.from_pretrained(base)
    headless.model.bert.save_pretrained(tmp_path / "headless")
    headless.tokenizer.save_pretrained(tmp_path / "headless")
    with pytest.raises(FewturnError, match="not trained to answer"):
        Reader.from_pretrained(tmp_path / "headless")
    out = tmp_path / "out"
    trained.save_pretrained(out)
    with pytest.raises(FewturnError, match="is an adapter"):
        reader.train(visits("Hi."), out)
    (out / "adapter_model.safetensors").write_bytes(b"cut short")
    with pytest.raises(FewturnError, match="damaged"):
        Reader.from_pretrained(out)
    for side, message in (({"kind": "reader", "format": 3}, "Upgrade"), ({"kind": "adapter"}, "is no fewturn reader")):
        (out / "fewturn.json").write_text(json.dumps(side))
        with pytest.raises(FewturnError, match=message):
            Reader.from_pretrained(out)


def test_a_real_model_answers_before_and_after_training(visits, tmp_path):
    talk = ["I need a taxi to the station.", "Where from?", "From Willow Court, at 9:15."]
    reader.train(visits("Hi."), DISTILBERT, steps=2).save_pretrained(tmp_path)
    assert (tmp_path / "adapter_model.safetensors").stat().st_size < 3e6
    for name in (DISTILBERT, tmp_path):
        assert Reader.from_pretrained(name).ask(talk, "At what time does the taxi leave?") == "9:15"
