"""One pass, live turns and stock libraries all give the same scores."""

import json

import numpy as np
import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file
from transformers import T5EncoderModel, T5ForConditionalGeneration

from fewturn import Tracker, train
from fewturn.dialogues.model import Turn
from fewturn.tracker.onepass import layout
from fewturn.tracker.onepass.layout import READOUT, TurnEncoder, attention, encode_schema, joined
from fewturn.tracker.onepass.network import Heads, Network, prompted
from fewturn.tracker.onepass.prompts import PromptRows

CLINIC = {"clinic": {"doctor": {"description": "doctor to see"}, "day": {"type": "day"}, "new": {"type": "boolean"}}}
PARCEL = {"parcel": {"recipient": {}, "weight": {"type": "number", "description": "weight in kilos"}}}
TURNS = [
    Turn("", "Can I see Dr Lindqvist on Monday?"),
    Turn("Are you a new patient?", "Yes, I am."),
    Turn("Anything else?", "Actually make it Friday. I also have a parcel for Imani Cole, 4 kilos."),
]


def figures(states):
    return [dict(state) for state in states], [chance for state in states for chance in state.confidence.values()]


def live(tracker, turns):
    conversation = tracker.start()
    return [conversation.update(turn.user, system=turn.system) for turn in turns]


def assert_same(ours, theirs):
    assert figures(ours)[0] == figures(theirs)[0]
    assert figures(ours)[1] == pytest.approx(figures(theirs)[1], abs=1e-3)


def test_live_turns_match_a_batch_whatever_else_is_in_it(small):
    tracker = Tracker.from_schema(CLINIC, base=small)
    batch = tracker.conversations([TURNS[2:], TURNS * 6, TURNS[:1]])[1]
    assert batch.states[1]["clinic-day"] == "monday"
    assert_same(live(tracker, TURNS * 6), batch.states)


def test_a_domain_gets_the_same_answers_alone_and_beside_another():
    alone = [Tracker.from_schema(schema, base="fewturn/small", dtype="float32") for schema in (CLINIC, PARCEL)]
    together = Tracker([adapter for tracker in alone for adapter in tracker.adapters])
    [first, second, both] = (live(tracker, TURNS)[-1] for tracker in (*alone, together))
    assert first and second and both == first | second
    assert both.confidence == pytest.approx(first.confidence | second.confidence, abs=1e-3)


def test_past_the_window_live_turns_still_match_a_batch(small, monkeypatch):
    monkeypatch.setattr(layout, "WINDOW_TURNS", 4)
    tracker = Tracker.from_schema(CLINIC, base=small)
    assert_same(live(tracker, TURNS * 4), tracker.conversations([TURNS * 4])[0].states)


def test_a_live_turn_encodes_only_its_own_words_and_keeps_a_bounded_memory(base, monkeypatch):
    monkeypatch.setattr(layout, "WINDOW_TURNS", 5)
    run, shapes = base.run, []
    monkeypatch.setattr(base, "run", lambda *inputs: shapes.append(inputs[1].shape) or run(*inputs))
    live(Tracker.from_schema(CLINIC, base=base), TURNS[1:2] * 12)
    assert len({new for new, _ in shapes[1:]}) == 1
    assert shapes[4] < shapes[5] == shapes[12]


def test_a_long_system_utterance_is_read_at_both_ends():
    system = "Our terms are long and dull. " * 4000 + "Which day suits you?"
    assert Tracker.from_schema(CLINIC).start().update("Thursday", system=system) == {"clinic-day": "thursday"}


def test_stock_transformers_and_peft_reproduce_the_scores(shots, tiny_base, tmp_path):
    tracker = train(shots, base=tiny_base, steps=3, learning_rate=20, dtype="float32")
    tracker.save_pretrained(tmp_path / "adapter")
    ours, side = tracker.base, json.loads((tmp_path / "adapter" / "fewturn.json").read_bytes())
    slots = encode_schema(tracker.schema, ours.speller)
    pieces = [slots.descriptions, *map(TurnEncoder(slots, ours.speller).encode, TURNS)]
    tokens = joined(pieces)
    index, readouts = attention(tokens, tokens), np.flatnonzero(tokens["role"] == READOUT)
    rows = PromptRows(tracker.schema, side["prompts"], ours.layers).of(tokens)

    t5 = PeftModel.from_pretrained(T5EncoderModel.from_pretrained(ours.t5), tiny_base).merge_and_unload()
    adapter = PeftModel.from_pretrained(T5ForConditionalGeneration.from_pretrained(ours.t5), tmp_path / "adapter")
    prompts = torch.nn.functional.pad(adapter.prompt_encoder["default"].embedding.weight.detach(), (0, 0, 1, 0))
    heads = Heads(ours.width, t5.config.num_heads)
    heads.load_state_dict(load_file(tiny_base / "heads.safetensors"))
    parts = Network(t5.encoder, heads)  # for what lies before and after the encoder
    for block, own in zip(t5.encoder.block, rows, strict=True):
        block.register_forward_pre_hook(lambda _, given, own=own: (prompted(given[0], prompts[own]), *given[1:]))
    with torch.no_grad():
        words, segments, wanted, places = (
            ours.tensor(a[None]) for a in (tokens["words"], tokens["segments"], index, readouts)
        )
        mask = parts.bias(wanted) - t5.encoder.block[0].layer[0].SelfAttention.compute_bias(len(tokens), len(tokens))
        states = t5.eval()(inputs_embeds=parts.embed(words, segments), attention_mask=mask).last_hidden_state
        stock = parts.score(states, wanted, places, (), [])

    memory, end = None, 0
    for new in pieces:
        own, end = slice(end, end + len(new)), end + len(new)
        asking = np.flatnonzero(new["role"] == READOUT)
        logits, inside, memory = ours.run(new, index[own, :end], asking, prompts.numpy(), rows[:, own], memory)
    assert prompts.abs().max() > 0.1
    assert logits == pytest.approx(stock.outcomes[0, -len(asking) :].numpy(), abs=2e-3)
    assert inside == pytest.approx(stock.inside[0, -len(asking) :].numpy(), abs=2e-3)
