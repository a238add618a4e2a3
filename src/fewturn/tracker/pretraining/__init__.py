"""Teaching a T5 dialogue, which makes it a base."""
