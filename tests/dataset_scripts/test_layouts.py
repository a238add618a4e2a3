import gzip
import json
import zipfile
from dataclasses import replace

import pytest
from builders import dialogue
from corpora import sgd_dialogue, sgd_members, woz_dialogue, woz_members, write_json, write_tree, write_zip
from datasets import Dataset, DatasetDict
from hypothesis import given, settings
from hypothesis import strategies as st

from fewturn import FewturnError, Schema, load_dataset, score
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.formats.read import read_file
from fewturn.formats.write import write_file

EXPORTS = [("trade", "out.json"), ("sgd", "out.json"), ("sgd", "out.zip")]


def states(rows):
    return [turn.state for one in iter_dialogues(rows) for turn in one.turns]


def test_multiwoz_labels(tmp_path):
    labels = {
        "area": "north|east",
        "name": "none",
        "type": "not mentioned",
        "stars": 4,
        "parking": "do n't care",
        "internet": "dont care",
        "pricerange": "don't care",
        "leaveAt": "09:15",
    }
    rows = read_file(write_json(tmp_path / "woz.json", {"A": woz_dialogue(**labels)}))
    assert list(rows["domains"]) == [["hotel", "taxi"]]
    assert states(rows) == [
        {
            "hotel-area": ("north", "east"),
            "hotel-stars": ("4",),
            "hotel-parking": ("dontcare",),
            "hotel-internet": ("dontcare",),
            "hotel-pricerange": ("dontcare",),
            "hotel-leaveat": ("09:15",),
            "hotel-bookpeople": ("2",),
        }
    ]
    assert not about(rows).schema


def test_multiwoz_is_split_alike_as_zip_folder_and_file(tmp_path):
    folder = write_tree(tmp_path / "woz", woz_members())
    for source in (write_zip(tmp_path / "woz.zip", woz_members()), folder, folder / "MultiWOZ_2.1/data.json"):
        found = {split: list(rows["id"]) for split, rows in load_dataset(source).items()}
        assert found == {"train": ["A.json"], "validation": ["B.json"], "test": ["C.json"]}


def test_multiwoz_without_its_test_list_is_refused(tmp_path):
    members = {name: content for name, content in woz_members().items() if "testList" not in name}
    with pytest.raises(FewturnError, match=r"lacks testListFile\.txt"):
        read_file(write_zip(tmp_path / "woz.zip", members))


def test_sgd_frames_are_merged(tmp_path):
    record = sgd_dialogue(
        "a",
        {"Boats_1": {"size": ["small"], "when": ["6 pm", "18:00"]}},
        {"Tents_1": {"lamp": ["None"]}, "hotel": {"hotel-area": ["east"]}},
        {"Boats_1": {"size": ["large"]}},
    )
    others = {"Tents_1-lamp": ("None",), "hotel-area": ("east",)}
    boat = {"Boats_1-size": ("small",), "Boats_1-when": ("6 pm", "18:00")}
    rows = read_file(write_json(tmp_path / "a.json", [record]))
    assert states(rows) == [boat, boat | others, {"Boats_1-size": ("large",)} | others]
    assert [turn["system"] for turn in rows[0]["turns"]] == ["", "Reply 0.", "Reply 1."]


def test_sgd_is_read_alike_as_zip_folder_and_file(tmp_path):
    folder = write_tree(tmp_path / "mine", sgd_members())
    packed = load_dataset(write_zip(tmp_path / "mine.zip", sgd_members()), split="validation")
    for rows in (load_dataset(folder, split="validation"), load_dataset(folder / "dev/dialogues_001.json")):
        assert rows[:] == packed[:]
        assert about(rows).schema["Boats_1-size"].values == ("small", "huge")


def hub_row(record, active_only=False):
    """A 2.2 dialogue as the Hub's multi_woz_v22 holds it: lists of objects become objects of lists."""

    def frames(turn):
        kept = [f for f in turn["frames"] if "state" in f and not (active_only and not f["state"]["slot_values"])]
        labels = [frame["state"]["slot_values"] for frame in kept]
        pairs = [{"slots_values_name": list(one), "slots_values_list": list(one.values())} for one in labels]
        return {"service": [frame["service"] for frame in kept], "state": [{"slots_values": one} for one in pairs]}

    turns = record["turns"]
    return record | {
        "turns": {
            "speaker": [["USER", "SYSTEM"].index(turn["speaker"]) for turn in turns],
            "utterance": [turn["utterance"] for turn in turns],
            "frames": [frames(turn) for turn in turns],
        }
    }


