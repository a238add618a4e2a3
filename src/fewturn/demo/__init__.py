"""The page of `fewturn demo`, for labelling, training and trying things out."""
