"""Swapping the values of a dialogue, in its text and its labels alike. What cannot be swapped safely stays."""