@pytest.mark.parametrize("active_only", [False, True])
def test_hub_rows_read_like_the_files_they_came_from(tmp_path, active_only):
    record = sgd_dialogue("a", {"hotel": {}}, {"hotel": {"hotel-area": ["east"]}, "taxi": {}})
    expected = read_file(write_json(tmp_path / "a.json", [record]))[:]
    Dataset.from_list([hub_row(record, active_only)]).to_parquet(tmp_path / "a.parquet")
    assert read_file(tmp_path / "a.parquet")[:] == expected
    assert load_dataset(DatasetDict(test=Dataset.from_list([hub_row(record, active_only)])))["test"][:] == expected
    assert read_file(write_json(tmp_path / "a.jsonl", hub_row(record, active_only)))[:] == expected


def trade_record(*pairs):
    beliefs = [{"slots": [list(pair)], "act": "inform"} for pair in pairs]
    beliefs.append({"slots": [["slot", "phone"]], "act": "request"})
    return {"dialogue_idx": "a", "dialogue": [{"system_transcript": "", "transcript": "hi", "belief_state": beliefs}]}


def test_trade_labels(tmp_path):
    record = trade_record(("hotel-book people", "2"), ("hotel-area", "none"), ("clinic-book day", "dont care"))
    (tmp_path / "a.gz").write_bytes(gzip.compress(json.dumps([record]).encode()))
    assert states(read_file(tmp_path / "a.gz")) == [{"hotel-bookpeople": ("2",), "clinic-book day": ("dontcare",)}]


def test_trade_slots_with_no_domain_need_one(tmp_path):
    path = write_json(tmp_path / "a.json", [trade_record(("food", "thai"))])
    with pytest.raises(FewturnError, match="--domain"):
        read_file(path)
    assert states(read_file(path, domain="cafe")) == [{"cafe-food": ("thai",)}]


def convlab_record(dataset, split):
    state = {"hotel": {"price range": "cheap|moderate", "book stay": "2", "name": ""}}
    turns = [
        {"utt_idx": 0, "speaker": "system", "utterance": "Hello."},
        {"utt_idx": 1, "speaker": " User", "utterance": "A room.", "state": {}},
        {"utt_idx": 2, "speaker": "user", "utterance": "Two nights.", "state": state},
    ]
    return {
        "dataset": dataset,
        "data_split": split,
        "dialogue_id": "a",
        "domains": ["general", "hotel"],
        "turns": turns,
    }


@pytest.mark.parametrize(
    ("dataset", "price", "stay"), [("multiwoz21", "pricerange", "bookstay"), ("other", "price range", "book stay")]
)
def test_convlab(tmp_path, dataset, price, stay):
    slots = {"price range": {"description": "cost", "is_categorical": True, "possible_values": ["cheap"]}, "phone": {}}
    members = {
        "data/dialogues.json": [convlab_record(dataset, "train"), convlab_record(dataset, "test")],
        "data/ontology.json": {"domains": {"hotel": {"slots": slots}}, "state": {"hotel": {"price range": ""}}},
    }
    folder = write_tree(tmp_path / "mine", members)
    for source in (write_zip(tmp_path / "data.zip", members), folder, folder / "data/dialogues.json"):
        rows = load_dataset(source, split="test")
        state = {f"hotel-{price}": ["cheap", "moderate"], f"hotel-{stay}": "2"}
        assert list(iter_dialogues(rows)) == [dialogue("a", ("Hello.", "A room. Two nights.", state))]
        assert about(rows).schema.to_dict() == {
            "hotel": {price: {"type": "categorical", "description": "cost", "values": ["cheap"]}}
        }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"A": {"log": [{"metadata": {}}]}}, "dialogue 'A' has no 'text'"),
        ({"A": {"log": []}}, "dialogue 'A' has no turn"),
        ({"A": woz_dialogue(), "B": 3}, "dialogue 'B' breaks the MultiWOZ layout"),
        ([trade_record(), {"dialogue_idx": "b", "dialogue": [{}]}], "dialogue 'b' has no 'transcript'"),
        ([trade_record(("hotel-area",))], "dialogue 'a' breaks the TRADE layout"),
        ([trade_record(), trade_record()], "duplicate id 'a'"),
        ([sgd_dialogue("a", {"x": {"y": [{}]}})], "dialogue 'a': the value of y is an object"),
        ([sgd_dialogue("a", {}) | {"turns": [{"speaker": "BOT", "utterance": ""}]}], "the speaker 'BOT'"),
        ([convlab_record("x", "train") | {"turns": [{"utt_idx": 0}]}], "dialogue 'a' has no 'speaker'"),
    ],
)
def test_a_broken_file_is_named_with_its_dialogue(tmp_path, content, message):
    with pytest.raises(FewturnError, match=rf"broken\.json.*{message}"):
        read_file(write_json(tmp_path / "broken.json", content))


