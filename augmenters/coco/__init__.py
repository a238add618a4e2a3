"""CoCo (Li et al., 2021): a real history, and then one turn in which the user says something else."""

from .method import CoCo

__all__ = ["CoCo"]
