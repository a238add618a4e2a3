"""The user's utterance, from the system's utterance and the turn's goal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fewturn.dialogues.mentions import Range

from ..prompts import GeneratorInput
from .beams import Choice, beam_search
from .lora import by_length, encode, mixed_precision, padded

ANY_DOMAIN = "*"
_LONGEST_INPUT, _LONGEST_OUTPUT = 256, 56
_SPARE = 6
"""The tokens that an utterance may spend around each thing that it must say, and once more."""
_BATCH = {"cpu": 48, "cuda": 256, "mps": 96}
_VOCABULARY_STEP = 256
_OWN, _COMMON = 0.05, 0.15
"""The part of a token's highest rate that makes it a domain's own, and common if enough domains reach it."""


class Generator:
    """It writes the tokens of the goal and of its domain's `vocabulary`, which holds no value. So it can hardly make
    a value up, and the output head is a tenth of its size.
    """

    def __init__(self, t5: Any, words: Tensor, tokenizer: Any, vocabulary: Mapping[str, Tensor]) -> None:
        self.t5, self.words, self.tokenizer = t5, words, tokenizer
        self.vocabulary = {domain: set(tokens.tolist()) for domain, tokens in vocabulary.items()}
        self.everything = set.union(*self.vocabulary.values())

    def _input(self, request: GeneratorInput) -> list[int]:
        text = f"System: {request.system} {request.goal}" if request.system else request.goal
        tokens: list[int] = self.tokenizer(text, verbose=False).input_ids
        return tokens[-_LONGEST_INPUT:]

    def _copyable(self, request: GeneratorInput) -> set[int]:
        topics = [form for domain in request.domains for form in (f"{domain}s", domain.removesuffix("s"))]
        values = [form for value in request.values for form in _forms(value)]
        values += [word for words in request.needs for word in words]
        tokens = self.tokenizer(
            " ".join([request.goal.replace(" =", "").replace(" |", ""), *topics, *values]), verbose=False
        )
        return set(tokens.input_ids) - {self.tokenizer.unk_token_id}

    def _keys(self, words: Iterable[str]) -> set[int]:
        """The rarest token of each way to write one of `words`, which shows that it has been written."""
        spellings = (self.tokenizer(form).input_ids for word in words for form in (*_forms(word), f"{word}s"))
        return set(map(max, spellings))

    def loss(self, batch: Sequence[tuple[GeneratorInput, str]]) -> Tensor:
        targets = [self.tokenizer(text).input_ids for _, text in batch]
        chosen = self.everything.union(*targets, *(self._copyable(request) for request, _ in batch))
        spare = (token for token in range(self.t5.config.vocab_size) if token not in chosen)
        tokens = sorted(
            [*chosen, *(token for token, _ in zip(spare, range(-len(chosen) % _VOCABULARY_STEP), strict=False))]
        )
        vocabulary, labels = torch.tensor(tokens, device=self.t5.device), padded(targets, self.t5.device, multiple=4)
        given = labels.clamp(min=0).roll(1, 1)
        given[:, 0] = self.t5.config.decoder_start_token_id
        with mixed_precision(self.t5):
            encoded, mask = encode(self.t5.encoder, [self._input(request) for request, _ in batch])
            hidden = self.t5.decoder(
                input_ids=given, encoder_hidden_states=encoded, encoder_attention_mask=mask, use_cache=False
            ).last_hidden_state
            logits = hidden @ self.words[vocabulary].T
        return cross_entropy(logits[labels >= 0].float(), torch.searchsorted(vocabulary, labels[labels >= 0]))

    def answer(self, requests: Sequence[GeneratorInput]) -> list[list[str]]:
        inputs = {request: self._input(request) for request in requests}
        found: dict[GeneratorInput, list[str]] = {}
        for batch in by_length(requests, lambda request: len(inputs[request]), _BATCH.get(self.t5.device.type, 48)):
            found.update(zip(batch, self._write(batch, [inputs[request] for request in batch]), strict=True))
        return [found[request] for request in requests]

    @torch.inference_mode()
    def _write(self, requests: Sequence[GeneratorInput], inputs: Sequence[list[int]]) -> list[list[str]]:
        copyable = list(map(self._copyable, requests))
        vocabulary = torch.tensor(sorted(self.everything.union(*copyable)), device=self.t5.device)

        def marked(rows: Iterable[set[int]]) -> Tensor:
            return torch.stack([torch.isin(vocabulary, vocabulary.new_tensor(list(row))) for row in rows])

        rivals = marked(self.everything | own for own in copyable)
        allowed = marked(
            own.union(*map(self._domain_tokens, r.domains)) for r, own in zip(requests, copyable, strict=True)
        )
        groups = [[self._keys(words) for words in request.needs] for request in requests]
        most = max(1, *map(len, groups))
        needs = torch.stack([marked([*own, *[set()] * (most - len(own))]) for own in groups])
        beams = beam_search(
            self.t5,
            self.words,
            *encode(self.t5.encoder, inputs),
            Choice(vocabulary, rivals, allowed, needs),
            list(map(self._limit, requests)),
        )
        return [[self.tokenizer.decode(tokens).strip() for tokens in found] for found in beams]

    def _limit(self, request: GeneratorInput) -> int:
        parts = {*request.values, *(words[0] for words in request.needs if words)}
        return min(
            len(self.tokenizer(" ".join(parts), verbose=False).input_ids) + _SPARE * (len(parts) + 1), _LONGEST_OUTPUT
        )

    def _domain_tokens(self, domain: str) -> set[int]:
        return self.vocabulary.get(domain.removesuffix("s"), set()) | self.vocabulary[ANY_DOMAIN]


def _forms(value: str) -> list[str]:
    """A value's last token can merge with the punctuation after it."""
    return [form + end for form in (value, value.lower(), value.title()) for end in ("", ".", ",", "-")]


def count_vocabulary(tokenizer: Any, texts: Iterable[tuple[str, str, Sequence[Range]]]) -> dict[str, set[int]]:
    """The tokens of each domain, from its (domain, text, places of the values), and those for any domain.

    Those are the ones that two domains share, and one in a hundred, less the domains' names.
    """
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for domain, text, places in texts:
        read = tokenizer(text, return_offsets_mapping=True)
        spans = zip(read.input_ids, read.offset_mapping, strict=True)
        counts[domain.removesuffix("s")].update(t for t, (a, b) in spans if not any(a < d and c < b for c, d in places))
    totals = {domain: own.total() for domain, own in counts.items()}
    forms = (form for domain in counts for form in (domain, f"{domain}s", domain.title()))
    names = {tokens[0] for form in forms if len(tokens := tokenizer(form, add_special_tokens=False).input_ids) == 1}
    vocabulary: dict[str, set[int]] = {domain: set() for domain in (*counts, ANY_DOMAIN)}
    enough = max(min(2, len(counts)), len(counts) // 100)
    for token in set().union(*counts.values()) - names - {tokenizer.unk_token_id}:
        rates = {
            d: own[token] / totals[d] for d, own in counts.items() if own.get(token, 0) > min(totals[d] // 10_000, 2)
        }
        highest = max(rates.values(), default=0)
        for domain in (domain for domain, rate in rates.items() if rate >= _OWN * highest):
            vocabulary[domain].add(token)
        if sum(rate >= _COMMON * highest for rate in rates.values()) >= enough:
            vocabulary[ANY_DOMAIN].add(token)
    return vocabulary
