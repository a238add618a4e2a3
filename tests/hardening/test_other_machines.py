"""An old Python, a card without kernels, and a T5 with only a SentencePiece model."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from huggingface_hub import hf_hub_download

from fewturn import FewturnError
from fewturn.hardware import pick_device
from fewturn.modeling.backbone import Backbone

# Stands in for Python: it makes an environment of itself, and only notes what pip is asked for.
PYTHON = """#!/bin/sh
case "$1 $2 $3" in
  -c*) exit {old} ;;
  "-m venv --clear") rm -r "$4" ;;
  "-m venv"*) mkdir -p "$3/bin"; touch "$3/pyvenv.cfg"; for n in python pip fewturn; do cp "$0" "$3/bin/$n"; done ;;
  "-m pip show") exit 1 ;;
  *) echo "$@" ;;
esac
"""


@pytest.fixture
def run(tmp_path):
    if os.name != "posix":
        pytest.skip("needs a shell")
    for name in ("run", "pyproject.toml"):
        shutil.copy(Path(__file__).parents[2] / name, tmp_path)
    for name in ("old", "new"):
        (tmp_path / name).write_text(PYTHON.format(old=int(name == "old")))
        (tmp_path / name).chmod(0o755)

    def run(python, **variables):
        variables |= {"PATH": os.environ["PATH"], "PYTHON": str(tmp_path / python)}
        return subprocess.run([tmp_path / "run", "check"], env=variables, capture_output=True, text=True)

    return run


def test_an_old_python_is_refused_before_anything_is_made(run, tmp_path):
    refused = run("old")
    assert (refused.returncode, "needs Python 3.11" in refused.stderr, (tmp_path / ".venv").exists()) == (
        1,
        True,
        False,
    )
    ran = run("new")
    assert (ran.returncode, ran.stdout) == (0, "check\n")
    assert "pip install torch" in ran.stderr and "--quiet" not in ran.stderr
    assert ("whl/cpu" in ran.stderr) == (os.uname().sysname == "Linux")


def test_an_environment_of_an_old_python_is_replaced_unless_it_is_the_users(run, tmp_path):
    subprocess.run([tmp_path / "old", "-m", "venv", tmp_path / ".venv"], check=True)
    assert "Remove it" in run("new", FEWTURN_VENV=str(tmp_path / ".venv")).stderr
    ran = run("new", TORCH_INDEX="file:///wheels")
    assert ran.returncode == 0 and "--index-url file:///wheels torch" in ran.stderr
    assert (tmp_path / ".venv/bin/python").read_text() == (tmp_path / "new").read_text()


def test_a_card_that_torch_has_no_kernels_for_is_passed_over(monkeypatch, caplog):
    def ones(*args, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert pick_device() == torch.device("cpu")
    assert "no kernel image" in caplog.text
    with pytest.raises(FewturnError, match="'cuda' is not available"):
        pick_device("cuda")


def test_a_t5_with_only_a_sentencepiece_model_loads(tiny, tiny_t5, tmp_path):
    folder = shutil.copytree(tiny_t5, tmp_path / "t5", ignore=shutil.ignore_patterns("tokenizer*"))
    shutil.copy(hf_hub_download("google/flan-t5-small", "spiece.model"), folder)
    assert Backbone.load(folder).tokens("A table for two") == tiny.tokens("A table for two")
