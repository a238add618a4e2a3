"""Beam search over a small part of the vocabulary.

The beams of one input are decoded as five positions of one sequence, each of which attends to its own ancestors. So
the cache is never reordered, and the encoder's output is not copied for each beam.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from fewturn.modeling.kernels import CrossAttention

BEAMS = 5
_DEBT = 2.0
"""What a beam's log-probability is lowered by for each thing that it has yet to say."""
_ROWS_TOGETHER = 4
"""Finished inputs leave the batch in groups, because each new shape costs a kernel on the CPU."""


class _Decoder:
    def __init__(self, t5: Any, encoded: Tensor, mask: Tensor, longest: int) -> None:
        self.stack, self.heads = t5.decoder, t5.config.num_heads
        self.layers = [block.layer for block in self.stack.block]
        self.bias = self.layers[0][0].SelfAttention.compute_bias(longest, longest).float()
        self.encoded, self.mask = encoded, mask[:, None, None].to(encoded.dtype).log()
        crossing = (layer[1].EncDecAttention for layer in self.layers)
        self.crossing = [one if isinstance(one, CrossAttention) else CrossAttention(one) for one in crossing]
        shape = (len(encoded), self.heads, longest * BEAMS, t5.config.d_kv)
        self.written = [[torch.empty(shape, device=encoded.device) for _ in "kv"] for _ in self.layers]
        self.ancestors = mask.new_zeros(len(encoded), BEAMS, 0)

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2).float()

    def _attend(self, attention: Any, states: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        mixed = scaled_dot_product_attention(self._split(attention.q(states)), keys, values, mask, scale=1)
        return attention.o(mixed.transpose(1, 2).flatten(2).to(states.dtype))

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """The last hidden state of each beam, which continues the beam `parents` with `tokens`."""
        start = self.ancestors.shape[-1]
        at, end = start // BEAMS, start + BEAMS
        inherited = self.ancestors.take_along_dim(parents[..., None], 1)
        itself = torch.eye(BEAMS, dtype=torch.bool, device=tokens.device).expand(len(tokens), -1, -1)
        self.ancestors = torch.cat([inherited, itself], -1)
        bias = self.bias[:, :, at : at + 1, : at + 1].repeat_interleave(BEAMS, -1)
        bias = torch.where(self.ancestors[:, None], bias, -torch.inf)
        hidden = self.stack.embed_tokens(tokens)
        for (own, cross, feed), (keys, values), crossing in zip(self.layers, self.written, self.crossing, strict=True):
            states, attention = own.layer_norm(hidden), own.SelfAttention
            keys[:, :, start:end], values[:, :, start:end] = map(
                self._split, (attention.k(states), attention.v(states))
            )
            hidden = hidden + self._attend(attention, states, keys[:, :, :end], values[:, :, :end], bias)
            hidden = feed(hidden + crossing(cross.layer_norm(hidden), self.mask, self.encoded)[0])
        return self.stack.final_layer_norm(hidden)

    def keep(self, rows: Tensor) -> None:
        self.encoded, self.mask, self.ancestors = self.encoded[rows], self.mask[rows], self.ancestors[rows]
        end = self.ancestors.shape[-1]
        for tensor in (tensor for pair in self.written for tensor in pair):
            tensor[: len(rows), :, :end] = tensor[rows, :, :end]
        self.written = [[tensor[: len(rows)] for tensor in pair] for pair in self.written]


class Choice(NamedTuple):
    """What may be written. The masks are by input and by token of `vocabulary`."""

    vocabulary: Tensor
    rivals: Tensor
    """The tokens that share the probability."""
    allowed: Tensor
    needs: Tensor
    """By input, group and token. A beam cannot end before it holds a token of each group that has any."""


@torch.inference_mode()
def beam_search(
    t5: Any, words: Tensor, encoded: Tensor, mask: Tensor, choice: Choice, limits: Sequence[int]
) -> list[list[list[int]]]:
    """For each input up to `BEAMS` token lists, by falling mean log-probability. `words` is the output head.

    `limits` are the most tokens that each input may take, with the end.
    """
    longest = max(limits)
    vocabulary, rivals, allowed, needs = choice
    decoder, head = _Decoder(t5, encoded, mask, longest), words[vocabulary].float().T
    rows = list(range(len(encoded)))
    finished: list[list[tuple[float, list[int]]]] = [[] for _ in rows]
    tokens = vocabulary.new_full((len(rows), BEAMS, 1), t5.config.decoder_start_token_id)
    parents = torch.zeros_like(tokens[..., 0])
    end = int(torch.searchsorted(vocabulary, t5.config.eos_token_id))
    needs = needs.float()
    missing = needs.amax(-1)[:, None].repeat(1, BEAMS, 1)
    scores = -_DEBT * missing.sum(-1)
    scores[:, 1:] = -torch.inf
    for length in range(1, longest + 1):
        logits = (decoder.step(tokens[..., -1], parents).float() @ head).masked_fill(~rivals[:, None], -torch.inf)
        totals = scores[..., None] + logits.log_softmax(-1) + _DEBT * missing @ needs
        totals[..., end].masked_fill_(missing.any(-1), -torch.inf)
        scores, best = totals.masked_fill_(~allowed[:, None], -torch.inf).flatten(1).topk(2 * BEAMS)
        parents, new = best // len(vocabulary), best % len(vocabulary)
        searching = [len(finished[row]) < BEAMS and length <= limits[row] for row in rows]
        for row, rank in ((new == end) & scores.isfinite())[:, :BEAMS].nonzero().tolist():
            if searching[row]:
                written = tokens[row, parents[row, rank], 1:].tolist()
                finished[rows[row]].append((scores[row, rank].item() / length, written))
        scores, going = scores.masked_fill(new == end, -torch.inf).topk(BEAMS)
        parents, new = parents.gather(1, going), new.gather(1, going)
        tokens = torch.cat([tokens.take_along_dim(parents[..., None], 1), vocabulary[new][..., None]], -1)
        missing = missing.take_along_dim(parents[..., None], 1) * (1 - needs.take_along_dim(new[:, None], 2).mT)
        done = [len(finished[row]) >= BEAMS or length >= limits[row] for row in rows]
        if all(done):
            break
        size = -(-done.count(False) // _ROWS_TOGETHER) * _ROWS_TOGETHER
        if size < len(rows):
            stay = torch.tensor(sorted(range(len(rows)), key=done.__getitem__)[:size], device=tokens.device)
            decoder.keep(stay)
            tokens, parents, scores, missing = (tensor[stay] for tensor in (tokens, parents, scores, missing))
            rivals, allowed, needs = (tensor[stay] for tensor in (rivals, allowed, needs))
            rows = [rows[row] for row in stay.tolist()]
    return [[written for _, written in sorted(found, reverse=True)[:BEAMS]] for found in finished]
