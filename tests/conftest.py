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
