"""What holds for every augmenter."""

import logging
from functools import cache

import pytest
from builders import dialogue
from datasets import DatasetDict, concatenate_datasets, load_from_disk
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import plain_coco

from fewturn import FewturnError, augment, load_dataset, plugins, sample_shots
from fewturn.augmentation import streams
from fewturn.augmentation.columns import dialogue_table
from fewturn.augmentation.contract import Augmenter
from fewturn.augmentation.run import GROUP
from fewturn.dialogues.about import about
from fewturn.dialogues.align import find
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.digests import masked_digest
from fewturn.dialogues.model import Turn, domain_of
from fewturn.dialogues.normalize import is_implicit, is_time, normalize
from fewturn.dialogues.rows import iter_dialogues, to_dataset, to_row

METHODS = ["values", "nshot", "velocidapter", "coco"]
every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module", autouse=True)
def _plain_coco():
    """The suite asks for thousands of rows. tests/coco runs the real models."""
    with plain_coco():
        yield


@pytest.fixture(scope="module")
def made(seeds):
    return cache(lambda method: augment(seeds, method, 400, seed=1))


def text_of(turns):
    return " \n ".join(f"{turn.system} \n {turn.user}" for turn in turns)


def unsaid(dialogues):
    """The values that are neither implicit nor said by the turn that sets them."""
    return {
        (slot, normalize(values[0]))
        for d in dialogues
        for number, changed in enumerate(d.changes())
        for slot, values in changed.items()
        if values and not is_implicit(values[0])
        if not any(find(value, text_of(d.turns[: number + 1])) for value in values)
    }


def assert_exact_offsets(rows):
    assert len(rows)
    for row in rows:
        [text], [start] = row["answers"]["text"], row["answers"]["answer_start"]
        assert text and row["context"][start : start + len(text)] == text


@every_method
def test_rows_are_new_distinct_and_like_the_input(seeds, made, method):
    rows = made(method)
    texts = {text_of(d.turns).lower() for d in iter_dialogues(rows)}
    assert len(rows) == len(texts) == len(set(rows["id"])) == 400
    assert texts.isdisjoint(text_of(d.turns).lower() for d in iter_dialogues(seeds))
    assert rows.features == seeds.features
    assert all(turn.user and turn.state is not None for d in iter_dialogues(rows) for turn in d.turns)


@every_method
def test_no_placeholder_is_left_and_every_value_is_said(made, method):
    dialogues = list(iter_dialogues(made(method)))
    assert not any(mark in text_of(d.turns) for d in dialogues for mark in "[]{}|")
    assert not unsaid(dialogues)


@every_method
def test_no_old_value_is_left_in_the_text(seeds, method):
    places = {"type": "categorical", "values": [f"Stop {letter}" for letter in "ABCDEFGH"]}
    rows = augment(seeds, method, 200, schema={"cab": {"from": places, "to": places}})
    old = {v[0] for d in iter_dialogues(seeds) for s, v in d.turns[-1].state.items() if s in ("cab-from", "cab-to")}
    for new in iter_dialogues(rows):
        written = new.turns[-1].user if method == "coco" else text_of(new.turns)  # its history keeps text and labels
        assert not any(place.lower() in written.lower() for place in {*old, "Yarrow Baths"})


@every_method
def test_constraints_hold_at_every_turn(made, method):
    states = [{s: normalize(v[0]) for s, v in t.state.items()} for d in iter_dialogues(made(method)) for t in d.turns]
    places = [(s["cab-from"], s["cab-to"]) for s in states if {"cab-from", "cab-to"} <= set(s)]
    times = [(s["cab-out"], s["cab-due"]) for s in states if is_time(s.get("cab-out", "")) and "cab-due" in s]
    assert places and all(start != end for start, end in places)
    assert times and all(out < due for out, due in times)


