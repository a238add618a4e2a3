import json
from collections import Counter

import pytest

from fewturn import FewturnError, load_dataset
from fewturn.dialogues.about import UNSTATED, about
from fewturn.dialogues.align import find
from fewturn.dialogues.contexts import context_digest

CONTEXT = "USERTURN A taxi, please. USERTURN SYSTEMTURN Where to? SYSTEMTURN USERTURN The old mill. USERTURN "


def write_taxi(folder, question):
    answers = [{"text": "old mill", "answer_start": CONTEXT.index("old mill")}]
    asked = {"id": "7", "question": question, "is_impossible": "false", "answers": answers}
    (folder / "taxi").mkdir()
    for name in ("train", "dev", "test", "vel_dev"):
        content = {"data": [{"paragraphs": [{"context": CONTEXT, "qas": [asked]}] * 2}]}
        (folder / "taxi" / f"{name}.json").write_text(json.dumps(content))
    return folder


def test_marks_offsets_ids_and_slots(tmp_path):
    splits = load_dataset("mrcwoz", "taxi", data_dir=write_taxi(tmp_path, "Where is the ride to?"))
    first = splits["seed"][0]
    assert first["context"] == "User: A taxi, please.\nSystem: Where to?\nUser: The old mill."
    assert first["answers"] == {"text": ["old mill"], "answer_start": [50]}
    assert (first["domain"], first["slot"]) == ("taxi", "taxi-destination")
    assert splits["seed"]["dialogue_id"] == ["taxi-seed-1", "taxi-seed-2"]
    assert len({name for rows in splits.values() for name in rows["id"]}) == 8
    assert about(splits["seed"]).license == UNSTATED


def test_a_foreign_question_is_refused(tmp_path):
    with pytest.raises(FewturnError, match=r"train\.json.*no taxi question"):
        load_dataset("mrcwoz", "taxi", data_dir=write_taxi(tmp_path, "Who drives?"))


def test_the_released_data(real_data):
    splits = load_dataset("mrcwoz")
    rows = {split: dataset.to_list() for split, dataset in splits.items()}

    def counts(split):
        questions = Counter(row["domain"] for row in rows[split])
        dialogues = Counter({row["dialogue_id"]: row["domain"] for row in rows[split]}.values())
        return [(dialogues[domain], questions[domain]) for domain in ("hotel", "restaurant", "taxi")]

    assert {split: counts(split) for split in rows} == {
        "train": [(650, 2850), (1250, 4489), (321, 961)],
        "validation": [(60, 266), (52, 224), (55, 168)],
        "test": [(71, 317), (65, 316), (52, 156)],
        "seed": [(4, 15), (7, 31), (2, 6)],
    }
    everything = [row for part in rows.values() for row in part]
    assert len({row["id"] for row in everything}) == len(everything)
    assert all(r["context"].startswith(r["answers"]["text"][0], r["answers"]["answer_start"][0]) for r in everything)
    assert not any("TURN" in row["context"] for row in everything)
    schema = about(splits["seed"]).schema
    assert Counter(slot for slot, _ in {(r["slot"], r["question"]) for r in everything}) == dict.fromkeys(schema, 2)
    digests = {split: {context_digest(row["context"]) for row in rows[split]} for split in rows}
    assert (len(digests["train"] & digests["test"]), len(digests["seed"] & digests["test"])) == (2, 0)
    seed_text = " ".join(row["context"] for row in rows["seed"])
    assert all(find(value, seed_text) for slot in schema.values() for value in slot.values)
