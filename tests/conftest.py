import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("FEWTURN_DATA_DIR") or Path(__file__).parents[2] / "shared" / "data").resolve()


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEWTURN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("FEWTURN_DATA_DIR", raising=False)
        patch.setenv("FEWTURN_MIRROR", "http://127.0.0.1:9")  # a closed port, so that no test downloads data
        yield


@pytest.fixture
def real_data(monkeypatch):
    """The folder of public data, with the loaders pointed at it. Skips the test where there is none."""
    if not REAL_DATA.is_dir():
        pytest.skip("needs the public data: set FEWTURN_DATA_DIR")
    monkeypatch.setenv("FEWTURN_DATA_DIR", str(REAL_DATA))
    return REAL_DATA


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a fewturn command in this process."""
    from fewturn.cli import main

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(arg) for arg in args])
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    """A folder with a small random T5 and flan-t5's tokenizer."""
    import torch
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    folder = tmp_path_factory.mktemp("tiny-t5")
    AutoTokenizer.from_pretrained("google/flan-t5-small").save_pretrained(folder)
    torch.manual_seed(0)
    config = T5Config(d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2, decoder_start_token_id=0)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_base(tiny_t5, tmp_path_factory):
    """A folder with a dialogue-trained base on the tiny T5, after two steps."""
    import fewturn

    folder = tmp_path_factory.mktemp("tiny-base")
    example = Path(fewturn.__file__).parent / "example" / "train.jsonl"
    (folder / "mix.yaml").write_text(f"{{steps: 2, rows: 1, length: 256, rank: 2, corpora: [{{data: '{example}'}}]}}")
    fewturn.pretrain(folder / "base", folder / "mix.yaml", base=tiny_t5, dtype="float32")
    return folder / "base"