@every_method
def test_yes_dontcare_and_withdrawals_stay_with_their_words(made, method):
    cues = {"I have a dog": ("cab-pets", ("yes",)), "Any time.": ("cab-out", ("dontcare",))}
    met = set()
    for new in iter_dialogues(made(method)):
        worded_anew = new.method_path == "generated"
        for turn, changed in zip(new.turns[: len(new.turns) - worded_anew], new.changes(), strict=False):
            for cue, change in (cues | {"Forget the time": ("cab-out", ())}).items():
                assert (cue in turn.user) == (change in changed.items())
                met |= {cue} if cue in turn.user else set()
    assert len(met) == (2 if method == "coco" else 3)  # "Any time." ends its source, so it is in no history


@every_method
def test_provenance_and_schema_travel(seeds, made, method):
    rows, digests = made(method), {d.id: masked_digest(d) for d in iter_dialogues(seeds)}
    for new in iter_dialogues(rows):
        assert new.method == method
        assert new.sources and new.source_digests == tuple(digests[name] for name in new.sources)
    facts = about(rows)
    assert (facts.schema, facts.license) == (about(seeds).schema, "mit")
    assert (facts.recipe["method"], facts.recipe["n"], facts.recipe["seed"]) == (method, 400, 1)
    again = augment(rows.select(range(20)), method, 20)
    assert {name for names in again["sources"] for name in names} <= set(digests)


@every_method
def test_the_input_is_untouched(seeds, method):
    before = (seeds.to_list(), seeds.info.description)
    augment(seeds, method, 20, schema={"cab": {"to": {"description": "changed"}}})
    assert (seeds.to_list(), seeds.info.description) == before


@every_method
def test_one_seed_gives_the_same_rows_for_any_workers_or_batches(seeds, method):
    rows = augment(seeds, method, 30, seed=3).to_list()
    assert augment(seeds, method, 30, seed=3, batch_size=7).to_list() == rows
    assert augment(seeds, method, 30, seed=3, num_proc=2).to_list() == rows
    assert augment(seeds, method, 30, seed=4).to_list() != rows


@every_method
@pytest.mark.parametrize("kind", ["dialogues", "comprehension"])
def test_the_class_works_in_map_and_on_streams(seeds, method, kind):
    source = seeds if kind == "dialogues" else to_comprehension(seeds)
    augmenter = plugins.load(GROUP, method, "augmenter")(source, seed=2, copies=3)
    options = {"batched": True, "features": augmenter.features}
    rows = source.map(augmenter, **options).to_list()
    assert len(source) < len(rows) <= 3 * len(source)
    assert {row["method"] for row in rows} == {method}
    assert list(source.to_iterable_dataset().map(augmenter, batch_size=2, **options)) == rows
    if kind == "dialogues":
        assert source.map(augmenter, num_proc=2, batch_size=1, **options).to_list() == rows


@every_method
def test_map_serves_no_stale_rows(seeds, method, tmp_path):
    seeds.save_to_disk(tmp_path / "seeds")
    stored, kind = load_from_disk(tmp_path / "seeds"), plugins.load(GROUP, method, "augmenter")

    def ids(augmenter):
        mapped = stored.map(augmenter, batched=True, features=augmenter.features)
        return list(mapped["id"]), mapped.cache_files

    first, edited = ids(kind(stored)), kind(stored)
    assert ids(kind(stored, seed=1))[0] != first[0]
    edited.code = "another version of the code"
    assert ids(edited)[1] != first[1]


def test_map_notices_an_edited_pack(seeds, pack_file, tmp_path):
    seeds.save_to_disk(tmp_path / "seeds")
    stored, kind = load_from_disk(tmp_path / "seeds"), plugins.load(GROUP, "velocidapter", "augmenter")
    for word in ("Old", "New"):
        augmenter = kind(stored, pack=pack_file(f"{{domain: cab, slots: {{to: }}, openings: ['U: {word} [to]']}}"))
        rows = stored.map(augmenter, batched=True, features=augmenter.features)
        assert rows[0]["turns"][0]["user"].startswith(word)


@every_method
def test_comprehension_rows_come_back_as_such(seeds, method):
    source = to_comprehension(seeds)
    rows = augment(source, method, 301)
    assert rows.features == source.features
    assert len(rows) == len(set(rows["id"])) == len({(row["context"], row["question"]) for row in rows}) == 301
    assert set(rows["context"]).isdisjoint(source["context"])
    assert all(row["method"] == method and row["sources"] for row in rows)
    assert_exact_offsets(rows)


