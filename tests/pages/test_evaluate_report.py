import json
import shutil
from pathlib import Path

import fewturn

EXAMPLE = Path(fewturn.__file__).parent / "example"


def test_evaluate_reports_on_an_adapter_and_on_folds(cli, tiny_t5, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE / "train.jsonl", ".")
    Path("test.jsonl").write_bytes((EXAMPLE / "test.jsonl").read_bytes().splitlines()[0])
    training = ["--base", tiny_t5, "--steps", 0, "--augment", "none"]
    cli("train", "train.jsonl", "-o", "shop", *training)
    for data, *how in (["test.jsonl", "--adapter", "shop"], ["train.jsonl", "--folds", 2, *training]):
        refused = cli("evaluate", data, *how, "--report", data)
        assert (refused.status, refused.err.count("\n")) == (1, 1) and "is an input" in refused.err
        figures = json.loads(cli("evaluate", data, *how, "--report", "report.html", "--json").out)
        page = Path("report.html").read_text(encoding="utf-8")
        assert f"<b>{figures['jga']:.2f}</b>" in page and figures["signature"] in page
        assert page.count("first wrong at turn") == figures["dialogues"]
