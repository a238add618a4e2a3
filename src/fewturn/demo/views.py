"""What the page is sent after each action: its parts as HTML, and the facts that its forms need."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fewturn.demo.drafts import Draft
from fewturn.demo.retraining import Retraining
from fewturn.demo.workspace import HELD_OUT, Workspace, is_typed
from fewturn.dialogues.align import Span, align
from fewturn.dialogues.highlights import highlight
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import Dialogue, domain_of, domains_in, name_of
from fewturn.dialogues.schema import Schema, Slot
from fewturn.formats.cells import DECLINED, WITHDRAWN
from fewturn.pages.render import render
from fewturn.tracker.updates import SURE, texts
from fewturn.values import expected

_AROUND = 18
"""The characters quoted on each side of a value."""
_LISTED = 100
_ENOUGH = 5
"""With fewer held-out dialogues, the page draws no conclusion from a score."""


class SlotView(NamedTuple):
    """A slot at one turn."""

    slot: str
    value: str
    """Or `-` or `?`, as in a sheet."""
    turn: int
    """Where it was set. At any later turn the label is only carried along."""
    corrected: bool
    confidence: float | None
    sources: list[Span]

    @property
    def unsure(self) -> bool:
        return self.confidence is not None and self.confidence < SURE


def view(workspace: Workspace, training: Retraining, draft: Draft) -> dict[str, Any]:
    adapters, dialogue = workspace.adapters, draft.dialogue
    labels = list(_labels(draft, adapters.schema))
    shown = dict.fromkeys([*domains_in(dialogue.turns), *adapters.tracker.domains])
    name = name_of if len(shown) == 1 else str
    slots = {slot: adapters.schema[slot] for domain in shown for slot in adapters.schema.restricted([domain])}
    marks = [(span, name_of(label.slot)) for turn in labels for label in turn for span in label.sources]
    facts = {"draft": draft, "typed": is_typed(draft.id), "name": name}
    parts = {
        "dialogue": render(
            "conversation.html", turns=zip(highlight(dialogue.turns, marks), labels, strict=True), **facts
        ),
        "state": _state(workspace, dialogue, labels[-1] if labels else [], list(shown)),
        "queue": _queue(workspace, draft),
        "training": render(
            "training.html", job=training, held=list(workspace.held_out().values()), every=HELD_OUT, enough=_ENOUGH
        ),
    }
    return {
        "id": draft.id,
        "version": draft.version,
        "typed": facts["typed"],
        "saved": draft.saved,
        "undo": workspace.can_undo(draft),
        "busy": training.progress is not None,
        "adapters": [[adapter, adapter in adapters.chosen] for adapter in adapters.offered],
        "slots": [{"slot": slot, "name": name(slot), **_form(slot, spec)} for slot, spec in slots.items()],
        "turns": [
            {"system": turn.system, "user": turn.user, "labels": {one.slot: [one.value, one.turn] for one in own}}
            for turn, own in zip(draft.turns, labels, strict=True)
        ],
        "parts": parts,
    }


def _form(name: str, slot: Slot) -> dict[str, Any]:
    closed = is_yes_no(slot) or slot.type == "categorical"
    takes = "" if closed and slot.values else f"Takes {expected(slot)}."
    about = "" if slot.description == words_of(name_of(name)) else (slot.description or "").rstrip(".")
    hints = [about and f"{about[0].upper()}{about[1:]}.", takes, "Put ; between items." * slot.many]
    choices = slot.values or (("yes", "no") if is_yes_no(slot) else ())
    return {"hint": " ".join(filter(None, hints)), "choices": choices, "many": slot.many}


def _labels(draft: Draft, schema: Schema) -> Iterator[list[SlotView]]:
    """For each turn, its own labels and those that it carries."""
    said = {(u.turn, u.slot): [u.source] for u in align(draft.dialogue, schema) if u.source}
    order = {slot: place for place, slot in enumerate(schema)}
    labels: dict[str, SlotView] = {}
    for index, (turn, held) in enumerate(zip(draft.turns, draft.held[1:], strict=True)):
        state = texts(held)
        labels = {slot: label for slot, label in labels.items() if slot in state}
        for slot in dict.fromkeys(update.slot for update in turn.updates):
            own = [update for update in turn.updates if update.slot == slot]
            if slot in held or slot in draft.held[index]:
                value, corrected = state.get(slot, DECLINED if slot in held else WITHDRAWN), slot in turn.corrected
                confidence = None if corrected or draft.given else min(update.confidence for update in own)
                sources = [update.source for update in own if update.source] or said.get((index, slot), [])
                labels[slot] = SlotView(slot, value, index, corrected, confidence, sources)
        yield sorted(labels.values(), key=lambda label: (label.turn != index, order.get(label.slot, len(order))))


def _state(workspace: Workspace, dialogue: Dialogue, labels: list[SlotView], shown: list[str]) -> str:
    held = [label for label in labels if label.value not in (WITHDRAWN, DECLINED)]
    domains = []
    for domain in shown:
        rows = [(name_of(one.slot), one, _quote(dialogue, one)) for one in held if domain_of(one.slot) == domain]
        unset = [s for s in workspace.adapters.schema.restricted([domain]) if all(one.slot != s for one in held)]
        domains.append((domain, domain in workspace.adapters.tracker.domains, rows, list(map(name_of, unset))))
    return render("state.html", domains=domains)


def _queue(workspace: Workspace, current: Draft) -> str:
    unfinished, held_out = workspace.unfinished().values(), workspace.held_out()
    checked = [(row, "held out" * held_out[row.id]) for row in reversed(workspace.checked())]
    lists: dict[str, Sequence[tuple[Draft | Dialogue, str]]] = {
        "Unfinished": [(draft, "") for draft in unfinished if not draft.skipped],
        "To check": [(draft, _certainty(draft)) for draft in workspace.queue()],
        "Checked": checked,
        "Skipped": [(draft, "") for draft in unfinished if draft.skipped],
    }
    counts = {title: len(entries) for title, entries in lists.items()} | {"To check": len(workspace.waiting())}
    return render("queue.html", lists=lists, counts=counts, current=current.id, listed=_LISTED)


def _certainty(draft: Draft) -> str:
    if not any(turn.updates for turn in draft.turns):
        return "no labels"
    return "labelled" if draft.given else f"{int(100 * draft.certainty)}%"


def _quote(dialogue: Dialogue, label: SlotView) -> tuple[str, str, str]:
    """The words before, of and after the value. For one that is not quoted, the start of the user's reply."""
    if not label.sources:
        return "", "", _lead(dialogue.turns[label.turn].user, 2 * _AROUND)
    span = label.sources[-1]
    text = span.utterance(dialogue)
    return _lead(text[: span.start][::-1], _AROUND)[::-1], span.text(dialogue), _lead(text[span.end :], _AROUND)


def _lead(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0]}…"
