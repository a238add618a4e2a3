"""Public corpora that teach a base, each reshaped into dialogues with states."""
