"""Extractive dialogue comprehension: a question about a dialogue, answered with a span of it."""

from fewturn.reader.evaluation import evaluate, score
from fewturn.reader.metrics import ReaderScores
from fewturn.reader.reader import Reader
from fewturn.reader.training import train

__all__ = ["Reader", "ReaderScores", "evaluate", "score", "train"]
