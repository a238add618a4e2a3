import json

import pytest
from builders import dialogue
from huggingface_hub import ModelCard
from loopback_hub import upload_model

from fewturn import FewturnError, Tracker, evaluate, pretrain, train
from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset
from fewturn.formats.write import write_file
from fewturn.hub.pull import ADAPTER_FILES, pull
from fewturn.tracker import shipped
from fewturn.tracker.adapter import CardScore

REPO = ("model", "me/spa")
CONVERSATION = ["A massage for Bo, please.", "Which day?", "On Friday."]


def weights(tracker):
    return tracker.adapters[0].model.prompt_embeddings.tolist()


@pytest.fixture
def base(tiny_t5, hub):
    return upload_model(tiny_t5, "me/t5")


def test_an_adapter_is_pushed_tagged_and_pulled_by_revision(base, bookings, cli, hub, tmp_path):
    first, second = (train(bookings("Ada", "Eve", license="mit"), base=base, steps=2, seed=seed) for seed in (0, 1))
    scores = evaluate(first, bookings("Bo"))
    assert first.push_to_hub("me/spa") == f"{hub.url}/me/spa/tree/v1"
    second.save_pretrained(tmp_path / "adapter")
    (tmp_path / "adapter" / "shots.jsonl").write_text("kept beside the adapter")
    assert cli("push", tmp_path / "adapter", "me/spa").status == 0

    repo = hub.repos[REPO]
    assert (repo.private, len(repo.commits), list(repo.tags)) == (True, 3, ["v1", "v2"])
    assert repo.files().keys() == {".gitattributes", *ADAPTER_FILES}
    pinned = Tracker.from_pretrained("me/spa", revision="v1")
    assert weights(pinned) == weights(first) != weights(second) == weights(Tracker.from_pretrained("me/spa"))
    assert pinned.track(CONVERSATION) == first.track(CONVERSATION)
    with pytest.raises(FewturnError, match="no revision 'v3'"):
        Tracker.from_pretrained("me/spa", revision="v3")

    card = ModelCard.load(pull("me/spa", "model", "v1") / "README.md").data
    assert (card.library_name, card.license) == ("peft", "mit")
    measured = {result.metric_type: result.metric_value for result in card.eval_results}
    assert measured == pytest.approx({"jga": scores.jga, "empty_jga": scores.empty_jga}, abs=0.005)


def test_a_pushed_folders_card_loads_the_repository_and_keeps_its_edits(base, bookings, cli, tmp_path):
    train(bookings("Ada"), base=base, steps=0).save_pretrained(folder := tmp_path / 'zoë "spa"')
    edited = (folder / "README.md").read_bytes() + b"\nMade for our front desk.\n"
    (folder / "README.md").write_bytes(edited)
    assert cli("push", folder, "me/spa").out == cli("push", folder, "me/spa").out
    assert (folder / "README.md").read_bytes() == edited
    assert edited.count(local := repr(folder.name).encode()) == 2
    assert (pull("me/spa", "model") / "README.md").read_bytes() == edited.replace(local, b'"me/spa"')


def test_no_uploaded_byte_holds_a_customers_name_or_number(base, hub):
    name, number = "Zebulon Quillfeather", "07700900417"
    state = {"spa-guest": name, "spa-phone": number}
    shots = [
        dialogue(
            f"{name} {number} {day}",
            ("", f"A hot stone massage for {name}, please.", {"spa-guest": name}),
            (f"Thank you, {name}. And your number?", f"Ring me on {number} on {day}.", state | {"spa-day": day}),
        )
        for day in ("monday", "tuesday", "friday")
    ]
    tracker = train(
        to_dataset(shots, Metadata(name=f"{name}.jsonl")),
        schema={"spa": {"guest": {"type": "open", "values": [name]}, "phone": {"type": "number", "values": [number]}}},
        base=base,
        steps=2,
    )
    hub.received.clear()
    tracker.push_to_hub("me/spa")

    sent = b"\n".join(hub.received).lower()
    assert b"spa-guest" in sent
    assert all(hub.repos[REPO].files()[file].lower() in sent for file in ADAPTER_FILES)
    layout = json.loads(hub.repos[REPO].files()["fewturn.json"])["layout"]
    tokenizer = tracker.base.tokenizer
    tokens = [token for prompt in layout["slots"].values() for token, _ in prompt["before"] + prompt["after"]]
    spelled = tokenizer.decode([token for token in tokens if token < len(tokenizer)]).lower()
    for secret in (*name.lower().split(), number[1:], "hot stone"):
        assert secret.encode() not in sent
        assert secret not in spelled


