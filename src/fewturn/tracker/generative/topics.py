"""Which turns of a training dialogue are about its domain, and which about something else."""

import re
from collections.abc import Iterable, Sequence

from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.schema import Schema
from fewturn.tracker.generative.phrasebook import choices, phrasebook

Topic = dict[str, str]
"""An entry of the phrasebook's `elsewhere`."""

_CLAIMING = 0.1
"""For each dialogue, the turns that must name a topic while they set a slot, for it to be the domain's own."""


def _word_for(domain: str) -> str:
    return re.sub(r"(?<=s)es$|(?<![su])s$", "", words_of(domain)) or domain


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(map(re.escape, words)) or '(?!)'})(e?s)?\b", re.IGNORECASE)


def _without_values(turn: Turn) -> str:
    """A taxi to the train station is no talk of trains."""
    text = turn.user
    for value in (value for values in (turn.state or {}).values() for value in values if " " in value):
        text = re.sub(re.escape(value), "", text, flags=re.IGNORECASE)
    return text


class Topics:
    """The domain's own words, and the other topics.

    Those are the schema's other domains, and the phrasebook's topics that neither the slots nor the shots claim.
    """

    def __init__(self, domain: str, schema: Schema, shots: Sequence[Dialogue]) -> None:
        siblings = [_word_for(other) for other in schema.domains]
        schema, shots = schema.restricted([domain]), [d.restricted([domain]) for d in shots if d.involves(domain)]
        self.domain = domain
        self.word = _word_for(domain)
        described = " ".join(
            [self.word, *(f"{slot.description} {slot.questions} {slot.values}" for slot in schema.values())]
        )
        turns = [
            (_without_values(turn), bool(changed))
            for d in shots
            for turn, changed in zip(d.turns, d.changes(), strict=True)
        ]
        self.own = [self.word]
        self.elsewhere: list[Topic] = []
        for topic in phrasebook()["elsewhere"]:
            things = choices(topic["things"])
            pattern = _any_of(things)
            setting = [changed for text, changed in turns if pattern.search(text)]
            claimed = sum(setting) > len(setting) / 2 and sum(setting) >= _CLAIMING * len(shots)
            if self.word == things[0]:
                self.own = things
            elif not pattern.search(described) and not claimed:
                self.elsewhere.append(topic)
        named = {self.word, *(choices(topic["things"])[0] for topic in self.elsewhere)}
        self.elsewhere += [phrasebook()["sibling"] | {"things": word} for word in siblings if word not in named]
        self.others = [choices(topic["things"])[0] for topic in self.elsewhere]
        self._patterns = {choices(t["things"])[0]: _any_of(choices(t["things"])) for t in self.elsewhere}

    def label(self, dialogue: Dialogue, reach: int) -> list[str | None]:
        """A turn is about the domain if it sets a slot, or else about the first topic that the user names in it.

        That holds for `reach` turns; where nothing tells, the label is None.
        """
        labels: list[str | None] = []
        patterns = {self.word: _any_of(self.own), **self._patterns}
        topic, since = None, 0
        for index, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
            named = sorted(
                (hit.start(), word) for word, pattern in patterns.items() if (hit := pattern.search(turn.user))
            )
            if changed or named:
                topic, since = self.word if changed else named[0][1], index
            labels.append(topic if index - since < reach else None)
        return labels
