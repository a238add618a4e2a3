from pathlib import Path

import numpy as np
import pytest

import fewturn
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.schema import Schema
from fewturn.tracker.loading import load_base
from fewturn.tracker.onepass import outcomes
from fewturn.tracker.onepass.layout import READOUT, SCHEMA, encode_schema
from fewturn.tracker.onepass.targets import FIXED, encode_example

EXAMPLE = Path(fewturn.__file__).parent / "example"


@pytest.fixture(scope="session")
def example():
    return EXAMPLE


@pytest.fixture(scope="session")
def shots():
    return fewturn.load_dataset(EXAMPLE / "train.jsonl", schema=EXAMPLE / "schema.yaml")


@pytest.fixture(scope="session")
def base(tiny_base):
    return load_base(tiny_base)


@pytest.fixture(scope="session")
def small():
    return load_base("fewturn/small")


@pytest.fixture
def taught(base, monkeypatch):
    """A tracker whose network has learnt one dialogue perfectly: its scores are those that training asks for.

    All else is real, so a value that comes back wrong was lost by fewturn and not by a model.
    """

    def teach(dialogue, declared, doubt=0.0):
        declared = Schema.from_dict(declared)
        schema = infer_schema([], declared)
        tokens, targets = encode_example(dialogue, schema, encode_schema(schema, base.speller), base.speller)

        def run(new, attention, readouts, prompts, prompt_rows, memory):
            first = memory or 0
            size = first + len(new)
            assert (new["role"] == tokens["role"][first:size]).all()
            logits = np.full((len(readouts), outcomes.FIXED + 2 * size), -30, np.float32)
            logits[:, outcomes.NO_CHANGE] = 0
            inside = np.full((len(readouts), size), -30, np.float32)
            rows = {first + place: row for row, place in enumerate(readouts)}
            for target in (target for target in targets if target.readout in rows):
                row, (kind, start, last) = rows[target.readout], target.options[0]
                if (kind, start) != (FIXED, outcomes.NO_CHANGE):
                    logits[row, start if kind == FIXED else outcomes.FIXED + kind * size + start] = 10 - doubt
                    inside[row, start + 1 : max(last + 1, 0)] = 30
            return logits, inside, size

        assert {SCHEMA, READOUT} <= set(tokens["role"])
        monkeypatch.setattr(base, "run", run)
        return fewturn.Tracker.from_schema(declared, base=base)

    return teach
