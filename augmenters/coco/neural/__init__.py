"""The generator: a LoRA adapter on a frozen T5."""
