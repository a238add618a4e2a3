"""Building a data set's folder, with its card."""
