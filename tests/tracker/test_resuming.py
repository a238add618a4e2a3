import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file
from torch.nn.utils import clip_grad_norm_
from torch.optim.optimizer import register_optimizer_step_post_hook

from fewturn import train
from fewturn.modeling import loop
from fewturn.tracker.generative.model import PromptModel
from fewturn.tracker.generative.training import default_steps


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTURN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "checkpoints"


@pytest.fixture
def run(shots, tiny):
    def run(rows=shots, **settings):
        return train(rows, **{"base": tiny, "steps": 6, "augment": None} | settings).adapters[0].model.prompt_embeddings

    return run


@pytest.fixture
def steps_taken(monkeypatch):
    calls, loss = [], PromptModel.loss
    monkeypatch.setattr(PromptModel, "loss", lambda *args: calls.append(1) or loss(*args))
    return calls


def interrupt(run, halfway=False, **settings):
    """Press Ctrl-C in the fourth step: before the optimiser's change, or after it while the step is not over."""
    calls = []

    def press(*_):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        if halfway:
            patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
            with register_optimizer_step_post_hook(press):
                run(**settings)
        else:
            patch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *args, clip=clip_grad_norm_: press() or clip(*args))
            run(**settings)


@pytest.mark.parametrize("halfway", [False, True])
def test_after_ctrl_c_a_run_goes_on_to_the_same_weights(run, folder, steps_taken, halfway):
    whole = run()
    interrupt(run, halfway)
    [checkpoint] = folder.iterdir()
    assert load_file(checkpoint)
    assert b"bike" not in checkpoint.read_bytes().lower()
    steps_taken.clear()
    assert torch.equal(run(), whole)
    assert len(steps_taken) == 3
    assert not list(folder.iterdir())


def test_another_run_leaves_the_checkpoint_alone(run, shots, folder, steps_taken):
    interrupt(run)
    others = [{"seed": 1}, {"learning_rate": 0.1}, {"rows": shots.take(4)}, {"prompts": {"segments": False}}]
    for settings in (*others, {"resume": False}):
        steps_taken.clear()
        run(**settings)
        assert len(steps_taken) == 6, settings
    assert len(list(folder.iterdir())) == 1


def test_a_damaged_checkpoint_or_unwritable_cache_costs_no_run(run, folder, monkeypatch, caplog):
    whole = run()
    interrupt(run)
    [checkpoint] = folder.iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    assert torch.equal(run(), whole)
    assert "starts over" in caplog.text
    folder.rmdir()
    folder.write_text("a file")
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    assert torch.equal(run(), whole)
    assert caplog.text.count("Cannot write a checkpoint") == 1


def test_checkpoints_that_nobody_resumed_go_after_a_month(run, folder):
    interrupt(run, seed=1)
    [abandoned] = folder.iterdir()
    os.utime(abandoned, (0, 0))
    run()
    assert not abandoned.exists()


def test_identical_runs_at_once_do_no_harm(run, folder, monkeypatch):
    whole = run()
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with ThreadPoolExecutor(3) as pool:
        assert all(torch.equal(prompt_embeddings, whole) for prompt_embeddings in pool.map(lambda _: run(), range(3)))
    assert not list(folder.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_the_same_command_resumes_a_killed_run(cli, example, tiny_t5, tmp_path):
    command = ["train", str(example / "train.jsonl"), "--base", str(tiny_t5), "--steps", "5", "-o"]
    script = f"""
import os, signal
from fewturn.cli import main
from fewturn.modeling import loop
loop.CHECKPOINT_SECONDS, calls, gradient = 0, [], loop._set_gradients
def doomed(*args):
    calls.append(1)
    return os.kill(os.getpid(), signal.SIGKILL) if len(calls) == 3 else gradient(*args)
loop._set_gradients = doomed
main({[*command, str(tmp_path / "resumed")]})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert "Resuming an interrupted run after step 2 of 5" in cli(*command, tmp_path / "resumed").err
    assert "Resuming" not in cli(*command, tmp_path / "whole").err
    resumed, whole = ((tmp_path / name / "adapter_model.safetensors").read_bytes() for name in ("resumed", "whole"))
    assert resumed == whole


def test_a_larger_batch_takes_fewer_steps(shots, tiny):
    assert default_steps(5, 32) == default_steps(5) / 2
    assert train(shots, base=tiny, steps=0).adapters[0].training.batch_size == 8
