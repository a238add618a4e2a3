"""The augmenter contract and the code that runs it. The methods live in `fewturn.augmenters`."""