@every_method
def test_a_small_space_is_returned_whole_with_a_warning(method, caplog, pack_file):
    source = to_dataset([dialogue("d", ("", "Is it wet?", {}), ("Yes.", "A red one.", {"hat-colour": "red"}))])
    schema = {"hat": {"colour": {"type": "categorical", "values": ["red", "blue", "pink"]}}}
    pack = pack_file("{domain: hat, slots: {colour: }, openings: [['U: Is it wet?', 'S: Yes.', 'U: A [colour] one.']]}")
    with caplog.at_level(logging.WARNING):
        rows = augment(source, method, 10**9, schema=schema, pack=pack if method == "velocidapter" else None)
    assert sorted(d.turns[-1].state["hat-colour"] for d in iter_dialogues(rows)) == [("blue",), ("pink",)]
    assert "only 2 distinct" in caplog.text


@every_method
def test_each_domain_is_augmented_on_its_own(seeds, method):
    both = {"clinic-day": "monday", "cab-to": "Ashgrove"}
    mixed = dialogue("m", ("", "A visit on Monday at 10:00.", {"clinic-day": "monday", "clinic-at": "10:00"}))
    mixed.turns.append(Turn("Fine.", "A cab to Ashgrove.", mixed.turns[0].state | {k: (v,) for k, v in both.items()}))
    mixed.domains = ("clinic", "cab")
    rows = list(iter_dialogues(augment(concatenate_datasets([seeds, to_dataset([mixed])]), method, 40)))
    assert sorted(d.domains for d in rows) == [("cab",)] * 20 + [("clinic",)] * 20
    assert all(domain_of(slot) in d.domains for d in rows for turn in d.turns for slot in turn.state)
    assert {d.sources for d in rows if d.domains == ("clinic",)} == {("m",)}


@every_method
def test_the_seed_split_is_preferred_and_test_is_never_read(seeds, method):
    splits = {name: seeds.select([place]) for place, name in enumerate(["test", "train", "seed"])}
    assert {name for names in augment(DatasetDict(splits), method, 9)["sources"] for name in names} == {"c3"}
    del splits["seed"]
    assert {name for names in augment(DatasetDict(splits), method, 9)["sources"] for name in names} == {"c2"}
    with pytest.raises(FewturnError, match="test split"):
        augment(DatasetDict(test=seeds), method, 9)


@every_method
def test_a_schema_applies_in_any_letter_case(method):
    source = to_dataset([dialogue("d", ("", "A red one.", {"hat-brimcolour": "red"}))])
    schema = {"hat": {"brimColour": {"type": "categorical", "values": ["red", "blue"]}}}
    rows = iter_dialogues(augment(source, method, 5, schema=schema))
    found = {item for d in rows for item in d.turns[-1].state.items()}
    assert found - {("hat-brimColour", ("red",))} == {("hat-brimColour", ("blue",))}


@every_method
def test_unlabelled_dialogues_are_refused(method):
    source = to_dataset([dialogue("d", ("", "To Ely.", {"cab-to": "Ely"}), ("When?", "Now.", None))])
    with pytest.raises(FewturnError, match="'d', turn 2 has no state"):
        augment(source, method, 5)


TEXT = st.text(st.sampled_from(list("ab é\\[]{}|~=@:%#\n'\"n漢")), max_size=12)


@every_method
@settings(max_examples=15)
@given(noise=st.lists(TEXT, min_size=4, max_size=4), slot=st.sampled_from(["to", "new:to", "a [b]", "x=@y~z", "To go"]))
def test_any_text_and_slot_name_survive(method, noise, slot):
    first = {f"cab-{slot}": "Quillon Hall"}
    source = dialogue(
        "d",
        ("", f"Go <{noise[0]}> Quillon Hall <{noise[1]}>", first),
        (f"When <{noise[2]}>", f"At 10:15 <{noise[3]}>", first | {"cab-at": "10:15"}),
    )
    dialogues = list(iter_dialogues(augment(to_dataset([source]), method, 60)))
    assert len(dialogues) == 60
    assert not unsaid(dialogues)
    assert {name for d in dialogues for name in d.turns[-1].state} == {f"cab-{slot}", "cab-at"}
    assert all(any(f"<{piece}>" in text_of(d.turns) for d in dialogues) for piece in noise)


