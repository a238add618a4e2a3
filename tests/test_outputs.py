import pytest

from fewturn import FewturnError
from fewturn.outputs import replace_file, replace_folder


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
