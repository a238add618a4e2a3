"""Templates for data set and adapter cards."""
