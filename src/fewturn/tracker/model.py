"""A bank of trained vectors on the frozen T5: the one path from a query to embeddings, a loss or an answer."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding, pad
from torch.nn.utils.rnn import pad_sequence

from fewturn.tracker.backbone import Backbone
from fewturn.tracker.layout import SEGMENTS, Layout
from fewturn.tracker.queries import Query, Utterance, is_topic

MAX_ANSWER_TOKENS = 32
_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768, "mps": 8192}
_IGNORED = -100


class Answer(NamedTuple):
    text: str
    """Empty for "no change"."""
    confidence: float


class PromptModel:
    def __init__(self, backbone: Backbone, layout: Layout, bank: Tensor) -> None:
        self.backbone, self.layout = backbone, layout
        self.bank = bank.to(backbone.vocabulary.device, torch.float32)
        self._pairs = lru_cache(maxsize=1 << 14)(self._utterance_pairs)

    def _utterance_pairs(self, utterance: Utterance) -> list[tuple[int, int]]:
        segment = SEGMENTS.index("earlier " * utterance.earlier + utterance.speaker)
        return [(token, segment) for token in self.backbone.tokens(f"{utterance.speaker.title()}: {utterance.text}")]

    def pairs(self, query: Query) -> list[tuple[int, int]]:
        """The (token, segment) at each position of the encoder's input."""
        prompt = self.layout.slots[query.slot]
        said = [pair for utterance in query.window for pair in self._pairs(utterance)]
        return [*prompt.before, *said, *prompt.after]

    def _vectors(self, tokens: Tensor) -> Tensor:
        words = self.backbone.vocabulary
        frozen = embedding(tokens.clamp(max=len(words) - 1), words)
        return torch.where(
            (tokens < len(words))[..., None], frozen, embedding((tokens - len(words)).clamp(min=0), self.bank)
        )

    def _padded(self, rows: Sequence[Sequence[object]], value: int = 0, multiple: int = 1) -> Tensor:
        """Rounding the length up to a `multiple` gives fewer shapes, each of which costs a kernel on the CPU."""
        padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)
        padded = pad(padded, (0, 0) * (padded.dim() - 2) + (0, -padded.shape[1] % multiple), value=value)
        return padded.to(self.bank.device)

    def embed(self, queries: Sequence[Query]) -> tuple[Tensor, Tensor]:
        """The encoder's input vectors and attention mask."""
        tokens, segments = self._padded([self.pairs(query) for query in queries], -1, 4).unbind(-1)
        vectors = self._vectors(tokens.clamp(min=0))
        if self.layout.options.segments:
            vectors = vectors + embedding(segments.clamp(min=0), self.bank)
        return vectors.to(self.backbone.model.dtype), tokens >= 0

    def _target(self, query: Query, answer: str) -> list[int]:
        """What the decoder is given, and then what it should write."""
        prompt, tokens = self.layout.slots[query.slot], self.backbone.tokens(answer)
        if not tokens or is_topic(query.slot):
            return [*prompt.start, *(tokens or prompt.no_change)[:1]]
        if tokens[0] in prompt.no_change:  # "unleaded" would begin like "unanswerable"
            tokens = self.backbone.tokens(answer.capitalize())
        return [*prompt.start, *tokens[: MAX_ANSWER_TOKENS - 1], self.backbone.tokenizer.eos_token_id]

    def loss(self, queries: Sequence[Query], answers: Sequence[str]) -> Tensor:
        """Cross-entropy of the answers, summed over tokens and averaged over queries."""
        vectors, mask = self.embed(queries)
        whole = [self._target(query, answer) for query, answer in zip(queries, answers, strict=True)]
        given = self._vectors(self._padded([tokens[:-1] for tokens in whole], 0, 4)).to(vectors.dtype)
        labels = self._padded([tokens[1:] for tokens in whole], _IGNORED, 4)
        output = self.backbone.model(
            inputs_embeds=vectors, attention_mask=mask, decoder_inputs_embeds=given, use_cache=False
        )
        counted = labels != _IGNORED
        return cross_entropy(output.logits[counted].float(), labels[counted], reduction="sum") / len(queries)

    def answer(self, queries: Sequence[Query], threshold: float) -> list[Answer]:
        """Greedy answers, or "no change" where its probability reaches `threshold`.

        Equal queries are asked once, and batches hold queries of like length.
        """
        shapes = {query: (len(self.layout.slots[query.slot].start), len(self.pairs(query))) for query in queries}
        budget = _BATCH_TOKENS.get(self.bank.device.type, _BATCH_TOKENS["cpu"])
        batches: list[list[Query]] = []
        for query in sorted(shapes, key=shapes.__getitem__):
            start, length = shapes[query]
            if not batches or shapes[batches[-1][0]][0] != start or (len(batches[-1]) + 1) * length > budget:
                batches.append([])
            batches[-1].append(query)
        found: dict[Query, Answer] = {}
        for batch in batches:
            found.update(zip(batch, self._decode(batch, threshold), strict=True))
        return [found[query] for query in queries]

    @torch.inference_mode()
    def _decode(self, queries: Sequence[Query], threshold: float) -> list[Answer]:
        """The first step settles most queries as "no change"; a row leaves the batch as soon as it is finished."""
        t5, end = self.backbone.model, self.backbone.tokenizer.eos_token_id
        vectors, mask = self.embed(queries)
        encoded = t5.encoder(inputs_embeds=vectors, attention_mask=mask).last_hidden_state
        given = self._padded([self.layout.slots[query.slot].start for query in queries])
        rows = torch.arange(len(queries), device=given.device)
        written: list[list[int]] = [[] for _ in queries]
        cache = None
        for step in range(MAX_ANSWER_TOKENS):
            output = t5(
                encoder_outputs=(encoded,),
                attention_mask=mask,
                decoder_inputs_embeds=self._vectors(given).to(vectors.dtype),
                cache=cache,
                use_cache=True,
            )
            chances = output.logits[:, -1].float().softmax(-1)
            if step == 0:
                refusing = torch.zeros_like(chances, dtype=torch.bool)
                for row, query in enumerate(queries):
                    refusing[row, self.layout.slots[query.slot].no_change] = True
                unchanged = (chances * refusing).sum(-1)
                chances[refusing] = 0
            best = chances.argmax(-1)
            going = (best != end) & (unchanged[rows] < threshold)
            if not going.any():
                break
            cache, given = output.cache, best[going, None]
            if not going.all():
                cache.batch_select_indices(going.nonzero()[:, 0])
                rows, encoded, mask = rows[going], encoded[going], mask[going]
            for row, token in zip(rows.tolist(), given[:, 0].tolist(), strict=True):
                written[row].append(token)
        texts = [self.backbone.tokenizer.decode(tokens).strip() for tokens in written]
        return [Answer(text, 1 - p if text else p) for text, p in zip(texts, unchanged.tolist(), strict=True)]
