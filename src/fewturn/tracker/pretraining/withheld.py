"""Scoring and calibrating a base on domains that it does not learn from."""

from collections.abc import Iterator, Sequence
from statistics import mean

import numpy as np
import torch

from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.scoring.score import score
from fewturn.tracker.onepass.base import DialogueBase
from fewturn.tracker.onepass.batches import collate, summed_loss
from fewturn.tracker.onepass.engine import OnePassEngine
from fewturn.tracker.onepass.layout import encode_schema
from fewturn.tracker.onepass.record import CorpusRead, data_name
from fewturn.tracker.onepass.targets import encode_example
from fewturn.tracker.pretraining.mix import Corpus, family
from fewturn.tracker.updates import labelled

_TEMPERATURES = np.geomspace(0.7, 2.8, 21)
_CALIBRATED_TOKENS = 1024


def refuse_leak(read: Sequence[CorpusRead], withheld: Sequence[Corpus]) -> None:
    known = {(data_name(corpus.name), family(domain)) for corpus in read for domain in corpus.domains}
    for corpus in withheld:
        for domain in corpus.schemas:
            if (data_name(corpus.facts.name), family(domain)) in known:
                raise FewturnError(
                    f"{domain} of {corpus.source.data} is withheld, yet the base learns from it or a relative. "
                    "Name it under `without`, or withhold another domain."
                )


def _by_domain(corpus: Corpus) -> Iterator[tuple[Schema, list[Dialogue]]]:
    for domain, schema in corpus.schemas.items():
        if schema:
            yield schema, [d.restricted([domain]) for d in corpus.dialogues if d.involves(domain)]


def schema_only_scores(base: DialogueBase, corpus: Corpus) -> dict[str, float]:
    """Means over the corpus's domains, each tracked from its schema alone."""
    found = []
    for schema, gold in _by_domain(corpus):
        updates = OnePassEngine(base, schema, schema, []).track([dialogue.turns for dialogue in gold])
        predicted = to_dataset(map(labelled, gold, updates))
        found.append(score(to_dataset(gold), predicted, domain=schema.domains, slots=schema))
    return {name: round(mean(getattr(s, name) or 0 for s in found), 2) for name in ("jga", "empty_jga", "slot_f1")}


@torch.no_grad()
def calibrated_temperature(base: DialogueBase, corpora: Sequence[Corpus]) -> float:
    """The one under which the labels of the first corpus are likeliest."""
    losses = np.zeros(len(_TEMPERATURES))
    for schema, dialogues in (domain for corpus in corpora[:1] for domain in _by_domain(corpus)):
        slots = encode_schema(schema, base.speller)
        for dialogue in dialogues:
            example = encode_example(dialogue, schema, slots, base.speller, _CALIBRATED_TOKENS)
            batch = collate([example], -(-len(example.tokens) // 64) * 64, base.device)
            output = base.network(batch.words, batch.segments, batch.attention, batch.readouts)
            losses += [float(summed_loss(output._replace(outcomes=output.outcomes / t), batch)) for t in _TEMPERATURES]
    return round(float(_TEMPERATURES[losses.argmin()]), 3) if losses.any() else 1.0
