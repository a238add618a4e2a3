"""A run over the withheld domains of the everyday corpus, with a tracker for each."""

from collections import Counter
from datetime import datetime
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from fewturn.benchmark.grid import Record, Records, Run

if TYPE_CHECKING:
    from datasets import Dataset

    from fewturn import Tracker

NOW = datetime(2027, 3, 3, 9)
"""When every dialogue of the corpus takes place."""


class EverydayRun(Run):
    base: str
    shots: int = Field(ge=0)
    """With 0, the schema alone."""
    split: Literal["validation", "test"]
    seed: int = 0
    every: int = Field(default=1, ge=1)
    """5 takes every fifth domain, in the order of their names."""
    train: dict[str, Any] = Field(default_factory=dict)

    def measure(self, finished: Records) -> Record:
        from fewturn import Tracker, sample_shots
        from fewturn.benchmark.store import Trained, checked
        from fewturn.benchmark.tracking import load_builtin
        from fewturn.dialogues.about import about
        from fewturn.dialogues.shots import select_domain
        from fewturn.tracker.loading import load_base

        splits = load_builtin("fewturn/everyday")
        schema = about(splits[self.split]).schema
        base = load_base(self.base)  # while this lives, the trainings share it and are timed without its loading
        domains: dict[str, Record] = {}
        for domain in sorted(schema.domains)[:: self.every]:
            if self.shots:
                shots = sample_shots(splits[f"{self.split}_shots"], domain, self.shots, self.seed)
                entry = Trained.on(shots, self.seed, checked({"base": self.base} | self.train))
                tracker, seconds = entry.tracker, entry.training()["cpu_seconds"]
            else:
                tracker, seconds = Tracker.from_schema(schema, domain, base=base), 0
            domains[domain] = _scored(tracker, select_domain(splits[self.split], domain)) | {"cpu_seconds": seconds}
        device, precision = base.hardware
        made = {"precision": precision, "device": device, "base_fingerprint": base.fingerprint}
        return made | {"scores": pooled(list(domains.values())), "domains": domains}

    def summary(self, record: Record) -> str:
        return "mean JGA {jga:.2f}, predicting nothing {empty_jga:.2f}".format_map(record["scores"])


def _scored(tracker: "Tracker", gold: "Dataset") -> Record:
    """One domain's figures, and the counts that are pooled. A value counts at every turn whose state holds it."""
    from fewturn import score
    from fewturn.benchmark.store import with_states
    from fewturn.dialogues.rows import iter_dialogues, to_dataset

    dialogues = list(iter_dialogues(gold))
    conversations = tracker.conversations([dialogue.turns for dialogue in dialogues], NOW)
    states = {dialogue.id: talk.states for dialogue, talk in zip(dialogues, conversations, strict=True)}
    predicted = (with_states(d, [{s: (v,) for s, v in state.items()} for state in states[d.id]]) for d in dialogues)
    nothing = (with_states(d, [{} for _ in d.turns]) for d in dialogues)
    scores, floor = (score(gold, to_dataset(side), domain=tracker.domains) for side in (predicted, nothing))
    values = Counter(values=0, sure=0, sure_wrong=0)
    for outcome in scores.outcomes:
        for state, mistakes in zip(states[outcome.dialogue.id], outcome.mistakes, strict=True):
            sure = state.keys() - set(state.unsure)
            values.update(values=len(state), sure=len(sure), sure_wrong=sum(one.slot in sure for one in mistakes))
    kinds, empty = scores.by_kind or {}, floor.by_kind or {}
    return {
        **{key: getattr(scores, key) for key in ("jga", "empty_jga", "slot_f1", "turns", "signature")},
        **values,
        "kinds": {
            kind: "/".join(f"{share * own.turns / 100:.0f}" for share in (own.accuracy, empty[kind].accuracy, 100))
            for kind, own in kinds.items()
        },
    }


def pooled(domains: list[Record]) -> Record:
    """JGA and seconds are means over the domains. Kinds of turn and values are counted over all of them."""
    values, sure, wrong = (sum(domain[key] for domain in domains) for key in ("values", "sure", "sure_wrong"))
    counts: dict[str, list[list[int]]] = {}
    for kind, text in (item for domain in domains for item in domain["kinds"].items()):
        counts.setdefault(kind, []).append([*map(int, text.split("/"))])
    by_kind = {}
    for kind, rows in counts.items():
        right, empty, turns = map(sum, zip(*rows, strict=True))
        by_kind[kind] = {"turns": turns, "accuracy": 100 * right / turns, "empty_accuracy": 100 * empty / turns}
    return {
        **{key: fmean(domain[key] for domain in domains) for key in ("jga", "empty_jga", "cpu_seconds")},
        "sure": 100 * sure / values if values else None,
        "sure_wrong": 100 * wrong / sure if sure else None,
        "by_kind": by_kind,
    }
