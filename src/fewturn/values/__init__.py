"""From a user's words to a slot's value: the text that a state shows, and the Python value behind it."""

from fewturn.dialogues.normalize import join_items, split_items
from fewturn.dialogues.spellings.money import Money
from fewturn.values.models import to_model
from fewturn.values.reading import Reading, checked_value, expected, read_value

__all__ = ["Money", "Reading", "checked_value", "expected", "join_items", "read_value", "split_items", "to_model"]
