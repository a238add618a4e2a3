"""`velocidapter`: new dialogues assembled from a pack of chunks, written or extracted."""

from .method import Velocidapter

__all__ = ["Velocidapter"]
