"""The neural parts: on a tiny T5, and once with the shipped weights."""

import shutil
from random import Random
from types import SimpleNamespace

import pytest
import torch
from builders import dialogue
from datasets import concatenate_datasets
from peft import PeftModel
from transformers import T5Config, T5ForConditionalGeneration

from fewturn import FewturnError, augment, train_coco
from fewturn.augmenters.coco import tracking
from fewturn.augmenters.coco.cache import remembered
from fewturn.augmenters.coco.examples import Variations, real_examples
from fewturn.augmenters.coco.folder import SHIPPED, read_record
from fewturn.augmenters.coco.models import Models
from fewturn.augmenters.coco.neural.beams import Choice, beam_search
from fewturn.augmenters.coco.neural.generator import Generator
from fewturn.augmenters.coco.neural.loading import load_base
from fewturn.augmenters.coco.neural.lora import encode, tuned
from fewturn.augmenters.coco.prompts import case_for
from fewturn.augmenters.coco.values import NewValues
from fewturn.dialogues.align import find
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.formats.write import write_file
from fewturn.tracker.updates import Update


def test_beam_search_agrees_with_transformers():
    torch.manual_seed(0)
    sizes = {"vocab_size": 6, "d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
    t5 = T5ForConditionalGeneration(T5Config(**sizes, decoder_start_token_id=0)).eval().requires_grad_(False)
    t5.lm_head.weight = torch.nn.Parameter(torch.randn(6, 16) / 2, requires_grad=False)
    rng = Random(0)
    inputs = [rng.choices(range(2, 6), k=rng.randint(2, 11)) for _ in range(12)]
    search = {"num_beams": 5, "num_return_sequences": 5, "early_stopping": True, "max_new_tokens": 40}
    stock = [[row[1:] for row in t5.generate(torch.tensor([ids]), **search).tolist()] for ids in inputs]
    words, everything = tuned(t5), torch.ones(len(inputs), 6, dtype=torch.bool)
    free = Choice(torch.arange(6), everything, everything, ~everything[:, None])
    ours = beam_search(t5, words, *encode(t5.encoder, inputs), free, [40] * 12)
    ended = [(own, rows) for own, rows in zip(ours, stock, strict=True) if all(1 in row for row in rows)]
    assert len(ended) > 6
    for own, rows in ended:
        assert own == [row[: row.index(1)] for row in rows]
    bound = free._replace(
        allowed=everything & (free.vocabulary != 5), needs=everything[:, None] & (free.vocabulary == 4)
    )
    beams = [beam for own in beam_search(t5, words, *encode(t5.encoder, inputs), bound, [40] * 12) for beam in own]
    assert len(beams) > 30 and all(4 in beam and 5 not in beam for beam in beams)
    short = beam_search(t5, words, *encode(t5.encoder, inputs), free, [3, 40] * 6)
    assert short[1::2] == ours[1::2] and {len(beam) < 3 for own in short[::2] for beam in own} == {True}


def test_variations_keep_text_and_labels_together(trips):
    dialogues = list(iter_dialogues(trips))
    schema = infer_schema(dialogues)
    examples = list(real_examples(dialogues, schema))
    assert [len(example.values) for example in examples] == [2, 1] * 3
    variations = Variations(examples, NewValues(schema, dialogues, "mixed", "train"), Random(0))
    varied = [variations.of(example) for example in examples[:2] * 50]
    for example in varied:
        said = {slot: example.user[slice(*places[0])].lower() for slot, places in example.mentions.items()}
        assert said == {slot: value.lower() for slot, value in example.values.items()}
    assert len({example.user for example in varied}) > 20 and max(len(example.values) for example in varied) == 3


def test_only_a_sentence_that_shows_its_slot_is_joined_to_another_turn(schema):
    said = {"It is 3.": "people", "We stay 3 nights.": "nights", "Make it north.": "area"}
    dialogues = [
        dialogue(text, ("Go on.", text, {f"inn-{slot}": "north" if slot == "area" else "3"}))
        for text, slot in said.items()
    ]
    variations = Variations(list(real_examples(dialogues, schema)), NewValues(schema, [], "mixed", "train"), Random(0))
    assert [sentence.user for sentence in variations.sentences["inn"]] == ["We stay 3 nights.", "Make it north."]


@pytest.fixture(scope="module")
def two_domains(trips):
    return concatenate_datasets(
        [trips, to_dataset([dialogue("i", ("", "A zebra inn up north.", {"inn_2-area": "north"}))])]
    )


@pytest.fixture(scope="module")
def tiny(two_domains, tiny_t5, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coco") / "models"
    train_coco(two_domains, folder, without="Inn", base=tiny_t5, classifier="fewturn/small", steps=2)
    return folder


def test_training_writes_a_peft_folder_that_has_not_seen_the_domain_left_out(tiny, tiny_t5):
    record = read_record(tiny)
    assert (record.domains, record.dialogues, record.generator.steps) == (["train"], 3, 2)
    assert "these domains: train." in (tiny / "README.md").read_text()
    assert {path.suffix for path in tiny.rglob("*.*")} == {".json", ".md", ".safetensors"}
    model = PeftModel.from_pretrained(load_base(str(tiny_t5))[0], str(tiny / "generator"))
    assert all(weight.any() for name, weight in model.named_parameters() if "lora_B" in name)


def test_models_that_say_nothing_right_leave_substitution_and_are_asked_once(trips, tiny, monkeypatch):
    monkeypatch.setenv("FEWTURN_COCO", str(tiny))
    rows = augment(trips, "coco", 4)
    assert set(rows["method_path"]) == {"substituted"}
    monkeypatch.setattr(Generator, "answer", None)
    assert augment(trips, "coco", 4).to_list() == rows.to_list()


def test_the_command_goes_on_from_earlier_models_with_several_files(two_domains, tiny, cli, tmp_path):
    files = [tmp_path / "trips.jsonl", tmp_path / "inns.jsonl"]
    for rows, file in zip((range(3), [3]), files, strict=True):
        write_file(two_domains.select(rows), file)
    command = ["coco", "train", *files, "--init", tiny, "--steps", 1, "-o"]
    assert "has seen inn_2, train" in cli(*command, tmp_path / "more").out
    assert Models(tmp_path / "more").version != Models(tiny).version
    assert read_record(tmp_path / "more").classifier_base == "fewturn/small"
    assert "have seen train" in cli(*command, tmp_path / "unfair", "--without", "train").err
    assert "is an input" in cli(*command, tiny).err
    assert not (tmp_path / "unfair").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("fewturn.json", b'"format": 2', b'"format": 3', "has format 3"),
        ("fewturn.json", b'"domains"', b'"domain"', "bad domains"),
        ("fewturn.json", b'"base_fingerprint": "', b'"base_fingerprint": "0', "their own base"),
        ("generator/extras.safetensors", b"{", b"[", "does not match its checksum"),
    ],
)
def test_damaged_models_get_one_message(trips, tiny, tmp_path, file, old, new, message):
    path = shutil.copytree(tiny, tmp_path / "copy") / file
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(FewturnError, match=message):
        augment(trips, "coco", 2, seed=99, models=tmp_path / "copy")


