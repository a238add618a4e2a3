import json
from pathlib import Path

import pytest

import fewturn

SHOTS = Path(fewturn.__file__).parent / "example" / "train.jsonl"


@pytest.mark.parametrize(("flags", "drilled"), [([], "yes"), (["--no-drills"], "no")])
def test_drills_can_be_left_out_and_the_card_says_so(cli, tiny_t5, tmp_path, flags, drilled):
    assert cli("train", SHOTS, "-o", tmp_path / "out", "--steps", 1, "--base", tiny_t5, *flags).status == 0
    assert json.loads((tmp_path / "out/fewturn.json").read_text())["training"]["drills"] == (drilled == "yes")
    assert f"| 5 | values | {drilled} | 1 |" in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize("group", [[], ["reader"], ["coco"]])
def test_help_cuts_no_summary_short(cli, group):
    listed = cli(*group, "--help").out.partition("Commands:")[2]
    assert "train" in listed
    assert "..." not in listed
