"""Building, describing and publishing data sets and adapters."""
