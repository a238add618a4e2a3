"""What a readout chooses among: these fixed outcomes, then each token as the start of a value to set or to remove."""

MOST_IMPLIED = 12
"""A count up to this can be meant without being said, as 2 is by "my wife and I"."""

NO_CHANGE, DONTCARE, WITHDRAWN, DECLINED, YES, NO, FIRST_COUNT = range(7)
FIXED = FIRST_COUNT + MOST_IMPLIED + 1

LONGEST_VALUE = 64
"""In tokens."""
