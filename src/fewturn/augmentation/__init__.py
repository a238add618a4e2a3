"""The augmenter contract, the code that runs it, and what the methods in `fewturn.augmenters` share."""

from fewturn.augmentation.swap.swapper import ValueSwapper

__all__ = ["ValueSwapper"]
