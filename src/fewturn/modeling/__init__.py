"""What all models share: loading a T5, one training loop and one model folder."""
