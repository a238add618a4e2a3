from builders import dialogue

from fewturn import Schema, Tracker, train
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.rows import to_dataset
from fewturn.tracker.generative.conventions import LabelConventions
from fewturn.tracker.generative.drills import Drills


def show(number, wish, kind):
    state = {"show-kind": kind}
    chosen = state | {"show-name": f"Act {number}", "show-date": f"May {number}th"}
    return dialogue(
        f"d{number}",
        ("", f"I want {wish}.", state),
        (f"Act {number} plays on May {number}th.", "Good.", chosen),
        ("At the hall.", "Fine.", chosen),
    )


def shows():
    wishes = [("a gig", "Melody"), ("melody", "Melody"), ("melody", "Melody"), *[("athletics", "Athletics")] * 3]
    return [show(number, *wish) for number, wish in enumerate(wishes, 4)]


def conventions(dialogues):
    return LabelConventions.of(dialogues, infer_schema(dialogues))


def test_slots_taken_from_the_system_are_offered_in_drills():
    shots = shows()
    schema, found = infer_schema(shots), conventions(shots)
    assert found.offered == {"show-name", "show-date"}
    made = list(Drills(to_dataset(shots), schema=schema).draw((shots[0], number) for number in range(100)))
    taken = [
        changed.keys()
        for d in made
        for turn, changed in zip(d.turns, d.changes(), strict=True)
        if any(changed.get("show-name", ())) and changed["show-name"][0].lower() in turn.system.lower()
    ]
    assert sum("show-date" in slots for slots in taken) > len(taken) / 2 > 5


def test_only_recurring_labels_that_go_unsaid_are_implied():
    assert conventions(shows()).implied == {"show-kind": ("Melody", "Athletics")}
    assert conventions([*shows()[1:], show(11, "melody", "Melody")]).implied == {}
    assert conventions([*shows(), show(11, "a play", "Drama")]).implied == {}


def test_implied_labels_are_not_stored_and_do_not_overrule_a_schema(tiny, tmp_path):
    rows = to_dataset(shows())
    train(rows, base=tiny, steps=1).save_pretrained(tmp_path / "show")
    assert Tracker.from_pretrained(tmp_path / "show").schema["show-kind"].type == "categorical"
    assert not any(b"athletics" in file.read_bytes().lower() for file in (tmp_path / "show").iterdir())
    declared = Schema.from_dict({"show": {"kind": {"type": "open"}}})
    assert train(rows, schema=declared, base=tiny, steps=0).schema["show-kind"].type == "open"
