"""CoCo for many turns at once: goals, beams, both filters, and substitution where no beam passes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random
from string import capwords
from typing import NamedTuple

from fewturn.dialogues.model import Dialogue, Turn, domain_of, text_digest
from fewturn.dialogues.schema import Schema

from .combinations import count_partners
from .cues import Cues
from .filters import Mentions, is_confirmed, match_values, misnames, stutters, trimmed
from .goals import MOST_ADDED, Goal, draw_goal, goal_at, state_after
from .models import Models
from .prompts import case_for, request_for
from .sites import Site, sites_of
from .substitution import substitute
from .topics import topics_to_name
from .values import NewValues, Side

_TRIES = 2
"""The beams of a goal that the classifier reads. Later ones mostly fail for the same reason."""
GENERATED, SUBSTITUTED = "generated", "substituted"


class Rewritten(NamedTuple):
    turn: Turn
    path: str


class Rewriter:
    """Slot combinations and in-domain values come from `dialogues`.

    On the test side the classifier need not find every value, or only turns that its base gets right would be left.
    Nor need a format 1 folder's own, which finds few slots outside the domains that it has learnt.
    """

    def __init__(self, schema: Schema, dialogues: Sequence[Dialogue], values: str, side: Side, models: Models) -> None:
        self.schema, self.models = schema, models
        self.source = NewValues(schema, dialogues, values, side)
        self.partners = count_partners(schema, dialogues)
        self.cues = Cues(self.source.pool, self.sites(dialogues))

    def goal(self, site: Site, combinations: str, seed: str, most: int = MOST_ADDED) -> Goal | None:
        goal = draw_goal(site, self.partners[combinations], self.partners["neutral"], self.source, Random(seed), most)
        return goal and self.cued(site, goal)

    def cued(self, site: Site, goal: Goal) -> Goal:
        """With the words that must show its domains and its slots."""
        topics = topics_to_name(site, self.models.record.topics)
        return replace(goal, topics=topics, cues=self.cues.at(site, goal.values))

    def substituted(self, site: Site, seed: str) -> Rewritten | None:
        turn = substitute(site, self.source, Random(seed))
        return Rewritten(turn, SUBSTITUTED) if turn else None

    def rewrite(self, jobs: Sequence[tuple[Site, str]], combinations: str) -> list[Rewritten | None]:
        """A new turn for each site and seed, or None. Where no beam passes, try a smaller goal, then substitution."""
        made: dict[int, Rewritten] = {}
        for most in range(MOST_ADDED, 0, -1):
            left = ((place, job) for place, job in enumerate(jobs) if place not in made)
            goals = {place: goal for place, (site, seed) in left if (goal := self.goal(site, combinations, seed, most))}
            made |= {
                place: Rewritten(Turn(goal.system, text, state_after(jobs[place][0], goal, self.schema)), GENERATED)
                for (place, goal), text in zip(goals.items(), self.say(list(goals.values())), strict=True)
                if text
            }
        return [made.get(place) or self.substituted(*job) for place, job in enumerate(jobs)]

    def sites(self, dialogues: Iterable[Dialogue]) -> list[Site]:
        return [site for dialogue in dialogues for site in sites_of(dialogue, self.schema)]

    def alter(self, jobs: Sequence[tuple[Site, str]], setting: str) -> list[Rewritten | None]:
        """By `paraphrase`, by `substitution`, or with a kind of combinations."""
        if setting == "paraphrase":
            return self.paraphrase([site for site, _ in jobs])
        return [self.substituted(*job) for job in jobs] if setting == "substitution" else self.rewrite(jobs, setting)

    def paraphrase(self, sites: Sequence[Site]) -> list[Rewritten | None]:
        """Each turn's own goal in new words; None where no beam passes, or the turn also withdraws a value."""
        own = [goal_at(site, {slot: update.values[0] for slot, update in site.updates.items()}) for site in sites]
        goals = list(map(self.cued, sites, own))
        return [
            Rewritten(replace(site.turn, user=text), GENERATED)
            if text and text != site.turn.user and state_after(site, goal, self.schema) == site.turn.state
            else None
            for site, goal, text in zip(sites, goals, self.say(goals), strict=True)
        ]

    def _capitalised(self, goal: Goal) -> Goal:
        """The generator copies an open value as it is given, and users write about half their names with capitals."""
        values = {
            slot: capwords(value)
            if self.schema[slot].type == "open"
            and value.islower()
            and self.source.pool.kind(slot, value) not in ("date", "email")
            and len(goal.system + value) % 2
            else value
            for slot, value in goal.values.items()
        }
        return replace(goal, values=values)

    def _matching(self, goal: Goal, texts: Iterable[str]) -> Iterator[tuple[str, Mentions]]:
        wordings: dict[str, str] = {}
        for text in (trimmed(goal, text, self.schema) for text in texts):
            wordings.setdefault(text_digest(text), text)
        for text in wordings.values():
            mentions = match_values(goal, text, self.schema)
            if (
                mentions is not None
                and not stutters(goal, text, mentions)
                and not misnames(text, mentions, self.schema)
                and all(cue.is_shown(text, mentions[slot]) for slot, cue in goal.cues.items())
            ):
                yield text, mentions

    def say(self, goals: Sequence[Goal]) -> list[str | None]:
        """The best beam for each goal that passes both filters. The classifier reads no beam below that one."""
        beams = self.models.write([request_for(self._capitalised(goal), self.schema) for goal in goals])
        waiting = {
            place: list(islice(self._matching(goal, texts), _TRIES))
            for place, (goal, texts) in enumerate(zip(goals, beams, strict=True))
        }
        slots = [self.schema.restricted(set(map(domain_of, goal.values))) for goal in goals]
        whole = self.source.side == "train" and not self.models.record.classifier
        said: list[str | None] = [None] * len(goals)
        while best := {place: texts.pop(0) for place, texts in waiting.items() if texts and said[place] is None}:
            cases = [case_for(goals[n].system, text, slots[n], goals[n].history) for n, (text, _) in best.items()]
            for (place, (text, mentions)), detections in zip(best.items(), self.models.detect(cases), strict=True):
                if is_confirmed(goals[place], text, mentions, detections, whole=whole):
                    said[place] = text
        return said
