"""Extractive dialogue comprehension."""
