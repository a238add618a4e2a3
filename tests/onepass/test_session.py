"""ONNX Runtime gives the scores of the network in torch, whatever else it is doing."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import T5Config, T5EncoderModel

from fewturn import FewturnError
from fewturn.dialogues.model import Turn
from fewturn.dialogues.schema import Schema
from fewturn.tracker.onepass import layout
from fewturn.tracker.onepass.base import DialogueBase
from fewturn.tracker.onepass.engine import OnePassEngine
from fewturn.tracker.onepass.graph import graph_of, tables_of
from fewturn.tracker.onepass.layout import READOUT, TurnEncoder, attention, encode_schema, joined
from fewturn.tracker.onepass.network import Heads, Network
from fewturn.tracker.onepass.record import BaseRecord
from fewturn.tracker.onepass.session import Session
from fewturn.tracker.onepass.tokenizing import Speller

SCHEMA = Schema.from_dict(
    {"ferry": {"port": {"type": "open"}, "deck": {"type": "categorical", "values": ["upper", "lower"]}}}
)
TURNS = [Turn(f"Which port, number {n}?", f"From Oban, on the upper deck, {n} times.") for n in range(12)]


@pytest.fixture(scope="module")
def speller(tiny_t5):
    return Speller(Tokenizer.from_file(str(tiny_t5 / "tokenizer.json")))


def random_network(activation="gated-gelu"):
    torch.manual_seed(0)
    config = T5Config(d_model=64, d_kv=8, d_ff=96, num_layers=2, num_heads=3, feed_forward_proj=activation)
    heads = Heads(64, 3).requires_grad_(False)
    for table in (heads.segments, heads.attention_bias):
        table.normal_(std=0.05)
    heads.fixed.bias.zero_()
    return Network(T5EncoderModel(config).eval().requires_grad_(False).encoder, heads)


def base_of(network, speller, dtype):
    return DialogueBase("random", "", BaseRecord(base_model="", base_fingerprint="", rank=1), network, speller, dtype)


def steps(speller, turns=TURNS):
    """The arguments of `run` but the memory, for the schema and then each turn, with random prompts."""
    slots, rng = encode_schema(SCHEMA, speller), np.random.default_rng(0)
    parts = [slots.descriptions, *map(TurnEncoder(slots, speller).encode, turns)]
    prompts = rng.normal(0, 0.2, (4, 64)).astype(np.float32)
    for count, new in enumerate(parts, 1):
        index = attention(new, joined(parts[:count]))
        yield new, index, np.flatnonzero(new["role"] == READOUT), prompts, rng.integers(0, 4, (2, len(new)))


def scores(runtime, given, memory=None):
    found = []
    for step in given:
        logits, inside, memory = runtime.run(*step, memory)
        found += [logits.ravel(), inside.ravel()]
    return np.concatenate(found).clip(-100), memory


@pytest.mark.parametrize("activation", ["gated-gelu", "relu"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("int8", 0.1)])
def test_the_graph_scores_as_torch_does(speller, activation, dtype, tolerance):
    network = random_network(activation)
    ours, theirs = (scores(base_of(network, speller, kind), steps(speller))[0] for kind in (dtype, None))
    assert theirs[theirs > -100].std() > 0.5
    assert np.abs(ours - theirs).max() < tolerance


def test_int8_gives_the_same_bits_on_any_threads_and_in_any_company(speller):
    network = random_network()
    one, two = (Session(graph_of(network, "int8"), tables_of(network), threads) for threads in (1, 2))
    alone = scores(one, steps(speller))[0]
    assert np.array_equal(scores(two, steps(speller))[0], alone)
    with ThreadPoolExecutor(4) as pool:
        crowd = list(pool.map(lambda n: scores(two, steps(speller, TURNS[n % 2 :]))[0], range(8)))
    assert all(np.array_equal(found, alone) for found in crowd[::2])


def test_a_memory_that_is_continued_twice_keeps_both_continuations(speller):
    base = base_of(random_network(), speller, "float32")
    first, second = list(steps(speller, TURNS[:4])), list(steps(speller, [*TURNS[:2], Turn("", "No."), TURNS[9]]))
    fork = scores(base, first[:3])[1]
    halfway = scores(base, first[3:4], fork)[1]
    other = scores(base, second[3:], fork)[0]
    for ours, whole in ((scores(base, first[4:], halfway)[0], first), (other, second)):
        assert np.array_equal(ours, scores(base, whole)[0][-len(ours) :])


def test_past_the_window_turn_by_turn_matches_the_packed_batch_of_torch(speller, monkeypatch):
    monkeypatch.setattr(layout, "WINDOW_TURNS", 3)
    network, dialogues = random_network(), [TURNS[:2], [], TURNS, TURNS[5:]]
    network.heads.fixed.bias[0] = -5
    ours, theirs = (
        [
            u
            for d in OnePassEngine(base_of(network, speller, kind), SCHEMA, [], []).track(dialogues)
            for t in d
            for u in t
        ]
        for kind in ("float32", None)
    )
    assert len(theirs) > 20 and [u._replace(confidence=0) for u in ours] == [u._replace(confidence=0) for u in theirs]
    assert [u.confidence for u in ours] == pytest.approx([u.confidence for u in theirs], abs=1e-4)


def test_an_activation_that_the_graph_lacks_is_named():
    with pytest.raises(FewturnError, match="activation silu"):
        graph_of(random_network("gated-silu"), "float32")
