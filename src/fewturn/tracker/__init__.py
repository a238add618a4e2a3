"""The dialogue state tracker: prompts on a frozen T5."""
