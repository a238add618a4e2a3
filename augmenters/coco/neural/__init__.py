"""The generator and the classifier: two LoRA adapters on a frozen T5."""
