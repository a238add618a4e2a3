from trackers import example, flan, held_out, saved, shots, tiny

__all__ = ["example", "flan", "held_out", "saved", "shots", "tiny"]
