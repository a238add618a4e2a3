"""Short ways to write dialogues in tests."""

from fewturn.dialogues.model import Dialogue, Turn, domains_in


def dialogue(name, *turns):
    """Each turn is (system, user, cumulative state); a value is a string or a list of spellings."""
    built = [
        Turn(system, user, state and {k: (v,) if isinstance(v, str) else tuple(v) for k, v in state.items()})
        for system, user, state in turns
    ]
    return Dialogue(name, domains_in(built), built)
