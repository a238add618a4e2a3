"""`fewturn augment`, `fewturn pack`, and the published corpora."""

import hashlib
import json

import pytest
from datasets import DatasetDict

from fewturn import augment, load_dataset
from fewturn.augmenters.velocidapter.method import SHIPPED
from fewturn.dialogues.about import about
from fewturn.formats.write import write_file


@pytest.fixture
def data(seeds, tmp_path):
    write_file(seeds, tmp_path / "seeds.jsonl")
    return tmp_path / "seeds.jsonl"


def test_augment_writes_what_python_gives(cli, seeds, data, tmp_path):
    outcome = cli("augment", data, "-o", tmp_path / "out.jsonl", "--method", "nshot+values", "-n", 30, "--seed", 2)
    assert (outcome.status, outcome.out) == (0, "")
    assert "are new" in outcome.err and "Wrote 30 new rows" in outcome.err
    written = load_dataset(tmp_path / "out.jsonl")
    assert written.to_list() == augment(seeds, "nshot+values", 30, 2).to_list()
    assert about(written).schema == about(seeds).schema


def test_an_extracted_pack_gives_the_rows_of_the_automatic_method(cli, seeds, data, tmp_path):
    assert cli("pack", data, "-o", tmp_path / "cab.yaml").status == 0
    automatic, written = (augment(seeds, "velocidapter", 100, pack=pack) for pack in (None, tmp_path / "cab.yaml"))
    for column in ("turns", "source_digests"):
        assert list(written[column]) == list(automatic[column])


def test_a_shipped_pack_is_copied_whole(cli, tmp_path):
    assert cli("pack", "taxi", "-o", tmp_path / "mine.yaml").status == 0
    assert (tmp_path / "mine.yaml").read_bytes() == SHIPPED["taxi"].read_bytes()


def test_an_imported_pack_names_its_mistakes_once_and_then_has_none(cli, real_data, tmp_path):
    folder, pack, out = real_data / "velocidapter" / "Restaurant", tmp_path / "r.yaml", tmp_path / "out.jsonl"
    assert cli("pack", folder, "-o", pack).err.count("rules.json names slot2a") == 1
    outcome = cli("augment", "mrcwoz", "-o", out, "--method", "velocidapter", "-n", 50, "--pack", pack)
    assert outcome.status == 0 and "mistakes" not in outcome.err and "other domains are left out" in outcome.err
    assert "restaurant-pricerange" in load_dataset(out)["slot"]


def test_inputs_are_never_replaced(cli, data, pack_file):
    pack = pack_file("{domain: cab, slots: {to: }, openings: ['U: [to]']}")
    before = (data.read_bytes(), pack.read_bytes())
    for command in (
        ["augment", data, "--method", "velocidapter", "--pack", pack, "-o", pack],
        ["pack", data, "-o", data],
    ):
        outcome = cli(*command)
        assert outcome.status == 1 and "is an input" in outcome.err
    assert (data.read_bytes(), pack.read_bytes()) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "nshots"], "Did you mean 'nshot'"),
        (["--pack", "taxi"], "no option of values"),
        (["--method", "velocidapter", "--pack", "taxis"], "Did you mean 'taxi'"),
        (["--split", "test"], "test split"),
        (["--domain", "bus"], "no domain 'bus'"),
    ],
)
def test_a_mistake_leaves_no_output(cli, data, tmp_path, options, message):
    outcome = cli("augment", data, "-o", tmp_path / "out.jsonl", *options)
    assert outcome.status == 1 and message in outcome.err
    assert not (tmp_path / "out.jsonl").exists()


def digest(rows):
    return hashlib.sha256(json.dumps(rows.to_list()).encode()).hexdigest()[:16]


# When one of these changes, so must the `version` of its loading script.
@pytest.mark.parametrize(
    ("config", "expected"),
    [("taxi", "62ef114c8ef5853d"), ("restaurant", "5041348ba78a895a"), ("hotel-mrc", "5989c8d8d755f5e1")],
)
def test_the_velocidapter_corpora_need_no_download_and_keep_their_rows(config, expected):
    corpus = load_dataset("velocidapter", config)
    assert isinstance(corpus, DatasetDict) and corpus.num_rows == {"train": 5000}
    assert digest(corpus["train"]) == expected


def test_the_nshot_corpus_comes_from_its_shots(real_data):
    corpus = load_dataset("multiwoz-nshot", "restaurant")
    assert corpus.num_rows == {"train": 1000, "shots": 5}
    assert {name for names in corpus["train"]["sources"] for name in names} == set(corpus["shots"]["id"])
    assert corpus["train"].to_list() == augment(corpus["shots"], "nshot", 1000).to_list()
