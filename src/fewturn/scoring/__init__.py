"""Scores for predicted dialogue states."""
