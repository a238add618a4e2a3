"""Dialogues as text for the terminal."""

import sys
from typing import TYPE_CHECKING

import typer

from fewturn.terminal import one_line

if TYPE_CHECKING:
    from fewturn.dialogues.highlights import Piece
    from fewturn.dialogues.model import Dialogue
    from fewturn.dialogues.schema import Schema


def dialogue_text(dialogue: "Dialogue", schema: "Schema") -> str:
    """Mentions of values are in colour on a terminal, and in [brackets] elsewhere."""
    from fewturn.dialogues.align import align
    from fewturn.dialogues.highlights import highlight
    from fewturn.dialogues.normalize import is_implicit

    updates = align(dialogue, schema)
    said = highlight(dialogue.turns, ((span, update.slot) for update in updates for span in update.spans))
    unsaid = {
        (update.turn, update.slot) for update in updates if not update.spans and not is_implicit(update.values[0])
    }
    made = f"; made by {dialogue.method}" if dialogue.method else ""
    made += f", {dialogue.method_path}" if dialogue.method_path else ""
    made += f", new from turn {dialogue.context_turns + 1}" if dialogue.context_turns else ""
    made += "; an unchecked draft" if dialogue.draft else ""
    lines = [one_line(f"{dialogue.id} ({', '.join(dialogue.domains) or 'no domain'}{made})")]
    for number, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        for speaker, pieces in said[number]:
            lines.append(f"  {speaker.title() + ':':8}{''.join(map(_highlighted, pieces))}")
        for slot, values in changed.items() if turn.state is not None else ():
            change = f"= {' | '.join(values)}" if values else "withdrawn"
            lines.append(one_line(f"{'':12}{slot} {change}{' (never said)' if (number, slot) in unsaid else ''}"))
    return "\n".join(lines)


def _highlighted(piece: "Piece") -> str:
    text = one_line(piece.text)
    if not piece.labels:
        return text
    return typer.style(text, "green", bold=True) if sys.stdout.isatty() else f"[{text}]"
