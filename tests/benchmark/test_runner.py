import json
from pathlib import Path

import pytest
from filelock import FileLock

import fewturn
from fewturn import Tracker, evaluate, load_dataset, sample_shots
from fewturn.benchmark import store
from fewturn.dialogues.rows import iter_dialogues
from fewturn.tracker.updates import Update

EXAMPLE = Path(fewturn.__file__).parent / "example"
GRID = """
defaults:
  data: train.jsonl
  shots: 2
  test: {{data: test.jsonl, dialogues: 3}}
  train: {{base: {base}, steps: 1, augment: none, dtype: float32}}
"""


def write_rows(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read_rows(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def record(name):
    return json.loads(Path(f"benchmarks/results/mine/{name}.json").read_text())


@pytest.fixture
def work(monkeypatch):
    """Counts trainings and tracked turns. Each adapter copies the user's last word."""
    done, train = {"trainings": 0, "turns": 0}, store.train

    def updates(tracker, dialogues, now):
        done["turns"] += sum(map(len, dialogues))
        slots = [next(iter(adapter.schema)) for adapter in tracker.adapters]
        return [
            [[Update(slot, "set", turn.user.split()[-1]) for slot in slots if at % 2] for at, turn in enumerate(turns)]
            for turns in dialogues
        ]

    def counting(*args, **settings):
        done["trainings"] += 1
        return train(*args, **settings)

    counting.__wrapped__ = train
    monkeypatch.setattr(store, "train", counting)
    monkeypatch.setattr(Tracker, "_updates", updates)
    return done


@pytest.fixture
def run(cli, tiny_base, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FEWTURN_CACHE", str(tmp_path / "cache"))
    for name in ("train.jsonl", "test.jsonl"):
        write_rows(name, read_rows(EXAMPLE / name))

    def benchmark(text, *options, status=0):
        Path("mine.yaml").write_text(GRID.format(base=tiny_base) + text)
        outcome = cli("benchmark", "mine.yaml", *options)
        assert outcome.status == status, outcome.err
        return outcome

    return benchmark


def test_a_record_holds_what_evaluate_gives_and_no_text(run):
    run("runs: {a: {seed: 3}}")
    run("runs: {a: {seed: 3}}", "--save-adapters", "saved")
    made, tested = record("a"), sample_shots(load_dataset("test.jsonl"), n=3)
    scores = evaluate(Tracker.from_pretrained("saved/a", dtype="float32"), tested)
    assert made["shots"] == list(sample_shots(load_dataset("train.jsonl"), n=2, seed=3)["id"])
    assert (made["precision"], made["training"]["steps"], made["training"]["seed"]) == ("float32", 1, 3)
    for key in ("jga", "empty_jga", "slot_accuracy", "turns", "signature"):
        assert made["scores"][key] == pytest.approx(getattr(scores, key), abs=0.005)
    assert made["scores"]["hits"] == " ".join(f"{o.hits}/{o.turns}" for o in scores.outcomes)
    assert sum(part["slots"] for part in made["scores"]["by_type"].values()) == len(scores.by_slot)
    assert not any(turn.user in json.dumps(made) for d in iter_dialogues(tested) for turn in d.turns)
    assert f"| {made['scores']['jga']:.2f} |" in Path("saved/a/README.md").read_text()


def test_nothing_is_trained_or_tracked_twice(run, work):
    grid = "runs: {some: , more: {test: {dialogues: 5}}}\nbaseline: some"
    run(grid)
    tested = sample_shots(load_dataset("test.jsonl"), n=5)
    once = {"trainings": 1, "turns": sum(len(d.turns) for d in iter_dialogues(tested))}
    assert work == once
    assert (record("some")["tracking"]["dialogues"], record("more")["tracking"]["dialogues"]) == (3, 2)
    before = record("more")
    assert "Running" not in run(grid).err
    Path("benchmarks/results/mine/more.json").unlink()
    run(grid)
    assert (work, record("more")["scores"]) == (once, before["scores"])


def test_runs_share_the_source_that_they_start_from_and_need_no_shots(run, work, tiny_base):
    other = {"id": "c1", "turns": [{"user": "A cab to Ely.", "state": {"cab-to": "Ely"}}]}
    write_rows("train.jsonl", [*read_rows("train.jsonl"), other])
    source = f"source: {{domains: [Cab], train: {{base: {tiny_base}, steps: 1, dtype: float32}}}}, domain: bikeshop"
    zero = f"shots: 0, train: {{steps: 0, schema: {EXAMPLE / 'schema.yaml'}}}"
    run(f"runs: {{two: {{{source}}}, zero: {{{source}, {zero}}}}}")
    assert work["trainings"] == 3
    assert (len(record("two")["shots"]), record("zero")["shots"]) == (2, [])
    [origin] = record("zero")["training"]["origins"]
    assert (origin["domains"], origin["dialogues"]) == (["cab"], 1)
    assert record("zero")["source"] == record("two")["source"]
    assert record("zero")["source"]["steps"] == 1


def test_a_record_of_other_settings_or_data_is_not_reused(run, work):
    run("runs: {a: }")
    changed = "runs: {a: {train: {steps: 0}}}"
    assert "outdated: train changed" in run(changed, "--list").out
    tables = run(changed, "--tables")
    assert "| `a` | not run |" in tables.out
    assert "other settings" in tables.err
    run(changed)
    assert (work["trainings"], record("a")["training"]["steps"]) == (2, 0)
    write_rows("test.jsonl", read_rows("test.jsonl")[1:])
    assert "outdated: test.jsonl changed" in run(changed, "--list").out


def test_runs_go_in_the_order_asked_and_a_held_one_is_skipped(run, work):
    locks = Path("benchmarks/results/mine/.locks")
    locks.mkdir(parents=True)
    with FileLock(locks / "b.lock"):
        notes = run("runs: {a: , b: , c: , d: }", "--only", "c", "--only", "[ab]").err.splitlines()
    assert [note for note in notes if note.startswith("Running")] == ["Running c", "Running a"]
    assert "b is being run by another process." in notes
    assert "There is no run 'x*'" in run("runs: {a: }", "--only", "x*", status=1).err


def test_other_labels_cost_no_tracking_and_must_be_of_the_same_text(run, work):
    rows = read_rows("test.jsonl")
    for row in rows:
        row["turns"] = [turn | {"user": turn["user"].lower().replace(".", " ."), "state": {}} for turn in row["turns"]]
    write_rows("empty.jsonl", [row | {"domains": ["bikeshop"]} for row in rows])
    run("runs: {a: {labels: {new: {data: empty.jsonl}}}}")
    made = record("a")
    assert work["turns"] == made["scores"]["turns"] == made["labels"]["new"]["turns"]
    assert made["labels"]["new"]["empty_jga"] == 100 > made["scores"]["empty_jga"]
    assert made["labels"]["new"]["jga"] == pytest.approx(100 * 3 / work["turns"], abs=0.005)

    write_rows("other.jsonl", [row | {"turns": [t | {"user": "Hm."} for t in row["turns"]]} for row in rows])
    assert "has other text" in run("runs: {b: {labels: {new: {data: other.jsonl}}}}", status=1).err


def test_adapters_together_score_as_if_loaded_together(run, work):
    for name in ("train.jsonl", "test.jsonl"):
        text = Path(name).read_text().replace("bikeshop", "garage")
        copies = [json.loads(line) for line in text.splitlines()]
        for row in copies:
            row["id"] += "-garage"
            row["turns"][0]["user"] += " Car."
        write_rows(name, read_rows(name)[:4] + copies[:4])
    grid = """runs:
      bikes: {domain: bikeshop}
      cars: {domain: garage}
      both: {adapters: [bikes, cars], test: {dialogues: 8}}"""
    run(grid)
    assert (work["trainings"], record("both")["tracking"]["dialogues"]) == (2, 8)
    run(grid, "--save-adapters", "saved")
    scores = evaluate(Tracker.from_pretrained(["saved/bikes", "saved/cars"]), load_dataset("test.jsonl"))
    for key in ("jga", "slot_accuracy", "signature"):
        assert record("both")["scores"][key] == pytest.approx(getattr(scores, key), abs=0.005)


def test_tested_dialogues_are_never_trained_on(run, work):
    tested = read_rows("test.jsonl")[:2]
    write_rows("test.jsonl", tested)
    write_rows("train.jsonl", [*read_rows("train.jsonl")[:2], tested[0] | {"id": "copy"}])
    run("runs: {a: {shots: 3, test: {dialogues: 2}}}")
    assert (record("a")["left_out"], record("a")["training"]["dialogues"]) == (["copy"], 2)
    assert "also tested on" in run("runs: {b: {data: test.jsonl, test: {dialogues: 2}}}", status=1).err
    assert "nothing learns from it" in run("runs: {b: {split: test, test: {dialogues: 2}}}", status=1).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("runs: {a: {shot: 5}}", "run a: There is no setting 'shot'. Did you mean 'shots'?"),
        ("runs: {a: {test: {dialogue: 5}}}", "Did you mean 'dialogues'?"),
        ("runs: {a: {shots: many}}", "run a: shots is wrong"),
        ("runs: {a: {train: {step: 5}}}", "Did you mean 'steps'?"),
        ("runs: {a: {train: {steps: many}}}", "The train setting steps is wrong"),
        ("runs: {../a: }", "its own name"),
        ("runs: {a: , A: }", "its own name"),
        ("runs: [a]", "runs is wrong"),
        ("runs: {a: {adapters: b}}", "'b' is no run above it"),
        ("runs: {a: }\nbaseline: b", "There is no run 'b'"),
        (f"vary: {{seed: {list(range(40))}, shots: {list(range(40))}}}", "the limit is 1,000"),
    ],
)
def test_a_bad_grid_gets_one_message_and_no_record(run, text, message):
    assert message in run(text, status=1).err
    assert not list(Path().glob("benchmarks/results/*/*.json"))


def test_vary_crosses_settings_with_runs(run):
    listed = run("vary: {shots: [1, 2], train.steps: 0}\nruns: {a: , b: {seed: 1}}", "--list").out
    assert [line.split()[0] for line in listed.splitlines()] == ["a-1-0", "b-1-0", "a-2-0", "b-2-0"]


def test_a_record_is_outdated_when_a_folder_of_data_changes(run):
    Path("shop").mkdir()
    rows, grid = read_rows("train.jsonl"), "runs: {a: {data: shop}}"
    write_rows("shop/train.jsonl", rows)
    run(grid)
    Path("shop/.DS_Store").write_text("x")
    assert "JGA" in run(grid, "--list").out
    write_rows("shop/train.jsonl", rows[1:])
    assert "outdated: shop changed" in run(grid, "--list").out


def test_a_record_cut_down_by_hand_gets_one_message(run):
    (folder := Path("benchmarks/results/mine")).mkdir(parents=True)
    (folder / "a.json").write_text('{"kind": "benchmark", "format": 1, "settings": {}}')
    assert "a.json is damaged" in run("runs: {a: }", "--list", status=1).err
