"""Replies that answer nothing, put after a question. Written dialogues seldom have them, and real ones often do."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

from fewturn.dialogues.model import Dialogue, Turn
from fewturn.formats.documents import read_yaml

_MOST = 2


class Stalls:
    def __init__(self) -> None:
        self._words = read_yaml(Path(__file__).with_suffix(".yaml"))

    def add(self, dialogue: Dialogue, rng: Random) -> Dialogue:
        """The user stalls at some of the questions that a value follows, and then answers as before."""
        changes = list(dialogue.changes())
        asked = [at for at, turn in enumerate(dialogue.turns) if turn.system.endswith("?") and changes[at]]
        stalled = rng.sample(asked, min(_MOST, len(asked)))
        turns: list[Turn] = []
        for at, turn in enumerate(dialogue.turns):
            system = turn.system
            if at in stalled:
                turns.append(Turn(system, self._stall(rng), turns[-1].state if turns else {}))
                system = self._asked_again(system, rng)
            turns.append(replace(turn, system=system, user=self._answer(turn.user, rng) if at in asked else turn.user))
        return replace(dialogue, turns=turns)

    def _stall(self, rng: Random) -> str:
        if rng.random() < 0.06:
            return "".join(rng.choices(rng.choice(self._words["keys"]), k=rng.randint(4, 8)))
        text = self._hesitant(rng.choice(self._words["stalls"]), rng)
        return text[0].upper() + text[1:] if rng.random() < 0.35 else text

    def _asked_again(self, system: str, rng: Random) -> str:
        if rng.random() < 0.3:
            return str(rng.choice(self._words["patience"]))
        question = re.split(r"(?<=[a-z]{3}[.!?]) ", system)[-1]
        return f"{rng.choice(self._words['again'])} {question}".strip()

    def _answer(self, text: str, rng: Random) -> str:
        first = re.split(r"[,.!]", text)[0]
        for spellings in self._words["spellings"]:
            if first.lower() in spellings[:3] and rng.random() < 0.6:
                return self._hesitant(rng.choice(spellings) + text.removeprefix(first), rng)
        return self._hesitant(text, rng)

    def _hesitant(self, text: str, rng: Random) -> str:
        return (
            rng.choice(self._words["fillers"]) + rng.choice([" ", ", ", "... "]) + text if rng.random() < 0.12 else text
        )
