"""F1 and exact match by SQuAD's rules, by slot, with a breakdown of the errors."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from fewturn.dialogues.rows import Row
from fewturn.errors import FewturnError

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")


def squad_words(text: str) -> list[str]:
    """The words that SQuAD compares. Published scores rest on these rules, so `normalize` is not used."""
    return _ARTICLES.sub(" ", text.lower().translate(_PUNCTUATION)).split()


@dataclass(frozen=True)
class Score:
    """Percentages over `questions` questions."""

    f1: float
    exact_match: float
    questions: int


@dataclass(frozen=True)
class WrongAnswer:
    id: str
    slot: str
    kind: str
    expected: str
    answered: str


@dataclass(frozen=True)
class ReaderScores(Score):
    slots: dict[str, Score]
    mistakes: list[WrongAnswer]

    @property
    def errors(self) -> dict[str, int]:
        """How many mistakes there are of each kind, commonest first."""
        return dict(Counter(mistake.kind for mistake in self.mistakes).most_common())

    def to_dict(self, mistakes: bool = False) -> dict[str, Any]:
        content = asdict(self) | {"errors": self.errors}
        return content if mistakes else {key: value for key, value in content.items() if key != "mistakes"}

    def __str__(self) -> str:
        parts = {"all": self, **self.slots}
        width = max(map(len, parts))
        lines = [f"{'':{width}}      F1  Exact match  Questions"]
        lines += [f"{name:{width}}  {s.f1:6.2f}  {s.exact_match:11.2f}  {s.questions:9,}" for name, s in parts.items()]
        if self.mistakes:
            lines += ["", "Errors", *(f"{count:6,}  {kind}" for kind, count in self.errors.items())]
        return "\n".join(lines)


def score_rows(rows: Sequence[Row], answers: Mapping[str, str]) -> ReaderScores:
    if missing := [row["id"] for row in rows if not isinstance(answers.get(row["id"]), str)]:
        raise FewturnError(
            f"{len(missing):,} of {len(rows):,} questions have no text among the answers, such as {missing[0]!r}. "
            'Score the data that was answered; "" means no answer.'
        )
    in_dialogue: dict[str, list[list[str]]] = {}
    for row in rows:
        in_dialogue.setdefault(row["context"], []).extend(map(squad_words, row["answers"]["text"]))
    by_slot: dict[str, list[tuple[float, bool]]] = {}
    mistakes = []
    for row in rows:
        answer = answers[row["id"]]
        words = squad_words(answer)
        accepted = [text for text in row["answers"]["text"] if squad_words(text)] or [""]
        nearest = max(accepted, key=lambda text: (_f1(squad_words(text), words), squad_words(text) == words))
        gold = squad_words(nearest)
        by_slot.setdefault(row["slot"], []).append((_f1(gold, words), gold == words))
        if gold != words:
            kind = _kind(gold, words, in_dialogue[row["context"]])
            mistakes.append(WrongAnswer(row["id"], row["slot"], kind, nearest, answer))
    total = _mean([result for results in by_slot.values() for result in results])
    slots = {slot: _mean(by_slot[slot]) for slot in sorted(by_slot) if slot}
    return ReaderScores(**vars(total), slots=slots, mistakes=mistakes)


def _f1(gold: list[str], words: list[str]) -> float:
    if not gold or not words:
        return float(gold == words)
    return 2 * (Counter(gold) & Counter(words)).total() / (len(gold) + len(words))


def _mean(results: list[tuple[float, bool]]) -> Score:
    return Score(100 * fmean(f1 for f1, _ in results), 100 * fmean(exact for _, exact in results), len(results))


def _kind(gold: list[str], words: list[str], others: list[list[str]]) -> str:
    if not words:
        return "no answer given"
    if not gold:
        return "answered the unanswerable"
    if words in others:
        return "another question's answer"
    if " ".join(gold) in " ".join(words) and (set(gold) & set(words) or not gold[0].isdigit()):
        return "too long"
    if set(words) < set(gold):
        return "too short"
    return "partly right" if set(words) & set(gold) else "wrong mention"
