import json
import re
import subprocess
from pathlib import Path

import pytest

from fewturn import FewturnError, plugins
from fewturn.benchmark.grid import GROUP
from fewturn.benchmark.grid_file import open_grid, read_grid
from fewturn.benchmark.provenance import commit_of
from fewturn.benchmark.results import Results
from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.store import checked
from fewturn.benchmark.tables import filled, gain, write_docs
from fewturn.grids.seeds import over_seeds

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "benchmarks" / "results"


def grid(name):
    return open_grid(f"fewturn/{name}")[1]


@pytest.mark.parametrize("name", [name for name in plugins.names(GROUP) if (RESULTS / name).is_dir()])
def test_the_docs_match_the_records(name, tmp_path):
    """To mend a failure, run `fewturn benchmark NAME --docs docs`."""
    content = grid(name)
    records = Results(content, RESULTS / name).finished()
    assert sorted(records) == sorted(file.stem for file in (RESULTS / name).glob("*.json"))
    (tmp_path / content.page).write_bytes((ROOT / "docs" / content.page).read_bytes())
    for made in write_docs(content, records, tmp_path):
        texts = [path.read_text(encoding="utf-8") for path in (made, ROOT / "docs" / made.name)]
        # A plot's geometry depends on the release of matplotlib, but its figures are written out.
        ours, committed = (re.findall(r">(\d+\.\d)</text>", text) for text in texts) if made.suffix == ".svg" else texts
        assert ours == committed


def test_an_incomplete_column_has_no_mean():
    scores = {"jga": 50, "jga_interval": [45, 55], "empty_jga": 20}
    records = {f"5-{domain}": {"scores": scores} for domain in ("attraction", "hotel", "restaurant", "taxi")}
    tables = grid("few-shot").tables(records)
    assert tables["few-shot"][2][:4] == ["hotel", "20.00", "50.00 (*15.63*)", "not run (*18.18*)"]
    assert tables["few-shot"][-1][:3] == ["Mean", "not run", "not run (*27.80*)"]

    tables = grid("few-shot").tables(records | {"5-train": {"scores": scores | {"jga": 60}}})
    assert tables["few-shot"][-1][:3] == ["Mean", "20.00", "52.00 (*27.80*)"]
    assert tables["spread"][-1][-1] == "not run"


def test_the_recipe_trains_the_adapters_of_the_few_shot_table():
    ours, theirs = grid("recipe").runs, grid("few-shot").runs
    shared = ours.keys() & theirs.keys()
    assert len(shared) == 10
    for name in shared:
        first, second = (runs[name].model_dump(exclude={"test", "labels"}) for runs in (ours, theirs))
        assert first == second
    assert {run.test.split for run in ours.values()} == {"validation"}


@pytest.mark.parametrize("name", ["ablations", "augmenters", "transfer"])
def test_a_study_has_valid_settings_and_full_tables(name):
    content = grid(name)
    runs = {name: run for name, run in content.runs.items() if isinstance(run, TrackerRun)}
    assert all(checked(run.train) and run.test.split == "validation" for run in runs.values())
    scores = {"jga": 50, "empty_jga": 20, "hits": "1/2 2/4", "seen_f1": 70, "unseen_f1": None}
    tables = content.tables({name: {"scores": scores} for name in runs})
    for table in (table for table in tables.values() if "F1, seen" in table[0]):
        assert {len(row) for row in table} == {len(table[0])}
        assert (table[1][1], table[-1][-4:]) == ("20.0", ["50.0", "+0.00 (+0.0 to +0.0)", "70.0", ""])


def test_seeds_are_averaged_only_when_all_have_run():
    made = [{"jga": 30, "hits": "1/2 0/3"}, {"jga": 40, "hits": "2/2 1/3"}, {"jga": 80, "hits": "2/2 3/3"}]
    records = {f"a-seed{seed}": {"scores": scores} for seed, scores in enumerate(made)}
    merged = over_seeds(records | {"b-seed0": {"scores": made[0]}, "c": {"scores": made[0]}})
    assert merged == {"a": {"scores": {"jga": 50, "hits": "5/6 4/9"}, "seeds": 3}, "c": {"scores": made[0]}}


def test_a_gain_is_paired_and_needs_the_same_labels():
    def made(hits, data="a"):
        return {"scores": {"hits": hits, "signature": f"data:{data}|profile:strict|fewturn:1"}}

    assert gain(made("2/4 3/4 4/4"), made("1/4 2/4 3/4")) == "+25.00 (+25.0 to +25.0)"
    assert gain(made("2/4"), made("1/4", "b")) == ""


def test_a_table_needs_its_own_two_marks(tmp_path):
    (page := tmp_path / "page.md").write_text("<!-- table: a -->\nMy notes.\n<!-- table: b -->\nold\n<!-- end -->\n")
    assert filled(page, {"b": [["\\1"]]}).endswith("notes.\n<!-- table: b -->\n| \\1 |\n| --- |\n<!-- end -->\n")
    with pytest.raises(FewturnError, match="no place for the table 'a'"):
        filled(page, {"a": [["x"]]})


def test_the_manuals_grid_file_is_read(tmp_path):
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs" / "benchmark.md").read_text(encoding="utf-8"), re.S)[1]
    (tmp_path / "mine.yaml").write_text(text)
    runs = read_grid(tmp_path / "mine.yaml").runs
    assert len(runs) == 6
    assert (runs["nshot-train"].domain, runs["nshot-train"].train) == ("train", {"steps": "300", "augment": "nshot"})


def test_the_commit_is_fewturns_own(tmp_path):
    def git(*args):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false", *args]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    checkout, vendored, installed = (tmp_path / parent / "fewturn" for parent in ("src", "vendor", "site"))
    for package in (checkout, vendored, installed):
        package.mkdir(parents=True)
        (package / "__init__.py").touch()
    (info := tmp_path / "site" / "fewturn-1.dist-info").mkdir()
    (info / "direct_url.json").write_text(json.dumps({"vcs_info": {"commit_id": "a" * 40}}))
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    head, find = git("rev-parse", "HEAD")[:12], commit_of.__wrapped__
    (tmp_path / "benchmarks" / "results").mkdir(parents=True)
    (tmp_path / "benchmarks" / "results" / "record.json").touch()
    assert [find(package) for package in (checkout, vendored, installed)] == [head, None, "a" * 12]
    (checkout / "__init__.py").write_text("edited = True")
    assert find(checkout) == f"{head}-dirty"
