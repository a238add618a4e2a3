"""The one exception that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class FewturnError(ValueError):
    """A mistake that the user can mend. The message names the place and the remedy."""


def require_format(place: object, found: object, readable: int) -> None:
    """Refuse stored content of another format version."""
    if found != readable:
        raise FewturnError(f"{place} has format {found}; this fewturn reads {readable}. Upgrade fewturn.")


def unknown(what: str, name: str, known: Iterable[str]) -> FewturnError:
    """The error for a name that is not among the choices."""
    choices = sorted(known)
    nearest = get_close_matches(name, choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return FewturnError(f"There is no {what} {name!r}.{hint} Choose from: {', '.join(choices) or '(none)'}.")
