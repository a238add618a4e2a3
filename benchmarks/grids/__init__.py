"""The built-in grids of `fewturn benchmark`."""