_VALUE = st.sampled_from(["2", "none", "a|b", "dont care", "dontcare", " Élan ", "12:30"])
_SLOT = st.sampled_from(["hotel-bookday", "hotel-book day", "hotel-price range", "a-a-b", "Tents_1-site"])
_STATE = st.none() | st.dictionaries(_SLOT, st.lists(_VALUE, min_size=1, max_size=2), max_size=3)
_TEXT = st.text('2 Élan\n"=', max_size=8)


@pytest.mark.parametrize(("to", "name"), EXPORTS)
@settings(max_examples=20)
@given(turns=st.lists(st.tuples(_TEXT, _TEXT, _STATE), min_size=1, max_size=4), declared=st.booleans())
def test_an_export_loses_nothing(tmp_path_factory, to, name, turns, declared):
    plain = dialogue("a", *turns)
    made = replace(plain, id="b", domains=("taxi",), method="values", sources=("a",), source_digests=("0f",))
    facts = (
        Metadata(Schema.from_dict({"hotel": {"bookday": {"type": "day"}}}), license="mit") if declared else Metadata()
    )
    path = tmp_path_factory.mktemp("export") / name
    write_file(to_dataset([plain, made], facts), path, to=to)
    again = read_file(path)
    assert list(iter_dialogues(again)) == [plain, made]
    assert replace(about(again), name="") == facts


BOOKING = dialogue(
    "a",
    ("", "A hotel for 2.", {"hotel-bookpeople": "2"}),
    ("Try Elm Lodge.", "Fine, any size.", {"hotel-name": ["elm lodge", "the elm"]}),
)


def test_a_trade_export_has_the_fields_that_trade_reads(tmp_path):
    write_file(to_dataset([BOOKING]), tmp_path / "out.json", to="trade")
    [record] = json.loads((tmp_path / "out.json").read_text())
    first, second = record["dialogue"]
    assert first["belief_state"] == [{"slots": [["hotel-book people", "2"]], "act": "inform"}]
    assert second["turn_label"] == [["hotel-name", "elm lodge"], ["hotel-book people", "none"]]
    assert (second["turn_idx"], second["domain"], second["system_acts"]) == (1, "hotel", [])

    second["belief_state"][0]["slots"] = [["hotel-name", "oak house"]]
    assert states(read_file(write_json(tmp_path / "predicted.json", [record])))[1] == {"hotel-name": ("oak house",)}


def test_an_sgd_export_has_spans_and_a_schema(tmp_path):
    write_file(to_dataset([BOOKING]), tmp_path / "out.zip", to="sgd")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        [record], [service] = (json.loads(archive.read(name)) for name in ("dialogues_001.json", "schema.json"))
    spans = [
        (turn["speaker"], span["slot"], turn["utterance"][span["start"] : span["exclusive_end"]])
        for turn in record["turns"]
        for frame in turn["frames"]
        for span in frame["slots"]
    ]
    assert spans == [("USER", "bookpeople", "2"), ("SYSTEM", "name", "Elm Lodge")]
    assert {slot["name"] for slot in service["slots"]} == {"bookpeople", "name"}
    assert record["turns"][0]["frames"][0]["state"]["active_intent"] == service["intents"][0]["name"]


@pytest.mark.parametrize(
    ("sample", "count"),
    [
        ("multiwoz21/data.json", 5),
        ("multiwoz22/dialogues_001.json", 5),
        ("multiwoz22", 5),
        ("trade/dev_dials.json", 1),
        ("convlab/woz.zip", 200),
    ],
)
def test_real_samples_score_100_against_their_exports(real_data, tmp_path, sample, count):
    gold = load_dataset(real_data / "formats" / sample)
    gold = gold["validation"] if isinstance(gold, DatasetDict) else gold
    assert len(gold) == count
    for to, name in EXPORTS:
        write_file(gold, tmp_path / name, to=to)
        again = read_file(tmp_path / name)
        assert list(iter_dialogues(again)) == list(iter_dialogues(gold))
        scores = score(gold, again, profile="exact")
        assert scores.jga == 100 > scores.empty_jga


def test_real_2_2_dialogues_as_hub_rows(real_data, tmp_path):
    path = real_data / "formats/multiwoz22/dialogues_001.json"
    Dataset.from_list(list(map(hub_row, json.loads(path.read_text())))).to_parquet(tmp_path / "rows.parquet")
    assert read_file(tmp_path / "rows.parquet")[:] == read_file(path)[:]
