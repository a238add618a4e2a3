"""The everyday corpus: its source files, their parser and their validator."""
