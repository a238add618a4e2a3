"""A shipped base's graph is kept in the cache, which never changes an answer."""

from weakref import WeakValueDictionary

import pytest

from fewturn import Tracker, train
from fewturn.tracker import shipped
from fewturn.tracker.onepass import base as bases
from fewturn.tracker.onepass import prepared

SCHEMA = {"clinic": {"doctor": {}, "day": {"type": "day"}}}


@pytest.fixture
def start(tiny_base, tmp_path, monkeypatch):
    """Loads the tiny base as a new process would a shipped one, and gives its updates and whether it read the T5."""
    monkeypatch.setenv("FEWTURN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shipped, "base_folder", {"fewturn/tiny": tiny_base}.get)

    def load():
        monkeypatch.setattr(bases, "_loaded", WeakValueDictionary())
        tracker = Tracker.from_schema(SCHEMA, base="fewturn/tiny", device="cpu")
        scores, run = [], tracker.base.run
        tracker.base.run = lambda *given: scores.append(found := run(*given)) or found
        tracker.track(["Dr Lind on Friday, please."])
        return tracker, scores[-1][0].tolist(), "network" in vars(tracker.base)

    return load


def test_a_later_start_gives_the_same_scores_without_the_t5_and_can_still_train(start, shots):
    (_, first, read), (tracker, second, read_again) = start(), start()
    assert first == second and read and not read_again
    assert train(shots, base=tracker.base, steps=1, resume=False).adapters[0].prompts.vectors.any()


def test_a_damaged_or_outdated_graph_is_made_again_in_its_place(start, tmp_path, monkeypatch):
    expected = start()[1]
    next(tmp_path.rglob(prepared.GRAPH)).write_bytes(b"damaged")
    assert start()[1:] == (expected, True)
    monkeypatch.setattr(prepared, "_CODE", "newer")
    assert [start()[1:] for _ in range(2)] == [(expected, True), (expected, False)]
    assert len(list(tmp_path.rglob(prepared.GRAPH))) == 1


def test_a_cache_that_cannot_be_written_is_no_error(start, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert start()[1:] == start()[1:]
