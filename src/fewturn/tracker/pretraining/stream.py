"""The rows of each training step. They depend on the step's number alone, so that a run can go on from any."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from statistics import mean

from fewturn.augmentation import ValueSwapper
from fewturn.tracker.onepass.batches import pack
from fewturn.tracker.onepass.layout import encode_schema
from fewturn.tracker.onepass.targets import Example, encode_example
from fewturn.tracker.onepass.tokenizing import Speller
from fewturn.tracker.pretraining.detours import Detours
from fewturn.tracker.pretraining.mix import Corpus, Mix, family
from fewturn.tracker.pretraining.stalls import Stalls
from fewturn.tracker.pretraining.variation import varied_schema, varied_text

_ROWS_AT_ONCE = 64
_SAMPLED = 200
_TOKENS_A_SLOT = 42
"""Its description and readouts, with its share of the dialogue."""


class Stream:
    def __init__(self, corpora: Sequence[Corpus], mix: Mix, speller: Speller, seed: int) -> None:
        self._corpora, self._mix, self._speller, self._seed = corpora, mix, speller, seed
        self._block, self._order = lru_cache(2)(self._make_block), lru_cache(2 * len(corpora))(self._shuffled)
        self._domains = [[name for name, schema in corpus.schemas.items() if schema] for corpus in corpora]
        self._swappers = [
            ValueSwapper(corpus.dialogues, corpus.facts.schema) if corpus.source.swapped else None for corpus in corpora
        ]
        self._detours, self._stalls = list(map(Detours, corpora)), Stalls()
        tokens = _ROWS_AT_ONCE * mix.length / sum(corpus.source.share for corpus in corpora)
        self.per_block = [
            tokens * corpus.source.share / mean(len(self._example(which, n).tokens) for n in range(_SAMPLED))
            for which, corpus in enumerate(corpora)
        ]

    def dialogues_read(self) -> list[int]:
        """By the whole run, for each corpus."""
        return [round(count * self._mix.steps * self._mix.rows / _ROWS_AT_ONCE) for count in self.per_block]

    def rows(self, step: int) -> list[Example]:
        places = (divmod(step * self._mix.rows + row, _ROWS_AT_ONCE) for row in range(self._mix.rows))
        return [self._block(block)[place] for block, place in places]

    def _make_block(self, block: int) -> list[Example]:
        """Longest first, each example goes where it fits best, and loses its last turns if it fits nowhere."""
        drawn = [
            (which, number)
            for which, count in enumerate(self.per_block)
            for number in range(round(block * count), round((block + 1) * count))
        ]
        examples = {place: self._example(*place) for place in drawn}
        rows: list[list[Example]] = [[] for _ in range(_ROWS_AT_ONCE)]
        room = [self._mix.length] * _ROWS_AT_ONCE
        for place in sorted(drawn, key=lambda place: -len(examples[place].tokens)):
            example = examples[place]
            fitting = [row for row in range(_ROWS_AT_ONCE) if room[row] >= len(example.tokens)]
            row = min(fitting, key=room.__getitem__) if fitting else room.index(max(room))
            if not fitting:
                example = self._example(*place, room[row])
            if example.targets:
                rows[row].append(example)
                room[row] -= len(example.tokens)
        filled = [pack(row) for row in rows if row] or [Example(next(iter(examples.values())).tokens[:1], [])]
        Random(f"{self._seed}:{block}").shuffle(filled)
        return [filled[row % len(filled)] for row in range(_ROWS_AT_ONCE)]

    def _shuffled(self, which: int, epoch: int) -> list[int]:
        count = len(self._corpora[which].dialogues)
        return Random(f"{self._seed}:{which}:{epoch}").sample(range(count), count)

    def _example(self, which: int, number: int, limit: int | None = None) -> Example:
        corpus, rng = self._corpora[which], Random(f"{self._seed}/{which}/{number}")
        epoch, place = divmod(number, len(corpus.dialogues))
        dialogue = corpus.dialogues[self._order(which, epoch)[place]]
        if (swapper := self._swappers[which]) and rng.random() < corpus.source.swapped:
            dialogue = swapper.swap(dialogue, rng)
        other = rng.choice(self._domains[which])
        strange = rng.random() < corpus.source.strangers and family(other) not in map(family, dialogue.domains)
        own = [corpus.schemas[domain] for domain in dialogue.domains if corpus.schemas[domain]]
        stranger = corpus.schemas[other] if strange else None
        if rng.random() < corpus.source.detours:
            dialogue, stranger = self._detours[which].add(dialogue, rng)
        if rng.random() < corpus.source.stalls:
            dialogue = self._stalls.add(dialogue, rng)
        most = max(1, self._mix.length // (_TOKENS_A_SLOT + 2 * len(dialogue.turns)))
        schema, titles = varied_schema(own, stranger, most, rng)
        slots = encode_schema(schema, self._speller, titles)
        return encode_example(varied_text(dialogue, rng), schema, slots, self._speller, limit or self._mix.length)
