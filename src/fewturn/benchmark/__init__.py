"""Grids of runs, their records, and the tables made from them. Only a run that is measured imports torch."""
