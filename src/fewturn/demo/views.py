"""The parts of the page that show users' text, as HTML."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fewturn.demo.previews import ROWS, Preview
from fewturn.demo.session import Session
from fewturn.dialogues.align import Span
from fewturn.dialogues.highlights import highlight
from fewturn.dialogues.model import domain_of, name_of
from fewturn.pages.render import render

_AROUND = 18
"""The characters quoted on each side of a value."""

_INERT = {ord(sign): f"&#{ord(sign)};" for sign in "${}`\\@"}


class _Value(NamedTuple):
    slot: str
    value: str
    """Empty where the slot is withdrawn."""
    turn: int
    corrected: bool
    confidence: float | None
    source: Span | None


def conversation(session: Session) -> str:
    """Each turn with the words behind its values and the changes that those do not show."""
    changes = list(_changes(session))
    label = name_of if len(session.dialogue.domains) == 1 else str
    marks = [(change.source, label(change.slot)) for change in changes if change.source]
    unmarked = [c for c in changes if c.corrected or c.source is None or c.source.turn != c.turn]
    return _render("conversation.html", turns=highlight(session.dialogue.turns, marks), changes=unmarked)


def state(session: Session) -> str:
    """The latest state, with the domains that have values first."""
    latest = {change.slot: change for change in _changes(session)}
    held = session.conversation.state
    domains: dict[str, tuple[list[Any], list[str]]] = {domain: ([], []) for domain in session.tracker.domains}
    for slot in session.tracker.schema:
        rows, unset = domains[domain_of(slot)]
        if slot in held:
            rows.append((name_of(slot), latest[slot], _quote(session, latest[slot])))
        else:
            unset.append(name_of(slot))
    return _render("state.html", domains=sorted(domains.items(), key=lambda item: not item[1][0]))


def previews(found: Sequence[Preview]) -> str:
    return _render("previews.html", previews=found, asked=ROWS)


def notice(text: str = "", *, failed: bool = False) -> str:
    return _render("notice.html", text=text, failed=failed)


def _render(template: str, **facts: Any) -> str:
    """Gradio runs HTML as a Handlebars and a JavaScript template, so a typed `${...}` would be executed."""
    return render(template, **facts).translate(_INERT)


def _changes(session: Session) -> Iterator[_Value]:
    for index, (changed, held) in enumerate(zip(session.dialogue.changes(), session.conversation.states, strict=True)):
        for slot in changed:
            value = held.get(slot, "")
            corrected = session.is_corrected(slot, value, index)
            yield _Value(slot, value, index, corrected, held.confidence.get(slot), held.source.get(slot))


def _quote(session: Session, value: _Value) -> tuple[str, str, str]:
    """The words before, of and after the value. For one that is not quoted, the start of the user's reply."""
    dialogue, span = session.dialogue, value.source
    if span is None:
        return "", "", _lead(dialogue.turns[value.turn].user, 2 * _AROUND)
    text = span.utterance(dialogue)
    return _lead(text[: span.start][::-1], _AROUND)[::-1], span.text(dialogue), _lead(text[span.end :], _AROUND)


def _lead(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0]}…"