def test_the_cache_answers_by_content_and_a_broken_one_is_passed_over(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("FEWTURN_CACHE", str(tmp_path))
    asked = []

    def answer(new):
        asked.append(new)
        return [word.upper() for word in new]

    assert remembered("v1", ["a", "b", "a"], answer) == ["A", "B", "A"]
    assert remembered("v1", ["b", "c"], answer) == remembered("v2", ["b", "c"], answer) == ["B", "C"]
    assert asked == [["a", "b"], ["c"], ["b", "c"]]
    next(tmp_path.glob("*.sqlite")).write_bytes(b"no database" * 20)
    assert remembered("v1", ["a"], answer) == ["A"] and "without the cache" in caplog.text


def test_the_classifier_reads_each_turn_once_after_its_own_history(monkeypatch, schema):
    read = []

    def advance(progress, turns, now):
        read.append(turns[-1].user)
        heard = (progress or "") + turns[-1].user
        doubts = [Update("inn-area", "doubt", "north", 0.3), Update("inn-people", "doubt", "2", 0.05)]
        return [Update("inn-name", "set", heard), *doubts], heard

    monkeypatch.setattr(tracking, "_engine", lambda base, schema: SimpleNamespace(advance=advance))
    talks = ["abd", "xb", "a", "abc", "ab"]
    found = tracking.detect(None, [case_for("", t[-1], schema, tuple(("", said) for said in t[:-1])) for t in talks])
    assert [[one.value for one in own] for own in found] == [[talk, "north"] for talk in talks]
    assert read == list("abcdxb")


def test_the_shipped_models_write_and_check_turns(trips):
    assert all(path.stat().st_size < 3e6 for path in SHIPPED.rglob("*"))
    rows = list(iter_dialogues(augment(trips, "coco", 8)))
    assert sum(row.method_path == "generated" for row in rows) >= 3
    for row in rows:
        *_, changed = row.changes()
        assert changed and all(find(value, row.turns[-1].user) for (value,) in changed.values())
    slots = {"colour": {"description": "colour of the kite"}, "day": {"type": "day", "description": "day of delivery"}}
    said = [("Which colour?", "Green, please."), ("Which day for delivery?", "On Friday."), ("Is that all?", "Thanks.")]
    found = Models().detect([case_for(*turn, Schema.from_dict({"kite": slots})) for turn in said])
    places = [[(one.slot, one.start, one.end) for one in own if one.confidence > 0.5] for own in found]
    assert places == [[("kite-colour", 0, 5)], [("kite-day", 3, 9)], []]
