import json

import datasets
import pytest
from huggingface_hub import constants

from fewturn import FewturnError, augment, build, load_dataset, push_to_hub
from fewturn.dialogues.about import about
from fewturn.hub.pull import ADAPTER_FILES, pull
from fewturn.hub.push import push_folder
from fewturn.outputs import replace_folder

REPO = ("dataset", "me/spa")


def guest(dataset):
    return dataset["train"][0]["turns"][0]["state"][0]["values"][0]


def model_folder(path, kind, files):
    with replace_folder(path, kind) as draft:
        for name, content in files.items():
            (draft / name).write_text(content)
    return path


def adapter_folder(path, weights):
    return model_folder(path, "adapter", dict.fromkeys(ADAPTER_FILES, "{}") | {"adapter_model.safetensors": weights})


def test_one_private_tagged_commit_of_the_listed_files(bookings, cli, hub, tmp_path):
    folder = build(bookings("Ada"), tmp_path / "spa")
    for name in ("notes.txt", "data/default/mine-0123456789abcdef.parquet"):
        (folder / name).write_text("my own notes")
    ended = cli("push", folder, "me/spa")
    assert ended.out == f"{hub.url}/datasets/me/spa/tree/v1.0.0\n"
    repo = hub.repos[REPO]
    assert (repo.private, len(repo.commits), repo.tags) == (True, 2, {"v1.0.0": repo.sha()})
    assert repo.files().keys() == {".gitattributes", *json.loads((folder / "fewturn.json").read_bytes())["files"]}
    assert not any(b"my own notes" in sent for sent in hub.received)


def test_each_version_is_pulled_by_fewturn_and_by_stock_datasets(bookings, hub):
    push_to_hub(bookings("Ada"), "me/spa")
    assert guest(load_dataset("me/spa")) == "Ada"
    push_to_hub(bookings("Eve"), "me/spa", version="1.1.0")
    for load in (load_dataset, datasets.load_dataset):
        assert [guest(load("me/spa", revision=tag)) for tag in (None, "v1.0.0", "v1.1.0")] == ["Eve", "Ada", "Eve"]
    assert list(datasets.load_dataset("me/spa", split="train", streaming=True)) == bookings("Eve").to_list()
    assert about(load_dataset("me/spa", split="train")).schema == about(bookings()).schema
    assert sum(name.endswith(".parquet") for name in hub.repos[REPO].files()) == 1


def test_a_tag_never_moves_and_the_same_push_changes_nothing(bookings, hub):
    assert push_to_hub(bookings("Ada"), "spa") == push_to_hub(bookings("Ada"), "spa")
    with pytest.raises(FewturnError, match="never moves"):
        push_to_hub(bookings("Eve"), "spa")
    assert (len(hub.repos[REPO].commits), len(hub.blobs)) == (2, 1)


def test_model_tags_count_up(hub, tmp_path):
    addresses = [push_folder(adapter_folder(tmp_path / "a", weights), "me/spa") for weights in "aab"]
    assert [address.rpartition("/")[2] for address in addresses] == ["v1", "v1", "v2"]
    assert (pull("me/spa", "model", "v1") / "adapter_model.safetensors").read_text() == "a"


@pytest.mark.parametrize("weights", [ADAPTER_FILES[2:], ("config.json", "model.safetensors", "tokenizer.json")])
def test_a_reader_goes_up_as_an_adapter_or_a_whole_model(hub, tmp_path, weights):
    written = dict.fromkeys([*weights, "README.md", "training_args.bin"], "{}")
    push_folder(model_folder(tmp_path / "reader", "reader", written), "me/spa")
    assert hub.repos["model", "me/spa"].files().keys() == {*weights, "README.md", "fewturn.json", ".gitattributes"}


