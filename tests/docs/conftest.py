"""What the manual's examples take for granted, small and model-written: files, data sets, models and a Hub."""

import shutil
from dataclasses import replace
from itertools import count

import pytest
from builders import dialogue
from corpora import sgd_dialogue, sgd_service, write_json, write_zip
from loopback_hub import hub
from stand_ins import plain_coco

import fewturn
from fewturn.dialogues.rows import to_dataset
from fewturn.formats.write import write_file

__all__ = ["hub"]

TINY = "me/tiny-base"
DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
NAMES = ["Okoro", "Lind", "Haddad", "Baptiste", "Moreau", "Sato", "Novak"]
FOODS = ["thai", "greek", "french", "indian", "korean", "polish", "cuban"]
SPLITS = {"train": range(5), "validation": [5], "test": [6]}
FILES = {
    "clinic.yaml": "clinic:\n  doctor: {type: open}\n  day: {type: day}\n",
    "held-out.csv": "id,system,user,flowers,day\nt1,,Some irises on Thursday.,irises,Thursday\n",
    "my_tracker.py": "def track(turns):\n    return {}\n",
}


def visits(split, domain="clinic"):
    made = []
    for number in SPLITS[split]:
        name, day = NAMES[number], DAYS[number]
        first = {f"{domain}-doctor": name}
        opening = f"Can I see {name}?" if split == "train" else f"Is {name} free this week?"
        turns = ("", opening, first), ("Which day?", f"On {day}.", first | {f"{domain}-day": day})
        made.append(dialogue(f"d{number}", *turns))
    return to_dataset(made)


def write_multiwoz(folder):
    dialogues = {}
    for number, (food, day) in enumerate(zip(FOODS, DAYS, strict=True)):
        log = []
        for text, booked in ((f"I want {food} food.", {}), (f"A table on {day}.", {"day": day})):
            state = {"restaurant": {"semi": {"food": food}, "book": booked}}
            log += [{"text": text, "metadata": {}}, {"text": "Anything else?", "metadata": state}]
        dialogues[f"{number}.json"] = {"goal": {"restaurant": {"info": {}}, "hotel": {"info": {}}}, "log": log}
    members = {"data.json": dialogues, "valListFile.txt": "5.json", "testListFile.txt": "6.json"}
    for top in ("MultiWOZ_2.1", "MULTIWOZ2.4"):
        write_zip(folder / f"{top}.zip", {f"{top}/{name}": content for name, content in members.items()})


def write_mrcwoz(folder):
    names = count()
    questions = {"hotel": "What is its name?", "restaurant": "What is its name?", "taxi": "Where is the ride to?"}
    for domain, question in questions.items():
        for split in ("train", "dev", "test", "vel_dev"):
            place = f"{NAMES[(number := next(names)) % len(NAMES)]} {('Hall', 'Court')[number // len(NAMES)]}"
            end = "thank you" if split == "test" else "please"
            context = f"USERTURN A {domain}. USERTURN SYSTEMTURN Where? SYSTEMTURN USERTURN {place}, {end}. USERTURN"
            answers = [{"text": place, "answer_start": context.index(place)}]
            paragraph = {"context": context, "qas": [{"id": "1", "question": question, "answers": answers}]}
            write_json(folder / domain / f"{split}.json", {"data": [{"paragraphs": [paragraph]}]})


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Stands in for the public data sets."""
    folder = tmp_path_factory.mktemp("data")
    write_multiwoz(folder / "multiwoz")
    write_mrcwoz(folder / "mrcwoz")
    write_json(folder / "sgd/train/schema.json", [sgd_service("Restaurants_1", "city")])
    write_json(folder / "sgd/train/dialogues_001.json", [sgd_dialogue("1", {"Restaurants_1": {"city": ["Ely"]}})])
    return folder


@pytest.fixture(scope="session")
def bases(tiny_t5, tiny_base):
    """New adapters get a tiny base, and the shipped ones the base that they were trained on."""
    from fewturn.tracker.loading import GENERATIVE_BASE, load_base

    plain, trained = replace(load_base(tiny_t5, dtype="float32"), name=GENERATIVE_BASE), load_base(tiny_base)
    record = trained.record.model_copy(update={"base_model": "me/tiny-t5"})
    tiny = replace(trained, name=TINY, record=record)
    return {TINY: tiny, "fewturn/base": tiny, GENERATIVE_BASE: plain, "fewturn/small": load_base("fewturn/small")}


@pytest.fixture(scope="session")
def tiny_reader(tiny_t5, tmp_path_factory):
    from transformers import AutoTokenizer, BertConfig, BertForQuestionAnswering

    folder, tokenizer = tmp_path_factory.mktemp("reader"), AutoTokenizer.from_pretrained(tiny_t5)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertForQuestionAnswering(BertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def home(data, bases, tmp_path_factory):
    """The user's folder."""
    folder = tmp_path_factory.mktemp("home")
    woz = fewturn.load_dataset("multiwoz", data_dir=data / "multiwoz")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for names, rows in (
        ("shots.jsonl train.jsonl mine.jsonl mine.csv grown.jsonl calls.jsonl calls.csv calls.xlsx", visits("train")),
        ("held-out.jsonl test.jsonl chats.jsonl", visits("test")),
        ("gold.jsonl predicted.jsonl old.jsonl new.jsonl", woz["test"]),
    ):
        for name in names.split():
            write_file(rows, folder / name)
    for name, rows, domain in (
        ("my-clinic", visits("train"), "clinic"),
        ("pharmacy", visits("train", "pharmacy"), "pharmacy"),
        ("out", woz["train"], "restaurant"),
    ):
        fewturn.train(rows, domain, base=bases[TINY], steps=0, augment="none").save_pretrained(folder / name)
    fewturn.build(visits("train"), folder / "calls")
    return folder


@pytest.fixture
def names(data, bases, tiny_reader, home, hub, tmp_path, monkeypatch):
    """Goes into a copy of the user's folder, makes the defaults tiny, and gives the names that pages share."""
    from fewturn.hub.push import push_folder
    from fewturn.reader import backbone
    from fewturn.reader import training as reading
    from fewturn.tracker import loading
    from fewturn.tracker.generative import training as generative
    from fewturn.tracker.onepass import training as onepass

    monkeypatch.chdir(shutil.copytree(home, tmp_path / "home"))
    monkeypatch.syspath_prepend(tmp_path / "home")
    monkeypatch.setenv("FEWTURN_DATA_DIR", str(data))
    load_base = loading.load_base
    monkeypatch.setattr(loading, "load_base", lambda base, *rest: load_base(bases.get(str(base), base), *rest))
    monkeypatch.setattr(loading, "DEFAULT_BASE", TINY)
    for method in (generative, onepass):
        monkeypatch.setattr(method, "default_steps", lambda *sizes: 1)
    monkeypatch.setattr(backbone, "DEFAULT_BASE", tiny_reader)
    monkeypatch.setattr(reading.train, "__defaults__", (tiny_reader,))
    monkeypatch.setitem(reading.train.__kwdefaults__, "steps", 1)
    for name in ("pharmacy", "calls"):
        push_folder(name, f"me/{name}")
    woz = fewturn.load_dataset("multiwoz")
    shots, tracker = fewturn.sample_shots(woz["train"], "restaurant", 5, 0), fewturn.Tracker.from_pretrained("out")
    with plain_coco():
        yield {"woz": woz, "shots": shots, "tracker": tracker, "augment": fewturn.augment, "train": fewturn.train}
