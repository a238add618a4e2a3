"""Downloads, `data_dir` and the cache, with a small script and a server on loopback."""

import hashlib
import importlib.util
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from builders import dialogue

from fewturn import FewturnError
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import DIALOGUE_FEATURES, to_dataset
from fewturn.loading import download
from fewturn.loading.builtin import run_script
from fewturn.loading.script import Pinned, Script

FILES = {"one.txt": b"hello\n", "two.txt": b"second\n", "three.txt": b"third\n"}


def pin(name):
    sha1 = hashlib.sha1(b"blob %d\0" % len(FILES[name]) + FILES[name]).hexdigest()
    return Pinned("owner/repo", "c0ffee", f"data/{name}", sha1, name)


class Toy(Script):
    name, version, license, credit = "toy", "1.0.0", "mit", "A test."
    configs, default = ("v1", "v2"), "v1"
    runs = 0

    def pinned(self, config):
        return [pin("one.txt")] if config == "v1" else [pin("two.txt"), pin("three.txt")]

    def generate(self, config, sources):
        self.runs += 1
        return {"train": to_dataset(dialogue(k, ("", path.read_text(), {})) for k, path in sources.files.items())}


def said(data):
    return [turns[0]["user"] for turns in data["train"]["turns"]]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = FILES[self.path.removeprefix("/owner/repo/c0ffee/data/")]
        self.send_response(404 if self.server.fault == "missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:2], "changed": body.upper()}.get(self.server.fault, body))

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault = [], None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FEWTURN_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("FEWTURN_CACHE", str(tmp_path / "cache"))
        yield server
        server.shutdown()


def test_the_checksum_is_gits(tmp_path):
    (tmp_path / "one.txt").write_bytes(b"hello\n")
    assert download.blob_sha1(tmp_path / "one.txt") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_a_second_load_neither_downloads_nor_parses(server):
    toy = Toy()
    first, second = run_script(toy), run_script(toy)
    assert said(first) == said(second) == ["hello\n"]
    assert (len(server.asked), toy.runs) == (1, 1)
    assert second["train"].features == DIALOGUE_FEATURES
    facts = about(second["train"])
    assert (facts.name, facts.license, facts.credit) == ("toy/v1/train", "mit", "A test.")
    assert said(run_script(toy, "V2")) == ["second\n", "third\n"]


def test_loads_at_the_same_time_share_one_download(server):
    toy = Toy()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: said(run_script(toy, "v2")), range(4))) == [["second\n", "third\n"]] * 4
    assert (len(server.asked), toy.runs) == (2, 1)


@pytest.mark.parametrize(
    ("fault", "message"), [("missing", "answered 404"), ("cut", "connection failed"), ("changed", "has the checksum")]
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(server, tmp_path, fault, message):
    server.fault = fault
    with pytest.raises(FewturnError, match=message):
        run_script(Toy())
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and not path.name.endswith("lock")]
    server.fault = None
    assert said(run_script(Toy())) == ["hello\n"]


def test_an_endless_download_is_dropped(monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 3)
    with pytest.raises(FewturnError, match="passed 3 bytes"):
        run_script(Toy())


def test_offline_the_message_says_which_file_to_put_where(server, tmp_path, monkeypatch):
    server.shutdown()
    server.server_close()
    with pytest.raises(FewturnError) as error:
        run_script(Toy())
    assert "https://raw.githubusercontent.com/owner/repo/c0ffee/data/one.txt as DIR/toy/one.txt" in str(error.value)
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/one.txt").write_bytes(FILES["one.txt"])
    monkeypatch.setenv("FEWTURN_DATA_DIR", str(tmp_path))
    assert about(run_script(Toy())["train"]).name == "toy/v1/train"


def test_offline_mode_makes_no_request(monkeypatch):
    monkeypatch.delenv("FEWTURN_MIRROR")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("requests.get", lambda *args, **options: pytest.fail("a request was made"))
    with pytest.raises(FewturnError, match="HF_HUB_OFFLINE is set"):
        run_script(Toy())


def test_damage_to_the_cache_is_mended(server, tmp_path):
    run_script(Toy())
    for path in [*tmp_path.rglob("*.arrow"), *tmp_path.rglob("one.txt")]:
        path.write_bytes(b"damaged")
    assert said(run_script(Toy())) == ["hello\n"]
    assert len(server.asked) == 2


def test_the_data_folder_replaces_the_download_only_where_it_has_a_subfolder(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTURN_DATA_DIR", str(tmp_path))
    assert said(run_script(Toy())) == ["hello\n"]
    (tmp_path / "toy").mkdir()
    with pytest.raises(FewturnError, match=r"lacks a file of toy v1\. Save https://\S+ as \S+toy.one\.txt"):
        run_script(Toy())
    (tmp_path / "one.txt").write_text("from data_dir")
    assert said(run_script(Toy(), data_dir=tmp_path)) == ["from data_dir"]
    assert len(server.asked) == 1


def test_a_mistyped_data_folder_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTURN_DATA_DIR", str(tmp_path / "typo"))
    with pytest.raises(FewturnError, match=r"FEWTURN_DATA_DIR names \S+typo, which is not a folder"):
        run_script(Toy())


def test_a_changed_file_gives_new_rows_whatever_its_size_and_time(tmp_path):
    for text in ("first", "other"):
        (tmp_path / "one.txt").write_text(text)
        os.utime(tmp_path / "one.txt", (0, 0))
        data = run_script(Toy(), data_dir=tmp_path)
        assert said(data) == [text]
        assert about(data["train"]).name == "toy/v1-unofficial/train"


def test_another_versions_file_is_refused_under_any_name(tmp_path):
    (tmp_path / "one.txt").write_bytes(FILES["two.txt"])
    with pytest.raises(FewturnError, match=r"is two\.txt of toy v2 under another name"):
        run_script(Toy(), "v1", tmp_path)


SCRIPT = """
from pathlib import Path
from builders import dialogue
from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset
from fewturn.formats.schema_file import read_schema
from fewturn.loading.script import Script

class Made(Script):
    name, version, license, credit = "made", "1.0.0", "mit", ""

    def generate(self, config, sources):
        schema = read_schema(Path(__file__).with_name("schema.yaml"))
        return {"train": to_dataset([dialogue("a", ("", "WORDS", {}))], Metadata(schema))}
"""


def test_changed_code_or_schema_gives_new_rows(tmp_path, monkeypatch):
    package = tmp_path / "made"
    package.mkdir()
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for words, slot in [("old", "day"), ("new", "day"), ("new", "time")]:
        (package / "__init__.py").write_text(SCRIPT.replace("WORDS", words))
        (package / "schema.yaml").write_text(f"clinic: {{{slot}: }}")
        spec = importlib.util.spec_from_file_location("made", package / "__init__.py")
        monkeypatch.setitem(sys.modules, "made", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["made"])
        data = run_script(sys.modules["made"].Made())
        assert (said(data), list(about(data["train"]).schema)) == ([words], [f"clinic-{slot}"])