def test_private_work_never_enters_a_public_repository(bookings, cli, hub, tmp_path):
    repo = hub.add(*REPO)
    folder = build(bookings("Ada"), tmp_path / "spa")
    ended = cli("push", folder, "me/spa")
    assert (ended.status, len(repo.commits), hub.blobs) == (1, 1, {})
    assert "exists and is public" in ended.err
    assert not any(b"spa-guest" in sent or b"parquet" in sent for sent in hub.received)
    assert cli("push", folder, "me/spa", "--public").status == 0


def test_a_private_repository_stays_private(bookings, hub, caplog):
    repo = hub.add(*REPO, private=True)
    push_to_hub(bookings("Ada"), "me/spa", private=False)
    assert repo.private
    assert "stays private" in caplog.text


def test_unlicensed_data_goes_public_only_on_a_flag(bookings, cli, hub, tmp_path):
    folder = build(
        {"train": bookings("Ada", license="mit"), "test": bookings("Eve", license="unstated")}, tmp_path / "s"
    )
    assert "--allow-unlicensed" in cli("push", folder, "me/spa", "--public").err
    assert not hub.received
    assert cli("push", folder, "me/closed").status == 0
    assert cli("push", folder, "me/spa", "--public", "--allow-unlicensed").status == 0
    assert not hub.repos[REPO].private


def test_other_work_is_not_overwritten(bookings, hub, tmp_path):
    repo = hub.add(*REPO, {"README.md": b"Mine", "train.csv": b"a,b"}, private=True)
    with pytest.raises(FewturnError, match="other work"):
        push_to_hub(bookings("Ada"), "me/spa")
    assert len(repo.commits) == 1
    push_folder(model_folder(tmp_path / "r", "reader", dict.fromkeys(ADAPTER_FILES, "{}")), "me/spa")
    with pytest.raises(FewturnError, match="other work than a fewturn adapter"):
        push_folder(adapter_folder(tmp_path / "a", "w"), "me/spa")


@pytest.mark.parametrize("step", ["/preupload/", "^/lfs/", "/commit/", "/tag/"])
def test_a_failure_halfway_leaves_whole_versions_and_a_retry_finishes(bookings, cli, hub, tmp_path, step):
    push_to_hub(bookings("Ada"), "me/spa")
    folder = build({"train": bookings("Eve"), "test": bookings("Bo")}, tmp_path / "spa", version="2.0.0")
    hub.failing = step
    ended = cli("push", folder, "me/spa")
    assert (ended.status, ended.out) == (1, "")
    assert ended.err.splitlines()[-1] == "Error: The Hub answered 422 for me/spa (Interrupted). Try again."
    assert list(hub.repos[REPO].tags) == ["v1.0.0"]
    assert guest(load_dataset("me/spa")) == ("Eve" if step == "/tag/" else "Ada")
    hub.failing = None
    assert cli("push", folder, "me/spa").status == 0
    assert (len(hub.repos[REPO].commits), guest(load_dataset("me/spa", revision="v2.0.0"))) == (3, "Eve")


def test_a_bad_folder_or_name_sends_nothing(bookings, cli, hub, tmp_path):
    folder = build(bookings("Ada"), tmp_path / "spa")
    assert "no folder that fewturn wrote" in cli("push", tmp_path, "me/spa").err
    assert "no Hub id" in cli("push", folder, "me/my spa").err
    assert "cannot be a tag" in cli("push", folder, "me/spa", "--tag", "main").err
    next(folder.rglob("*.parquet")).write_text("edited")
    assert "has changed since" in cli("push", folder, "me/spa").err
    (tmp_path / "diary").write_text("private")
    (folder / "README.md").unlink()
    (folder / "README.md").symlink_to(tmp_path / "diary")
    assert "link out of the folder" in cli("push", folder, "me/spa").err
    assert not hub.received


def test_without_a_login_the_message_says_how(bookings, hub, monkeypatch):
    push_to_hub(bookings("Ada"), "me/spa")
    monkeypatch.delenv("HF_TOKEN")
    for attempt in (lambda: push_to_hub(bookings("Ada"), "me/new"), lambda: load_dataset("me/spa")):
        with pytest.raises(FewturnError, match="hf auth login"):
            attempt()


