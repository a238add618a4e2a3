"""Beam search over a small part of the vocabulary.

The beams of one input are decoded as five positions of one sequence, each of which attends to its own ancestors. So
the cache is never reordered, and the encoder's output is not copied for each beam.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from fewturn.tracker.kernels import CrossAttention

BEAMS = 5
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


@torch.inference_mode()
def beam_search(
    t5: Any,
    words: Tensor,
    encoded: Tensor,
    mask: Tensor,
    vocabulary: Tensor,
    rivals: Tensor,
    allowed: Tensor,
    longest: int,
) -> list[list[list[int]]]:
    """For each input up to `BEAMS` finished token lists, by falling mean log-probability.

    `words` is the output head. `rivals` and `allowed` mark, for each input, the tokens of `vocabulary` that share the
    probability and those that may be written.
    """
    decoder, head = _Decoder(t5, encoded, mask, longest), words[vocabulary].float().T
    rows = list(range(len(encoded)))
    finished: list[list[tuple[float, list[int]]]] = [[] for _ in rows]
    tokens = vocabulary.new_full((len(rows), BEAMS, 1), t5.config.decoder_start_token_id)
    parents = torch.zeros_like(tokens[..., 0])
    scores = head.new_full((len(rows), BEAMS), -torch.inf)
    scores[:, 0] = 0
    for length in range(1, longest + 1):
        logits = (decoder.step(tokens[..., -1], parents).float() @ head).masked_fill(~rivals[:, None], -torch.inf)
        totals = (scores[..., None] + logits.log_softmax(-1)).masked_fill(~allowed[:, None], -torch.inf)
        scores, best = totals.flatten(1).topk(2 * BEAMS)
        parents, new = best // len(vocabulary), vocabulary[best % len(vocabulary)]
        ends = new == t5.config.eos_token_id
        searching = [len(finished[row]) < BEAMS for row in rows]
        for row, rank in (ends & scores.isfinite())[:, :BEAMS].nonzero().tolist():
            if searching[row]:
                finished[rows[row]].append(
                    (scores[row, rank].item() / length, tokens[row, parents[row, rank], 1:].tolist())
                )
        scores, going = scores.masked_fill(ends, -torch.inf).topk(BEAMS)
        parents = parents.gather(1, going)
        tokens = torch.cat([tokens.take_along_dim(parents[..., None], 1), new.gather(1, going)[..., None]], -1)
        done = [len(finished[row]) >= BEAMS for row in rows]
        if all(done):
            break
        size = -(-done.count(False) // _ROWS_TOGETHER) * _ROWS_TOGETHER
        if size < len(rows):
            stay = torch.tensor(sorted(range(len(rows)), key=done.__getitem__)[:size], device=tokens.device)
            decoder.keep(stay)
            tokens, parents, scores, rivals, allowed = (t[stay] for t in (tokens, parents, scores, rivals, allowed))
            rows = [rows[row] for row in stay.tolist()]
    return [[written for _, written in sorted(found, reverse=True)[:BEAMS]] for found in finished]