def test_the_path_of_a_local_base_is_never_pushed(tiny_t5, base, bookings, cli, hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_t5.parent)
    tracker = train(bookings("Ada"), base=tiny_t5.name, steps=0)
    tracker.save_pretrained(tmp_path / "adapter")
    monkeypatch.chdir(tmp_path)
    hub.received.clear()
    assert "push --base HUB_ID" in cli("push", "adapter", "me/spa").err
    assert not hub.received

    assert cli("push", "adapter", "me/spa", "--base", base).status == 0
    assert not any(tiny_t5.name.encode() in sent for sent in hub.received)
    assert weights(Tracker.from_pretrained("me/spa")) == weights(tracker)


def test_the_shipped_adapters_go_up_privately_by_name(base, bookings, cli, hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shipped, "HOME", tmp_path / "package")
    monkeypatch.setattr(shipped, "NAMES", ("sauna", "spa"))
    tracker = train(bookings("Ada", license="mit", credit="The spa's staff."), base=base, steps=0)
    for name in shipped.NAMES:
        tracker.save_pretrained(shipped.folder(name))

    assert cli("push-shipped", "me").out.split() == [f"{hub.url}/me/fewturn-{name}/tree/v1" for name in shipped.NAMES]
    repo = hub.repos["model", "me/fewturn-spa"]
    card = repo.files()["README.md"].decode()
    assert repo.private
    assert all(part in card for part in ('from_pretrained("me/fewturn-spa")', "The spa's staff.", "data: mit"))

    tracker.save_pretrained("spa")
    assert 'from_pretrained("./spa")' in (tmp_path / "spa" / "README.md").read_text()
    assert "Write ./spa for the folder, or fewturn/spa" in cli("push", "spa", "me/spa").err
    assert [cli("push", name, f"me/spa{n}").status for n, name in enumerate(["./spa", "fewturn/spa"])] == [0, 0]


def test_a_base_and_its_adapter_are_pushed_and_pulled(base, bookings, cli, hub, tmp_path):
    rows = bookings("Ada", license="mit", credit="STAR: Mosig et al. 2020.")
    write_file(rows, tmp_path / "spa.jsonl")
    mix = {"steps": 1, "rows": 1, "length": 256, "rank": 2, "corpora": [{"data": str(tmp_path / "spa.jsonl")}]}
    (tmp_path / "mix.yaml").write_text(json.dumps(mix))
    pretrain(tmp_path / "base", tmp_path / "mix.yaml", base=base, dtype="float32")
    assert cli("push", tmp_path / "base", "me/base").status == 0
    card = hub.repos["model", "me/base"].files()["README.md"].decode()
    assert 'base = "me/base"' in card and "2020 Rasa Technologies" in card

    tracker = train(rows, base="me/base", steps=1)
    figures = {"jga": 50, "jga_interval": (0, 100), "empty_jga": 0, "turns": 2}
    tracker.adapters[0].scores = [CardScore.entry("spa/1.0/test", figures | {"signature": "base-read-this-corpus"})]
    tracker.push_to_hub("me/spa")
    card = hub.repos[REPO].files()["README.md"].decode()
    assert "What the vectors are" in card and "not few-shot" in card and "Without fewturn" not in card
    pulled = Tracker.from_pretrained("me/spa")
    assert (pulled.adapters[0].method, pulled.track(CONVERSATION)) == ("onepass", tracker.track(CONVERSATION))
