"""The built-in augmenters, registered in the entry-point group `fewturn.augmenters`."""
