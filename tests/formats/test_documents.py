import gzip
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.formats import documents, files
from fewturn.formats.read import read_file
from fewturn.formats.schema_file import read_schema, write_schema

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture
def file(tmp_path):
    def make(content, name="input"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return make


def test_yaml_scalars_stay_text(file):
    found = documents.read_yaml(file("\ufeffa: &a [yes, 12:30, 007, 2026-01-01]\r\nno: *a\r\nb:\r\n"))
    assert found == {"a": ["yes", "12:30", "007", "2026-01-01"], "no": found["a"], "b": None}


def test_xml(file):
    assert documents.read_xml(file("\ufeff<a><b>é &amp; x</b></a>")).findtext("b") == "é & x"


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (documents.read_json, "[" * 101 + "]" * 101, "limit of 100 levels"),
        (documents.read_json, "[" * 100_000, "limit of 100 levels"),
        (documents.read_json, "{} {}", "2 JSON documents"),
        (documents.read_yaml, "[" * 1000, "limit of 100 levels"),
        (documents.read_yaml, ALIASES, "limit of 200,000 items"),
        (documents.read_yaml, "a: &a [*a]", "limit of 200,000 items"),
        (documents.read_yaml, "a: 1\nb: 2\na: 3", "line 3: 'a' stands twice"),
        (documents.read_yaml, "a: 1\n\tb: 2", "line 2 is not valid YAML"),
        (documents.read_yaml, "a: !!python/name:len", "not valid YAML"),
        (documents.read_yaml, 'a: "\\ud800"', "not plain YAML"),
        (documents.read_yaml, "a: \0", "not plain YAML"),
        (documents.read_yaml, "#" * (documents.MAX_MARKUP_BYTES + 1), "size limit of 8 MiB"),
        (documents.read_xml, "<a>" * 101, "limit of 100 levels"),
        (documents.read_xml, '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "declares XML entities"),
        (documents.read_xml, "<a>\n<b></a>", "line 2"),
        (documents.read_yaml, f"a: &a {'x' * 50_000}\nb: [{'*a, ' * 500}]", "limit of 200,000 items"),
    ],
    ids=range(16),
)
def test_bad_documents_are_refused(file, reader, content, message):
    with pytest.raises(FewturnError, match=f"input.*{message}"):
        reader(file(content))


def test_nesting_up_to_the_limit_is_read(file):
    assert str(documents.read_json(file("[" * 100 + "]" * 100))).count("[") == 100


def test_packed_data_may_not_unpack_past_the_limit(file, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FREE_EXPANSION", files.MIB)
    padding = " " * 4 * files.MIB
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.json", padding)
    pq.write_table(pa.table({"id": [padding]}), tmp_path / "a.parquet", compression="zstd")
    pq.write_table(pa.table({"turns": [[{"user": padding[:10_000]}]] * 500}), tmp_path / "repeats.parquet")
    for path in (file(gzip.compress(padding.encode())), *tmp_path.glob("*.*")):
        with pytest.raises(FewturnError, match="limit"):
            read_file(path)


def test_zip_members_are_found_under_any_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("__MACOSX/data.json", "top/old/data.json", "metadata.json", "top/Data.json"):
            archive.writestr(name, f'"{name}"')
    archive = documents.read_zip(tmp_path / "a.zip")
    assert archive.json(archive.find("data.json")) == "top/Data.json"
    assert archive.find("missing.json") is None


@pytest.mark.parametrize("name", ["schema.yaml", "schema.json"])
def test_a_schema_file_round_trips(tmp_path, name):
    schema = Schema.from_dict({"café": {"no": {"values": ["yes", "12:30", "null", "007"]}, "day": {}}})
    write_schema(schema, tmp_path / name)
    assert read_schema(tmp_path / name) == read_schema(schema.to_dict()) == schema


def test_a_bad_schema_file_is_named(file, tmp_path):
    with pytest.raises(FewturnError, match=r"s\.yaml: clinic-day has a bad field 'type'"):
        read_schema(file("clinic: {day: {type: colour}}", "s.yaml"))
    with pytest.raises(FewturnError, match=r"missing\.yaml does not exist"):
        read_schema(tmp_path / "missing.yaml")
