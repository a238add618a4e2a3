"""Prompt embeddings on the frozen T5: the one path from a query to embeddings, a loss or an answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding, pad
from torch.nn.utils.rnn import pad_sequence

from fewturn.modeling.backbone import Backbone
from fewturn.tracker.generative import lora
from fewturn.tracker.generative.layout import SEGMENTS, Layout
from fewturn.tracker.generative.queries import Query, QueryUtterance, is_topic

MAX_ANSWER_TOKENS = 32
_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768, "mps": 8192}
_WRITTEN_AT_ONCE = 64
_MULTIPLE = 4
_IGNORED = -100


class Generation(NamedTuple):
    text: str
    """Empty for "no change"."""
    confidence: float


class _Begun(NamedTuple):
    query: Query
    given: list[int]
    encoded: Tensor


class PromptModel:
    def __init__(self, backbone: Backbone, layout: Layout, prompt_embeddings: Tensor) -> None:
        self.backbone, self.layout = backbone, layout
        self.prompt_embeddings = prompt_embeddings.to(backbone.vocabulary.device, torch.float32)
        self._pairs = lru_cache(maxsize=1024)(self._utterance_pairs)
        if layout.options.lora:
            lora.prepare(backbone.model)

    def _utterance_pairs(self, utterance: QueryUtterance) -> list[tuple[int, int]]:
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
            (tokens < len(words))[..., None],
            frozen,
            embedding((tokens - len(words)).clamp(min=0), self.prompt_embeddings),
        )

    def _padded(self, rows: Sequence[Sequence[object]], value: int = 0, multiple: int = 1) -> Tensor:
        """Rounding the length up to a `multiple` gives fewer shapes, each of which costs a kernel on the CPU."""
        padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)
        padded = pad(padded, (0, 0) * (padded.dim() - 2) + (0, -padded.shape[1] % multiple), value=value)
        return padded.to(self.prompt_embeddings.device)

    def embed(self, queries: Sequence[Query]) -> tuple[Tensor, Tensor]:
        """The encoder's input vectors and attention mask."""
        tokens, segments = self._padded([self.pairs(query) for query in queries], -1, _MULTIPLE).unbind(-1)
        vectors = self._vectors(tokens.clamp(min=0))
        if self.layout.options.segments:
            vectors = vectors + embedding(segments.clamp(min=0), self.prompt_embeddings)
        return vectors.to(self.backbone.model.dtype), tokens >= 0

    def _encode(self, queries: Sequence[Query]) -> tuple[Tensor, Tensor]:
        (vectors, mask), t5, rank = self.embed(queries), self.backbone.model, self.layout.options.lora
        with lora.changed(t5, rank, self.prompt_embeddings) if rank else nullcontext():
            return t5.encoder(inputs_embeds=vectors, attention_mask=mask).last_hidden_state, mask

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
        encoded, mask = self._encode(queries)
        whole = [self._target(query, answer) for query, answer in zip(queries, answers, strict=True)]
        given = self._padded([tokens[:-1] for tokens in whole])
        labels = self._padded([tokens[1:] for tokens in whole], _IGNORED)
        counted = labels != _IGNORED
        logits = self._logits(self._decoder(given, encoded, mask).last_hidden_state[counted])
        return cross_entropy(logits, labels[counted], reduction="sum") / len(queries)

    def _decoder(self, given: Tensor, encoded: Tensor, mask: Tensor, cache: Any = None, keep: bool = False) -> Any:
        return self.backbone.model.decoder(
            inputs_embeds=self._vectors(given).to(encoded.dtype),
            encoder_hidden_states=encoded,
            encoder_attention_mask=mask,
            cache=cache,
            use_cache=keep,
        )

    def _logits(self, states: Tensor) -> Tensor:
        t5 = self.backbone.model
        scaled = getattr(t5.config, "scale_decoder_outputs", False)
        logits: Tensor = t5.lm_head(states * t5.model_dim**-0.5 if scaled else states)
        return logits.float()

    @torch.inference_mode()
    def answer(self, queries: Sequence[Query], threshold: float) -> list[Generation]:
        """Greedy answers, or "no change" where its probability reaches `threshold`.

        Equal queries are asked once. One decoder step settles most; the others are gathered and written out together.
        """
        found: dict[Query, Generation] = {}
        begun: dict[int, list[_Begun]] = defaultdict(list)
        for batch in self._batches(queries):
            encoded, mask, firsts, unchanged = self._begin(batch)
            for row, (query, first, chance) in enumerate(zip(batch, firsts, unchanged, strict=True)):
                found[query] = Generation("", chance)
                if chance < threshold and first != self.backbone.tokenizer.eos_token_id:
                    given = [*self.layout.slots[query.slot].start, first]
                    begun[len(given)].append(_Begun(query, given, encoded[row, mask[row]]))
        for alike in begun.values():
            for start in range(0, len(alike), _WRITTEN_AT_ONCE):
                rows = alike[start : start + _WRITTEN_AT_ONCE]
                for (query, _, _), text in zip(rows, self._finish(rows), strict=True):
                    found[query] = Generation(text, 1 - found[query].confidence) if text else found[query]
        return [found[query] for query in queries]

    def _batches(self, queries: Sequence[Query]) -> Iterator[list[Query]]:
        """Distinct queries in batches of one padded length, so that a query's padding does not depend on the others."""
        groups: dict[tuple[int, int], list[Query]] = defaultdict(list)
        for query in dict.fromkeys(queries):
            length = len(self.pairs(query))
            groups[length + -length % _MULTIPLE, len(self.layout.slots[query.slot].start)].append(query)
        budget = _BATCH_TOKENS.get(self.prompt_embeddings.device.type, _BATCH_TOKENS["cpu"])
        for (length, _), group in sorted(groups.items()):
            size = max(1, budget // length)
            yield from (group[start : start + size] for start in range(0, len(group), size))

    def _begin(self, queries: Sequence[Query]) -> tuple[Tensor, Tensor, list[int], list[float]]:
        """The encoded queries with their mask, each one's best first token, and its probability of "no change"."""
        encoded, mask = self._encode(queries)
        prompts = [self.layout.slots[query.slot] for query in queries]
        given = self._padded([prompt.start for prompt in prompts])
        chances = self._logits(self._decoder(given, encoded, mask).last_hidden_state[:, -1]).softmax(-1)
        unchanged = []
        for row, prompt in zip(chances, prompts, strict=True):
            refusals = sorted(set(prompt.no_change))
            unchanged.append(row[refusals].sum())
            row[refusals] = 0
        return encoded, mask, chances.argmax(-1).tolist(), torch.stack(unchanged).tolist()

    def _finish(self, begun: Sequence[_Begun]) -> list[str]:
        """The whole answers. A row leaves the batch as soon as it is finished."""
        encoded = pad_sequence([row.encoded for row in begun], batch_first=True)
        mask = self._padded([[True] * len(row.encoded) for row in begun])
        given, cache = self._padded([row.given for row in begun]), None
        written = going = [row.given[-1:] for row in begun]
        for _ in range(MAX_ANSWER_TOKENS - 1):
            output = self._decoder(given, encoded, mask, cache, keep=True)
            best = self._logits(output.last_hidden_state[:, -1]).argmax(-1)
            kept = (best != self.backbone.tokenizer.eos_token_id).nonzero()[:, 0]
            if not len(kept):
                break
            cache, given = output.cache, best[kept, None]
            if len(kept) < len(going):
                cache.batch_select_indices(kept)
                going, encoded, mask = [going[row] for row in kept.tolist()], encoded[kept], mask[kept]
            for tokens, token in zip(going, given[:, 0].tolist(), strict=True):
                tokens.append(token)
        return [self.backbone.tokenizer.decode(tokens).strip() for tokens in written]
