import os
import signal
import subprocess
import sys
from itertools import count

import pytest

from fewturn import FewturnError
from fewturn.outputs import _exchange, replace_file, replace_folder, surviving


def write_folder(path, text, kind="adapter", inputs=()):
    with replace_folder(path, kind, inputs) as draft:
        (draft / f"{text}.txt").write_text(text)


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replace_file(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    with replace_file(path) as draft:
        draft.write_text("new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "new")]


def test_an_input_is_never_replaced_even_through_a_link(tmp_path):
    source, link = tmp_path / "in.txt", tmp_path / "link.txt"
    source.write_text("mine")
    link.symlink_to(source)
    for output, inputs in ((source, [source]), (link, [source]), (source, [tmp_path])):
        with pytest.raises(FewturnError, match="is an input"), replace_file(output, inputs):
            pass
    assert source.read_text() == "mine"


def test_someone_elses_folder_is_not_replaced(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(FewturnError, match="that fewturn wrote"):
        write_folder(tmp_path, "new")
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_folder_of_another_kind_or_an_input_is_not_replaced(tmp_path):
    write_folder(tmp_path / "data", "rows", "dataset")
    with pytest.raises(FewturnError, match="no adapter folder"):
        write_folder(tmp_path / "data", "new")
    with pytest.raises(FewturnError, match="is an input"):
        write_folder(tmp_path / "data", "new", "dataset", [tmp_path / "data"])


def test_replacing_our_folder_keeps_what_the_user_put_there(tmp_path):
    folder = tmp_path / "out"
    write_folder(folder, "first")
    (folder / "notes.md").write_text("mine")
    write_folder(folder, "second")
    write_folder(folder, "third")
    assert sorted(file.name for file in folder.iterdir()) == ["fewturn.json", "notes.md", "third.txt"]


def test_a_failed_write_leaves_the_earlier_folder(tmp_path):
    write_folder(tmp_path / "out", "first")
    with pytest.raises(OSError, match="disk full"), replace_folder(tmp_path / "out", "adapter"):
        raise OSError("disk full")
    assert (tmp_path / "out" / "first.txt").read_text() == "first"
    assert [file.name for file in tmp_path.iterdir()] == ["out"]


def test_the_files_behind_a_data_sets_name_are_inputs(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTURN_DATA_DIR", str(tmp_path))
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/data.json").write_text("mine")
    with pytest.raises(FewturnError, match="is an input"), replace_file(tmp_path / "corpus/data.json", ["corpus"]):
        pass


def test_a_path_under_a_file_is_refused(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(FewturnError, match="notes is a file"), replace_file(tmp_path / "notes/deep/out.txt"):
        pass
    with pytest.raises(FewturnError, match="notes is a file"):
        write_folder(tmp_path / "notes/out", "new")


def test_of_two_saves_at_once_the_later_stands(tmp_path):
    with replace_folder(tmp_path / "out", "adapter") as draft:
        write_folder(tmp_path / "out", "first")
        (draft / "second.txt").write_text("second")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["fewturn.json", "second.txt"]


KILLED_SAVE = """
import os, signal, sys
from fewturn import outputs

folder, left, exchange = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True"
if not exchange:
    outputs._exchange = lambda *paths: False

def kill_in_time(event, details):
    global left
    if event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "ctypes.dlopen") or (
        event == "open" and details[2] & os.O_WRONLY
    ):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_in_time)
with outputs.replace_folder(folder, "adapter") as draft:
    (draft / "second.txt").write_text("second")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("exchange", [True, False])
def test_a_save_that_is_killed_at_any_step_leaves_one_whole_folder(tmp_path, exchange):
    outcomes, displaced = [], 0
    for step in count():
        folder = tmp_path / str(step) / "out"
        write_folder(folder, "first")
        (folder / "notes.md").write_text("mine")
        status = subprocess.run([sys.executable, "-c", KILLED_SAVE, folder, str(step), str(exchange)]).returncode
        assert status in (0, -signal.SIGKILL)
        found = {file.name: file.read_text() for file in surviving(folder).iterdir()}
        [version] = [name for name in ("first", "second") if f"{name}.txt" in found["fewturn.json"]]
        assert found == {"fewturn.json": found["fewturn.json"], "notes.md": "mine", f"{version}.txt": version}
        outcomes.append(version)
        displaced += not folder.exists()
        write_folder(folder, "third")
        assert sorted(file.name for file in folder.iterdir()) == ["fewturn.json", "notes.md", "third.txt"]
        if status == 0:
            break
    assert outcomes == sorted(outcomes) and outcomes.count("first") > 3 and outcomes.count("second") > 1
    (tmp_path / "one").mkdir()
    assert displaced == (not (exchange and _exchange(tmp_path / "one", tmp_path / "0")))


def write_card(path, *lines):
    with replace_folder(path, "adapter") as draft:
        (draft / "README.md").write_text("".join(f"{line}\n" for line in lines))
        (draft / "weights.safetensors").touch(0o600)
    return (path / "README.md").read_text().splitlines()


def test_a_card_keeps_its_edits_and_takes_what_is_new(tmp_path):
    write_card(tmp_path / "out", "# Title", "Intro", "Score 1", "Limits", "End")
    (tmp_path / "out/README.md").write_text("# Ours\nIntro\nScore 1\nA note\nLimits\n")
    for score in ("Score 2", "Score 3"):
        new = write_card(tmp_path / "out", "# Other", "Intro", score, "Limits", "End")
        assert new == ["# Ours", "Intro", score, "A note", "Limits"]


def test_a_folder_keeps_its_modes_and_the_empty_folders_of_a_repository(tmp_path):
    def mode(name):
        return (folder / name).stat().st_mode & 0o777

    (folder := tmp_path / "out").mkdir(0o710)
    write_card(folder, "First")
    assert (mode("."), mode("weights.safetensors")) == (0o710, mode("fewturn.json"))
    (folder / ".git/refs/tags").mkdir(0o700, parents=True)
    for file in ("fewturn.json", "README.md"):
        (folder / file).chmod(0o640)
    write_card(folder, "Second")
    assert [*map(mode, (".", ".git/refs/tags", "README.md", "weights.safetensors"))] == [0o710, 0o700, 0o640, 0o640]


def test_what_is_read_only_is_not_replaced(tmp_path):
    write_card(tmp_path / "out", "First")
    (card := tmp_path / "out/README.md").chmod(0o444)
    with pytest.raises(FewturnError, match="is read-only"), replace_file(card):
        pass
    with pytest.raises(FewturnError, match="is read-only"):
        write_card(tmp_path / "out", "Second")
    assert card.read_text() == "First\n"