def test_a_pull_fetches_no_code_and_no_pickle(hub):
    extras = dict.fromkeys(["spa.py", "adapter_model.bin", "rows.pkl"], b"never fetched")
    hub.add(*REPO, extras | {"train.jsonl": b'{"id": "d1", "turns": [{"user": "Hello"}]}'})
    hub.add("model", "me/spa", extras | {"adapter_config.json": b"{}"})
    assert [path.name for path in pull("me/spa", "dataset").iterdir()] == ["train.jsonl"]
    assert [path.name for path in pull("me/spa", "model").iterdir()] == ["adapter_config.json"]
    assert list(load_dataset("me/spa", split="train")["id"]) == ["d1"]
    hub.add("dataset", "me/script", extras)
    with pytest.raises(FewturnError, match="no files that fewturn reads"):
        load_dataset("me/script")


def test_offline_a_pull_serves_that_revision_or_nothing(bookings, hub, monkeypatch):
    push_to_hub(bookings("Ada"), "me/spa")
    push_to_hub(bookings("Eve"), "me/spa", version="2.0.0")
    load_dataset("me/spa", revision="v1.0.0")
    with pytest.raises(FewturnError, match="no revision 'v3'"):
        load_dataset("me/spa", revision="v3")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert guest(load_dataset("me/spa", revision="v1.0.0")) == "Ada"
    with pytest.raises(FewturnError, match=r"no copy of v2\.0\.0"):
        load_dataset("me/spa", revision="v2.0.0")
    with pytest.raises(FewturnError, match="could not be reached"):
        push_to_hub(bookings("Bo"), "me/spa", version="3.0.0")


def test_a_licence_is_one_of_the_hubs_before_a_repository_is_made(bookings, cli, hub, tmp_path):
    with pytest.raises(FewturnError, match=r"no licence id.*other"):
        push_to_hub(bookings("Ada"), "me/spa", license="proprietary")
    card = build(bookings("Ada"), tmp_path / "spa", license="openrail++") / "README.md"
    written = card.read_text()
    for edit, message in (("proprietary", "no licence id"), ("[mit", "not valid")):
        card.write_text(written.replace("openrail++", edit, 1))
        assert message in cli("push", card.parent, "me/spa").err
    assert not hub.received
    card.write_text(written)
    assert cli("push", card.parent, "spa").status == 0
    assert b'load_dataset("me/spa")' in hub.repos[REPO].files()["README.md"]
    push_to_hub(bookings("Ada", license="house-rules"), "me/carried")
    assert b"license: other" in hub.repos["dataset", "me/carried"].files()["README.md"]


def test_the_hubs_reason_for_a_refusal_is_passed_on(bookings, hub):
    hub.full = True
    with pytest.raises(FewturnError, match="storage limit reached"):
        push_to_hub(bookings("Ada"), "me/spa")


def test_synthetic_rows_go_up_with_nothing_to_guess_their_sources_values_against(bookings, hub, tmp_path, monkeypatch):
    made = [augment(bookings(guest), n=2) for guest in ("Ada", "Eve")]
    assert made[0][0]["source_digests"] == made[1][0]["source_digests"] != []
    assert about(made[0]).recipe["source_digest"] == about(made[1]).recipe["source_digest"]

    old = made[0].map(lambda row: {"source_digests": ["0123456789abcdef"]})
    with monkeypatch.context() as patch:
        patch.setattr("fewturn.building.content._without_exact_digests", lambda rows, split: rows)
        build(old, tmp_path / "old")
    with pytest.raises(FewturnError, match="Build it again"):
        push_folder(tmp_path / "old", "me/spa")
    push_folder(build(tmp_path / "old", tmp_path / "new"), "me/spa")
    assert [row["source_digests"] for row in load_dataset("me/spa", split="train")] == [[], []]
