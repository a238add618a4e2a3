"""T5's encoder over the one-pass layout, with the heads that score each readout's outcomes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, pad, rms_norm

from fewturn.tracker.onepass.layout import DISTANCES, REACH, RELATIONS, SEGMENTS, Relation
from fewturn.tracker.onepass.outcomes import FIXED, NO_CHANGE

POINTER = 128
NEVER = -1e4
"""A logit or bias that a softmax turns into 0."""
_BIAS_SCALE = 10.0
"""Biases need to grow faster than the weights that share their learning rate."""


class Output(NamedTuple):
    outcomes: Tensor
    """[batch, readouts, FIXED + 2 * keys]: the logits of one softmax over `outcomes.py`'s choices."""
    inside: Tensor
    """[batch, readouts, keys]: the log-odds that a value which has reached the token before runs on over this one."""
    memory: list[Tensor]
    """What later tokens need of all so far: keys and values for each layer, and last the pointers' keys."""


class Heads(nn.Module):
    """All that a base adds to its T5, apart from the LoRA."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.segments = nn.Parameter(torch.zeros(SEGMENTS, width))
        self.attention_bias = nn.Parameter(torch.zeros(RELATIONS, heads))
        self.pointer_bias = nn.Parameter(torch.zeros(RELATIONS, 3))
        self.fixed = nn.Linear(width, FIXED)
        self.queries = nn.Linear(width, 3 * POINTER)
        self.keys = nn.Linear(width, 2 * POINTER)
        with torch.no_grad():
            self.fixed.weight.mul_(0.1)
            self.fixed.bias.zero_()[NO_CHANGE] = 5.0
            self.queries.weight[:POINTER] = self.keys.weight[:POINTER]  # a readout starts out pointing at its like
            self.pointer_bias[:, 1] = -4 / _BIAS_SCALE
            for first in (Relation.SYSTEM_SAID, Relation.USER_SAID):
                self.pointer_bias[first + 1 : first + 5, 0] = -3 / _BIAS_SCALE
            self.pointer_bias[Relation.ECHO + 2 :, 0] = -3 / _BIAS_SCALE
            self.attention_bias[Relation.ECHO : Relation.ECHO + 2, ::2] = 2 / _BIAS_SCALE


class Network(nn.Module):
    def __init__(self, encoder: Any, heads: Heads) -> None:
        """`encoder` is the stack of a stock T5. Its weights are used as they are, and only the wiring is new."""
        super().__init__()
        self.encoder, self.heads = encoder, heads
        with torch.no_grad():
            by_distance = encoder.block[0].layer[0].SelfAttention.compute_bias(DISTANCES, DISTANCES)[0, :, REACH]
        relations = torch.arange(RELATIONS, device=by_distance.device)[:, None]
        self.by_distance: Tensor
        self.hidden: Tensor
        self.no_pointing: Tensor
        self.register_buffer("by_distance", by_distance.T.float().contiguous(), persistent=False)
        self.register_buffer("hidden", (relations == Relation.HIDDEN) * NEVER, persistent=False)
        self.register_buffer("no_pointing", (relations < Relation.CHOICE) * NEVER, persistent=False)

    def embed(self, words: Tensor, segments: Tensor) -> Tensor:
        present = (words > 0)[..., None]
        summed = (self.encoder.embed_tokens(words).float() * present).sum(-2) * present.sum(-2).clamp(min=1).rsqrt()
        return summed + embedding(segments, self.segment_vectors()).sum(-2)

    def segment_vectors(self) -> Tensor:
        """Segment 0 adds nothing."""
        return pad(self.heads.segments[1:] * 32, (0, 0, 1, 0))

    def bias_table(self) -> Tensor:
        """[heads, relations * distances]"""
        table = (self.heads.attention_bias * _BIAS_SCALE + self.hidden)[:, None] + self.by_distance
        return table.flatten(0, 1).T.contiguous()

    def pointer_table(self) -> Tensor:
        """[relations, 3]"""
        return self.heads.pointer_bias * _BIAS_SCALE + self.no_pointing

    def bias(self, attention: Tensor) -> Tensor:
        """[batch, heads, queries, keys]"""
        picked = self.bias_table().index_select(1, attention.flatten())
        return picked.unflatten(1, attention.shape).transpose(0, 1)

    def forward(
        self,
        words: Tensor,
        segments: Tensor,
        attention: Tensor,
        readouts: Tensor,
        prompts: Tensor | None = None,
        prompt_rows: Tensor | None = None,
        memory: Sequence[Tensor] = (),
    ) -> Output:
        """Encode new tokens after those in `memory`.

        Args:
            words, segments: [batch, tokens, ...], the fields of that name.
            attention: [batch, tokens, keys], from `layout.attention`. The keys are the memory's and then the new ones.
            readouts: [batch, readouts], their places among the new tokens.
            prompts: [rows, width], an adapter's vectors after a row of zeros.
            prompt_rows: [layers, batch, tokens], the row that each token adds before each layer.
        """
        dtype = self.encoder.final_layer_norm.weight.dtype
        states, bias, kept = self.embed(words, segments).to(dtype), self.bias(attention).to(dtype), []
        for depth, block in enumerate(self.encoder.block):
            if prompts is not None and prompt_rows is not None:
                states = prompted(states, embedding(prompt_rows[depth], prompts.to(dtype)))
            attend, feed = block.layer[0].SelfAttention, block.layer[1].DenseReluDense
            normed = _norm(states, block.layer[0].layer_norm)
            query, key, value = (
                part(normed).unflatten(-1, (attend.n_heads, -1)).transpose(1, 2)
                for part in (attend.q, attend.k, attend.v)
            )
            if memory:
                key, value = torch.cat([memory[2 * depth], key], 2), torch.cat([memory[2 * depth + 1], value], 2)
            kept += [key, value]
            read = (query @ key.transpose(2, 3) + bias).softmax(-1) @ value
            states = states + attend.o(read.transpose(1, 2).flatten(2))
            states = states + feed.wo(self._widened(feed, _norm(states, block.layer[1].layer_norm)))
        return self.score(_norm(states, self.encoder.final_layer_norm), attention, readouts, memory, kept)

    def _widened(self, feed: Any, states: Tensor) -> Tensor:
        if not hasattr(feed, "wi_0"):
            return feed.act(feed.wi(states))
        gate = feed.wi_0(states)
        if self.encoder.config.dense_act_fn != "gelu_new":
            return feed.act(gate) * feed.wi_1(states)
        # One kernel in place of eight. The exact GELU is faster still, and differs by less than bfloat16's rounding.
        return gelu(gate, approximate="none" if gate.dtype == torch.bfloat16 else "tanh") * feed.wi_1(states)

    def score(
        self, states: Tensor, attention: Tensor, readouts: Tensor, memory: Sequence[Tensor], kept: list[Tensor]
    ) -> Output:
        with torch.autocast(states.device.type, enabled=False):
            states = _unit(states.float())
            asking = states.take_along_dim(readouts[..., None], 1)
            keys = self.heads.keys(states).unflatten(-1, (2, POINTER)).transpose(1, 2)
            if memory:
                keys = torch.cat([memory[-1], keys], 2)
            queries = self.heads.queries(asking).unflatten(-1, (3, POINTER)).transpose(1, 2) * POINTER**-0.5
            relations = attention.take_along_dim(readouts[..., None], 1) // DISTANCES
            bias = embedding(relations, self.pointer_table())
            setting, removing, inside = (
                queries[:, place] @ keys[:, key].transpose(1, 2) + bias[..., place]
                for place, key in enumerate((0, 0, 1))
            )
            return Output(torch.cat([self.heads.fixed(asking), setting, removing], -1), inside, [*kept, keys])


def prompted(states: Tensor, prompts: Tensor) -> Tensor:
    """A prompt counts in units of the state's own size, which grows a hundredfold through T5's layers."""
    return states + prompts * states.detach().square().mean(-1, keepdim=True).sqrt()


def _norm(states: Tensor, norm: Any) -> Tensor:
    return rms_norm(states, norm.weight.shape, norm.weight, norm.variance_epsilon)


def _unit(states: Tensor) -> Tensor:
    return rms_norm(states, states.shape[-1:], eps=1e-6)
