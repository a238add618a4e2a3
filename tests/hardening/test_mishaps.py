"""A full disk, Ctrl-C, and several processes on one cache."""

import errno
import gc
import io
import multiprocessing
import os
import time
from pathlib import Path

import pytest
import torch
from builders import dialogue
from safetensors import SafetensorError

from fewturn import Tracker, cross_validate, train
from fewturn.dialogues.rows import to_dataset
from fewturn.formats.write import write_file
from fewturn.loading import cache
from fewturn.modeling import loop
from fewturn.modeling.checkpoints import keeping_finished_runs
from fewturn.outputs import replace_file, replace_folder
from fewturn.tracker import loading
from fewturn.tracker.generative.model import PromptModel

ROWS = to_dataset([dialogue(name, ("", f"For {name}.", {"shop-who": name})) for name in ("Okoro", "Lind", "Vega")])


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch, loaded_once):
    monkeypatch.setenv("FEWTURN_CACHE", str(tmp_path / "cache"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(loading, "DEFAULT_BASE", loading.GENERATIVE_BASE)
    write_file(ROWS, "rows.jsonl")


@pytest.fixture
def fill(monkeypatch):
    """`fill(folder)` makes a file that is opened for writing there take no byte. `fill(None)` frees the disk."""
    full, real = [None], io.open

    def refusing(file, mode="r", *args, **settings):
        opened = real(file, mode, *args, **settings)
        if (
            full[0]
            and set(mode) & set("wax")
            and not isinstance(file, int)
            and Path(file).resolve().is_relative_to(full[0])
        ):
            opened.close()
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return opened

    monkeypatch.setattr(io, "open", refusing)
    monkeypatch.setattr("builtins.open", refusing)
    return lambda folder: full.__setitem__(0, folder and Path(folder).resolve())


@pytest.fixture
def steps_taken(monkeypatch):
    calls, loss = [], PromptModel.loss
    monkeypatch.setattr(PromptModel, "loss", lambda *args: calls.append(1) or loss(*args))
    return calls


def contents(folder="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def press(*args, **settings):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    "command",
    [
        "convert rows.jsonl -o out.csv",
        "augment rows.jsonl -o out.jsonl --method values -n 2",
        "track rows.jsonl --adapter out.d -o out.jsonl",
        "score rows.jsonl rows.jsonl --report out.html",
        "train rows.jsonl --steps 0 -o out.d",
    ],
)
def test_a_full_disk_gives_one_message_and_keeps_the_earlier_output(cli, fill, tiny, command):
    train(ROWS, base=tiny, steps=0).save_pretrained("out.d")
    for name in ("out.csv", "out.jsonl", "out.html"):
        Path(name).write_text("earlier")
    before = contents()
    fill(".")
    ran = cli(*command.split())
    assert (ran.status, ran.err.count("Error")) == (1, 1)
    assert (
        f"No space left to write {Path(command.split()[-1] if '-n' not in command else 'out.jsonl').resolve()}"
        in ran.err
    )
    assert contents() == before


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl.gz"])
def test_a_write_that_the_system_cuts_short_gives_one_message(suffix):
    resource = pytest.importorskip("resource")
    rows, limits = to_dataset([dialogue("d", *[("", "Hello", {})] * 200)]), resource.getrlimit(resource.RLIMIT_FSIZE)
    write_file(rows, f"out.{suffix}")
    before = contents()
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(OSError, match=f"No space left to write .*out.{suffix}"):
            write_file(rows, f"out.{suffix}")
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents() == before


def test_a_full_disk_is_recognised_in_the_error_of_safetensors(tiny, monkeypatch):
    def full(*args, **settings):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr("fewturn.modeling.folder.save", full)
    with pytest.raises(OSError, match=r"No space left to write .*out") as caught:
        train(ROWS, base=tiny, steps=0).save_pretrained("out")
    assert caught.value.errno == errno.ENOSPC
    assert os.listdir() == ["rows.jsonl"]  # noqa: PTH208


def test_a_training_that_could_not_be_saved_is_not_made_again(cli, fill, tiny, steps_taken, tmp_path):
    command = ["train", "rows.jsonl", "--steps", 3, "-o", "out"]
    fill(".")
    ran = cli(*command)
    assert ran.status == 1
    assert "The training is kept" in ran.err
    fill(None)
    assert cli(*command).status == 0
    assert len(steps_taken) == 3
    assert not contents(tmp_path / "cache" / "checkpoints")
    saved, direct = Tracker.from_pretrained("out"), train(ROWS, base=tiny, steps=3)
    assert torch.equal(saved.adapters[0].model.prompt_embeddings, direct.adapters[0].model.prompt_embeddings)


def test_a_full_cache_costs_the_checkpoints_and_not_the_training(cli, fill, monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    fill(tmp_path / "cache")
    ran = cli("train", "rows.jsonl", "--steps", 3, "-o", "out")
    assert (ran.status, ran.err.count("Cannot write a checkpoint")) == (0, 1)
    assert Tracker.from_pretrained("out").domains == ("shop",)


@pytest.mark.parametrize("full", [False, True])
def test_ctrl_c_promises_to_go_on_only_where_it_can(cli, fill, monkeypatch, tmp_path, full):
    gradients = iter([loop._set_gradients, loop._set_gradients, press])
    monkeypatch.setattr(loop, "_set_gradients", lambda *args: next(gradients)(*args))
    fill(full and tmp_path / "cache")
    before, ran = contents(), cli("train", "rows.jsonl", "--steps", 5, "-o", "out")
    assert (ran.status, "Run the same again" in ran.err, contents()) == (130, not full, before)


def test_ctrl_c_while_writing_keeps_the_earlier_output(cli, tiny, monkeypatch):
    train(ROWS, base=tiny, steps=0).save_pretrained("out")
    Path("out.jsonl").write_text("earlier")
    before = contents()
    monkeypatch.setattr("fewturn.modeling.folder.save", press)
    monkeypatch.setattr("fewturn.formats.native.to_record", press)
    assert cli("train", "rows.jsonl", "--steps", 0, "-o", "out").status == 130
    assert cli("track", "rows.jsonl", "--adapter", "out", "-o", "out.jsonl").status == 130
    assert contents() == before


def test_ctrl_c_in_a_later_fold_keeps_the_finished_ones(tiny, steps_taken, tmp_path):
    tracks = iter([Tracker.track_dataset, press])
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Tracker, "track_dataset", lambda *args, **settings: next(tracks)(*args, **settings))
        cross_validate(ROWS, 3, base=tiny, steps=2)
    assert cross_validate(ROWS, 3, base=tiny, steps=2).dialogues == 3
    assert len(steps_taken) == 3 * 2
    assert not contents(tmp_path / "cache" / "checkpoints")


def test_a_diverged_training_is_not_kept(tiny, monkeypatch, tmp_path):
    monkeypatch.setattr(PromptModel, "loss", lambda model, *_: model.prompt_embeddings.sum() * torch.nan)
    with pytest.raises(ValueError, match="diverged"), keeping_finished_runs():
        train(ROWS, base=tiny, steps=2)
    assert not contents(tmp_path / "cache")


@pytest.mark.parametrize("fault", ["full", "unusable"])
def test_rows_are_served_where_the_cache_cannot_take_them(fill, tmp_path, caplog, fault):
    if fault == "unusable":
        (tmp_path / "cache").write_text("a file")
    fill(tmp_path / "cache")
    assert list(cache.cached("shop", "key", lambda: {"train": ROWS})["train"]["id"]) == list(ROWS["id"])
    assert "Cannot keep shop in the cache" in caplog.text
    assert not list(tmp_path.rglob("*.arrow"))


def _share_a_cache(start):
    def generate():
        with Path("made").open("a") as file:
            file.write("x")
        time.sleep(0.2)
        return {"train": ROWS}

    start.wait()
    assert list(cache.cached("shop", "key", generate)["train"]["id"]) == list(ROWS["id"])
    for _ in range(20):
        with replace_folder("out", "adapter") as draft:
            for name in "ab":
                (draft / name).write_text(str(os.getpid()))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="a new interpreter would take seconds")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_two_processes_make_rows_once_and_leave_one_whole_folder():
    context = multiprocessing.get_context("fork")
    start = context.Barrier(2)
    processes = [context.Process(target=_share_a_cache, args=[start], daemon=True) for _ in range(2)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    assert [process.exitcode for process in processes] == [0, 0]
    assert Path("made").read_text() == "x"
    assert Path("out/a").read_text() == Path("out/b").read_text()
    assert {path.name for path in Path().iterdir()} == {"made", "out", "rows.jsonl"}


def test_a_tilde_means_the_home_folder_in_outputs_as_in_inputs(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    train(ROWS, base=tiny, steps=0).save_pretrained("~/adapter")
    assert Tracker.from_pretrained("~/adapter").domains == ("shop",)
    with replace_file("~/note") as draft:
        draft.write_text("x")
    with pytest.raises(ValueError, match="is an input"), replace_file(tmp_path / "note", ["~/note"]):
        pass
    assert not Path("~").exists()
