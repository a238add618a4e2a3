"""The classifier that a format 1 folder holds: which slots one exchange gives, and with which words.

Each slot is a vector made from the words of its name, description and type, and is compared with every token of the
user's. The end token stands for what no word says, such as an accepted offer.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewturn.dialogues.mentions import Range
from fewturn.dialogues.schema import Schema

from ..filters import Detection
from ..prompts import Case, ending, slot_words
from .lora import by_length, encode

_LONGEST_SYSTEM = 96
_BATCH = 32
_WIDTH = 96
_PRIOR = -5.0
_MARGIN = 1.5


class Classifier:
    def __init__(self, encoder: Any, tokenizer: Any, weights: Mapping[str, Tensor]) -> None:
        self.encoder, self.tokenizer, width = encoder, tokenizer, encoder.config.d_model
        token = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, _WIDTH))
        slot = nn.Sequential(nn.Linear(3 * width, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, _WIDTH))
        self.head = nn.ModuleDict({"token": token, "slot": slot}).to(encoder.device)
        self.head.load_state_dict(weights)

    def _pooled(self, text: str) -> Tensor:
        tokens = self.tokenizer(text, add_special_tokens=False).input_ids or [self.tokenizer.unk_token_id]
        return normalize(normalize(self.encoder.embed_tokens.weight[tokens].float(), dim=-1).sum(0), dim=-1)

    def _slots(self, schema: Schema) -> Tensor:
        texts = [(*slot_words(slot, schema), schema[slot].type or "open") for slot in schema]
        vectors = torch.stack([torch.cat([self._pooled(text) for text in own]) for own in texts])
        slots: Tensor = self.head["slot"](vectors * self.encoder.config.d_model**0.5)
        return slots

    def _read(self, case: Case) -> tuple[list[int], list[Range]]:
        """The input, and the characters of its last tokens, which are the user's."""
        before = self.tokenizer(f"System: {ending(case.system)} User:", add_special_tokens=False, verbose=False)
        user = self.tokenizer(case.user, return_offsets_mapping=True, verbose=False)
        return before.input_ids[-_LONGEST_SYSTEM:] + user.input_ids, [*user.offset_mapping[:-1], (len(case.user),) * 2]

    @torch.inference_mode()
    def answer(self, cases: Sequence[Case]) -> list[list[Detection]]:
        schemas = {text: Schema.from_dict(json.loads(text)) for text in {case.schema for case in cases}}
        slots = {text: self._slots(schema) for text, schema in schemas.items()}
        found: dict[Case, list[Detection]] = {}
        for batch in by_length(cases, lambda case: len(case.system) + len(case.user), _BATCH):
            inputs, places = zip(*map(self._read, batch), strict=True)
            for case, row, ids, own in zip(batch, encode(self.encoder, inputs)[0], inputs, places, strict=True):
                tokens, names = self.head["token"](row[len(ids) - len(own) : len(ids)].float()), [*schemas[case.schema]]
                hits = _hits(slots[case.schema] @ tokens.T * _WIDTH**-0.5 + _PRIOR)
                found[case] = [Detection(names[slot], None, *own[token]) for slot, token in hits]
        return [found[case] for case in cases]


def _hits(logits: Tensor) -> list[list[int]]:
    """A slot is given when its tokens' odds add up to one. Its places are its best token and any that suffice alone.

    A token that is far likelier to give another slot is no place of this one's.
    """
    likely = (logits > 0) | (logits == logits.amax(-1, keepdim=True))
    likely &= logits > logits.amax(0) - _MARGIN
    hits: list[list[int]] = (likely & (logits.logsumexp(-1, keepdim=True) > 0)).nonzero().tolist()
    return hits
