import re
from collections import Counter
from pathlib import Path

import pytest

from fewturn import load_dataset
from fewturn.dataset_scripts.everyday.script import replays
from fewturn.dataset_scripts.everyday.source import DENSE, SPLITS, TOWN, read_source, source_files
from fewturn.dataset_scripts.everyday.validator import KINDS, faults, masked_utterances
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues

EXAMPLE = re.search(r"```text\n(.*?)```", (Path(__file__).parents[2] / "docs/everyday.md").read_text(), re.DOTALL)[1]
SCHEMA = EXAMPLE.partition("==")[0]


def piano(folder, text):
    (folder / "piano.txt").write_text(text, encoding="utf-8")
    return read_source(folder / "piano.txt")


def test_the_manuals_example_gives_its_states(tmp_path):
    source = piano(tmp_path, EXAMPLE)
    assert faults(source) == []
    [(name, _, replay)] = replays([source])
    first, _, third, fourth, last = replay.dialogue(name).turns
    assert first.user == "our baby grand has sticky keys and a loose pedal"
    assert first.state == {"piano-kind": ("grand",), "piano-faults": ("sticky keys; loose pedal",)}
    assert third.kinds == ("accept", "reference", "unasked")
    assert fourth.declined == ("piano-budget",)
    assert last.state == {
        "piano-kind": ("grand",),
        "piano-faults": ("sticky keys",),
        "piano-owner": ("Nell Okafor",),
        "piano-start": ("14:30", "half two"),
        "piano-visit": ("9 March",),
        "piano-stairs": ("no",),
    }


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        ("U [Ivo|tuner]", "no such slot"),
        ("U a [spinet|kind]", "is not one of upright"),
        ("U at [seven|start]", "is no typed time"),
        ("U at [seven|start=19:00]", "beyond the bound 18:00"),
        ("U [30 Feb|visit=2027-02-30]", "out of range"),
        ("U [the 4th of June|visit=2027-06-04]", "leave 'the' outside the mark"),
        ("U that one {owner=Ivo}", "not the exact words of an earlier mark"),
        ("U forget it {owner=-} #withdraw", "nothing is held"),
        ("U not that {faults-=hum} #list", "is no item"),
        ("U [Ivo|owner] or [Una|owner]", "two values in one line"),
        ("U whenever {visit=*}", "needs #dontcare"),
        ("U whenever #dontcare", "#dontcare needs"),
        ("U [Ivo|owner]\nS Ivo?\nU [Una|owner]", "needs #correction"),
        ("U hello #cheery", "is no kind"),
        ("U hello\nU anyone?", "must alternate"),
        ("U hello\nS Hello.", "the user must end"),
        ("U [Ivo] here", "a bracket that is no mark"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, lines, fault):
    [(number, message)] = faults(piano(tmp_path, f"{SCHEMA}==\n{lines}\n"))
    assert fault in message and number > SCHEMA.count("\n")


@pytest.fixture(scope="module")
def sources():
    return {split: [read_source(path) for path in source_files(split)] for split in SPLITS}


@pytest.fixture(scope="module")
def corpus():
    return load_dataset("everyday")


def test_every_source_file_is_valid(sources):
    assert [(s.path.name, *fault) for files in sources.values() for s in files for fault in faults(s)] == []


def test_the_town_is_valid_and_has_multiwozs_thirty_slots():
    files = [read_source(path) for path in source_files(TOWN)]
    assert [(source.path.name, *fault) for source in files for fault in faults(source)] == []
    town = load_dataset("everyday-town", split="train")
    assert len(town) == sum(len(source.dialogues) for source in files) > 1000
    assert len(about(town).schema) == 30 and about(town).schema["train-leaveat"].type == "time"


def test_the_dense_dialogues_are_all_valid_and_in_domains_of_their_own():
    files = source_files(DENSE)
    dense = load_dataset("everyday-dense", split="train")
    assert len(dense) == sum(len(read_source(path).dialogues) for path in files) > 1000
    names = about(dense).schema.domains
    assert {path.stem for split in (*SPLITS, TOWN) for path in source_files(split)}.isdisjoint(names)
    assert not [name for name in names if re.search(r"restaurant|hotel|attraction|taxi|^train(?!ing)", name)]


def test_the_splits_share_no_domain_and_no_dialogue(corpus):
    domains = [about(corpus[split]).schema.domains for split in SPLITS]
    assert len(domains[0]) >= 160 and len(domains[1]) >= 20 and len(domains[2]) >= 20
    names = [name for own in domains for name in own]
    assert len(set(names)) == len(names)
    assert not [name for name in names if re.search(r"restaurant|hotel|attraction|taxi|^train(?!ing)", name)]
    digests = [dialogue.digest() for rows in corpus.values() for dialogue in iter_dialogues(rows)]
    assert len(set(digests)) == len(digests) >= 2500


@pytest.mark.parametrize("split", ["validation", "test"])
def test_a_held_out_domain_has_five_shots_and_fifteen_dialogues_to_score(corpus, split):
    shots, scored = (Counter(names[0] for names in corpus[part]["domains"]) for part in (f"{split}_shots", split))
    assert shots == dict.fromkeys(about(corpus[split]).schema.domains, 5)
    assert min(scored[domain] for domain in shots) >= 15


def test_the_corpus_is_varied(sources):
    dialogues = [dialogue for files in sources.values() for source in files for dialogue in source.dialogues]
    lines = [line for dialogue in dialogues for line in dialogue.lines]
    masked = list(masked_utterances(lines))
    assert len(set(masked)) >= 0.85 * len(masked)
    kinds = Counter(kind for line in lines for kind in line.kinds)
    assert {kind: kinds[kind] for kind in KINDS if kinds[kind] < 600} == {}