@every_method
def test_one_string_goes_on_serving_two_slots(method):
    state = {"inn-rooms": "2", "inn-nights": "2", "inn-town": "Ely"}
    source = to_dataset([dialogue("d", ("", "In Ely. Make both counts 2.", state))])
    shared = [d.turns[0] for d in iter_dialogues(augment(source, method, 40)) if "both counts" in d.turns[0].user]
    assert len({turn.state["inn-rooms"] for turn in shared}) > 1
    assert all(turn.state["inn-rooms"] == turn.state["inn-nights"] == (turn.user.split()[-1][:-1],) for turn in shared)


@every_method
@pytest.mark.parametrize(
    ("name", "domains"),
    [("multiwoz", ["hotel", "restaurant", "taxi", "train"]), ("sgd", ["Restaurants_1", "Buses_1", "Hotels_2"])],
)
def test_real_shots(real_data, method, name, domains):
    for domain in domains:
        shots = _shots(name, domain)
        dialogues = list(iter_dialogues(augment(shots, method, 60)))
        assert len(dialogues) == 60
        assert unsaid(dialogues) <= unsaid(iter_dialogues(shots))
        assert {d.domains for d in dialogues} == {(domain,)}


@cache
def _shots(name, domain):
    return sample_shots(_train(name), domain, 5)


@cache
def _train(name):
    rows = load_dataset(name, split="train")
    return rows.select(range(0, len(rows), 10))


@every_method
def test_mrcwoz_seeds(real_data, method):
    rows = augment(load_dataset("mrcwoz"), method, 300)
    assert sorted(rows["domain"]) == ["hotel"] * 100 + ["restaurant"] * 100 + ["taxi"] * 100
    assert all("-seed-" in name for names in rows["sources"] for name in names)
    assert_exact_offsets(rows)


def test_methods_mix_evenly_and_share_no_row(seeds):
    rows = augment(seeds, "values+nshot", 101)
    assert sorted(rows["method"]) == ["nshot"] * 50 + ["values"] * 51
    assert len({text_of(d.turns) for d in iter_dialogues(rows)}) == 101
    assert augment(seeds, ["values", "nshot"], 101).to_list() == rows.to_list()


class Polite(Augmenter):
    name = "polite"

    def generate(self, source, rng):
        turns = [Turn(turn.system, f"{turn.user} Please.", turn.state) for turn in source.turns]
        return self.synthetic(turns, source.domains, [source])


def test_a_users_class_mixes_and_leaves_its_shortfall_to_the_others(seeds):
    assert sorted(augment(seeds, [Polite, "values"], 40)["method"]) == ["polite"] * 5 + ["values"] * 35


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "value"}, "Did you mean 'values'"),
        ({"method": []}, "No method"),
        ({"n": 0}, "1 or more"),
        ({"method": "nshot", "pack": "taxi"}, "'pack' is no option of nshot"),
    ],
)
def test_bad_arguments(seeds, arguments, message):
    with pytest.raises(FewturnError, match=message):
        augment(seeds, **arguments)


def test_many_rows_live_in_a_file_and_are_the_same(seeds, made, monkeypatch):
    in_memory = made("values")
    monkeypatch.setattr(streams, "ROWS_IN_MEMORY", 100)
    spilled = augment(seeds, "values", 400, seed=1)
    assert spilled.cache_files and not in_memory.cache_files
    assert (spilled.to_list(), about(spilled), spilled.features) == (
        in_memory.to_list(),
        about(in_memory),
        in_memory.features,
    )


def test_columns_agree_with_rows(seeds):
    dialogues = [*iter_dialogues(seeds), dialogue("two", ("", "To SF.", {"cab-to": ["SF", "San Francisco"]}))]
    assert dialogue_table(dialogues).to_pylist() == list(map(to_row, dialogues))
    assert dialogue_table([]).num_rows == 0
