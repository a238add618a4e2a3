"""Which slots an utterance gives, and with which words.

The turn is encoded once. Each slot is a vector made from the words of its name, description and type, and is compared
with every token of the user's. The end token stands for what no word says, such as an accepted offer.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch.nn.utils.rnn import pad_sequence

from fewturn.dialogues.mentions import Range

from ..filters import Detection
from ..prompts import Case, SlotText
from ..sites import overlap
from .lora import by_length, encode, mixed_precision

_LONGEST_SYSTEM = 96
_BATCH = 32
_WIDTH = 96
_PRIOR = -5.0
_WORD_DROPOUT = 0.15
_MARGIN = 1.5
_NEVER = -1e4


class Labelled(NamedTuple):
    case: Case
    mentions: Mapping[str, Sequence[Range]]
    unsure: Collection[str]
    """Slots that the labels set here although the turn does not say them. They teach nothing."""


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, _WIDTH))
        self.slot = nn.Sequential(nn.Linear(3 * width, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, _WIDTH))

    def forward(self, tokens: Tensor, slots: Tensor) -> Tensor:
        """Logits by case, slot and token."""
        logits: Tensor = self.slot(slots) @ self.token(tokens).mT
        return logits * _WIDTH**-0.5 + _PRIOR


class Classifier:
    def __init__(self, encoder: Any, tokenizer: Any, head: Head) -> None:
        self.encoder, self.tokenizer, self.head = encoder, tokenizer, head.to(encoder.device)
        self._words = lru_cache(maxsize=4096)(self._word_vectors)

    def _word_vectors(self, text: str) -> Tensor:
        tokens = self.tokenizer(text, add_special_tokens=False).input_ids or [self.tokenizer.unk_token_id]
        return nn.functional.normalize(self.encoder.embed_tokens.weight[tokens].float(), dim=-1)

    def _slot_vector(self, slot: SlotText, dropout: float) -> Tensor:
        name, description, kind = map(self._words, (slot.name, slot.description, slot.type))
        if dropout:
            name, description = (w * (torch.rand_like(w[:, :1]) >= dropout) for w in (name, description))
        pooled = nn.functional.normalize(torch.stack([words.sum(0) for words in (name, description, kind)]), dim=-1)
        return pooled.flatten() * pooled.shape[-1] ** 0.5

    def _read(self, case: Case) -> tuple[list[int], list[Range]]:
        """The input, and the characters of its last tokens, which are the user's."""
        before = self.tokenizer(f"System: {case.system} User:", add_special_tokens=False, verbose=False).input_ids
        user = self.tokenizer(case.user, return_offsets_mapping=True, verbose=False)
        return before[-_LONGEST_SYSTEM:] + user.input_ids, [*user.offset_mapping[:-1], (len(case.user),) * 2]

    def _logits(self, cases: Sequence[Case], dropout: float = 0) -> tuple[Tensor, list[list[Range]]]:
        """By case, slot and token of the user's."""
        inputs, places = zip(*map(self._read, cases), strict=True)
        with mixed_precision(self.encoder):
            encoded, _ = encode(self.encoder, inputs)
        tokens = [row[len(ids) - len(own) : len(ids)] for row, ids, own in zip(encoded, inputs, places, strict=True)]
        slots = [torch.stack([self._slot_vector(slot, dropout) for slot in case.slots]) for case in cases]
        return self.head(pad_sequence(tokens, True).float(), pad_sequence(slots, True)), list(places)

    def loss(self, batch: Sequence[Labelled]) -> Tensor:
        """Some token of each slot's mentions must be found, and no token outside them."""
        logits, places = self._logits([labelled.case for labelled in batch], _WORD_DROPOUT)
        inside, outside = torch.zeros((2, *logits.shape), dtype=torch.bool)
        for row, ((case, mentions, unsure), tokens) in enumerate(zip(batch, places, strict=True)):
            for column, (slot, *_) in enumerate(case.slots):
                outside[row, column, : len(tokens)] = slot not in unsure
                if slot in mentions:
                    own = [at for at, token in enumerate(tokens) if any(overlap(token, p) for p in mentions[slot])]
                    inside[row, column, own or [len(tokens) - 1]] = True
                    outside[row, column, [*own, len(tokens) - 1]] = False
        found, strays = (logits.masked_fill(~m.to(logits.device), _NEVER).logsumexp(-1) for m in (inside, outside))
        return (softplus(-found)[inside.any(-1)].sum() + softplus(strays).sum()) / len(batch)

    @torch.inference_mode()
    def answer(self, cases: Sequence[Case]) -> list[list[Detection]]:
        found: dict[Case, list[Detection]] = {}
        for batch in by_length(cases, lambda case: len(case.system) + len(case.user), _BATCH):
            logits, places = self._logits(batch)
            for case, own, tokens in zip(batch, logits, places, strict=True):
                hits = _hits(own[: len(case.slots), : len(tokens)])
                found[case] = [Detection(case.slots[slot].slot, *tokens[token]) for slot, token in hits]
        return [found[case] for case in cases]


def _hits(logits: Tensor) -> list[list[int]]:
    """A slot is given when its tokens' odds add up to one. Its places are its best token and any that suffice alone.

    A token that is far likelier to give another slot is no place of this one's.
    """
    likely = (logits > 0) | (logits == logits.amax(-1, keepdim=True))
    likely &= logits > logits.amax(0) - _MARGIN
    hits: list[list[int]] = (likely & (logits.logsumexp(-1, keepdim=True) > 0)).nonzero().tolist()
    return hits
