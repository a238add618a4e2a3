"""How numbers, times, dates, durations, amounts and contact details are written in English.

Each `*_readings` function takes the words of one whole value. It returns None if they are no such value, an empty
tuple if they are one that cannot be pinned down ("mid June"), and otherwise everything that they can mean.
`fewturn.values` chooses among the readings.
"""

from fewturn.dialogues.spellings.numbers import NUMBER_WORDS
from fewturn.dialogues.spellings.times import times_in

__all__ = ["NUMBER_WORDS", "times_in"]
