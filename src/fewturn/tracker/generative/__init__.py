"""The published method: a plain T5 generates each slot's answer."""
