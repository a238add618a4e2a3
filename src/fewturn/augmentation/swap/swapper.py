"""A dialogue as a template, and filling it with new values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from fewturn.augmentation.sampler import ValueSampler
from fewturn.augmentation.surface import ARTICLE, article_for
from fewturn.augmentation.swap.codes import codes, emails
from fewturn.augmentation.swap.phrases import find_phrases, people, phrases
from fewturn.augmentation.swap.quantities import quantities
from fewturn.augmentation.swap.shifts import dates, times
from fewturn.augmentation.swap.source import AlignedDialogue, Draw, Place, Variable
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue, Turn, Values
from fewturn.dialogues.normalize import is_number, split_items
from fewturn.dialogues.schema import Schema


def variables_of(source: AlignedDialogue) -> list[Variable]:
    """Each finder claims its text, so that "May Chen" is no date and "5 pm" no count."""
    addresses = list(emails(source))
    found = find_phrases(source)
    named = [*phrases(source, found), *people(source, found, [place for v in addresses for place in v.places])]
    variables = [*addresses, *named, *codes(source), *dates(source), *times(source), *quantities(source)]
    return [variable for variable in variables if _is_complete(source, variable)]


def _is_complete(source: AlignedDialogue, variable: Variable) -> bool:
    """Whether none of its labels' spellings is left in the text, and it takes no words of another label."""
    own = {spelling.lower() for label in variable.labels for spelling in label.spellings}
    others = {s.lower() for label in source.labels if label not in variable.labels for s in label.spellings}
    rest = "\n".join(source.without(variable.places)).lower()
    left = (spelling for spelling in own if spelling in rest and not is_number(spelling))
    if any(re.search(rf"(?<!\w)(?<!\d[.,:]){re.escape(spelling)}(?!\w|[.,:]\d)", rest) for spelling in left):
        return False
    return (others - own).isdisjoint(map(str.lower, variable.forms))


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


class Template:
    """Utterances and labels as format strings, whose fields are the forms of the variables and then the articles."""

    def __init__(self, dialogue: Dialogue, sampler: ValueSampler) -> None:
        source = AlignedDialogue(dialogue, sampler)
        self.dialogue, self.variables = dialogue, variables_of(source)
        self.forms = [form for variable in self.variables for form in variable.forms]
        self.articles: list[tuple[int, str]] = []
        holes: dict[Place, int] = {}
        items: dict[tuple[str, str], int] = {}
        first = 0
        for variable in self.variables:
            fields = {form: first + at for at, form in enumerate(variable.forms)}
            holes |= {place: fields[source.text(place)] for place in variable.places}
            items |= {(x.slot, spelling): fields[spelling] for x in variable.labels for spelling in x.spellings}
            first += len(fields)
        self.lines = [self._line(source, number, holes) for number in range(len(source.lines))]
        labels = {(slot, values): None for turn in dialogue.turns for slot, values in (turn.state or {}).items()}
        self.labels = {
            (slot, values): [self._label(slot, value, items) for value in values]
            for slot, values in labels
            if any((slot, item) in items for value in values for item in split_items(value))
        }

    def _line(self, source: AlignedDialogue, number: int, holes: dict[Place, int]) -> str | None:
        """None if nothing in the line changes."""
        line, text, at = source.lines[number], "", 0
        for place in sorted(place for place in holes if place.line == number):
            between = line[at : place.start]
            sign = between[len(between.rstrip("£$€₹")) :]
            if article := ARTICLE.search(between.removesuffix(sign)):
                text += f"{_escaped(between[: article.start()])}{{{len(self.forms) + len(self.articles)}}} {sign}"
                self.articles.append((holes[place], article[1]))
            else:
                text += _escaped(between)
            text, at = f"{text}{{{holes[place]}}}", place.end
        return text + _escaped(line[at:]) if at else None

    @staticmethod
    def _label(slot: str, value: str, items: dict[tuple[str, str], int]) -> str:
        parts = split_items(value)
        return "; ".join(f"{{{items[slot, item]}}}" if (slot, item) in items else _escaped(item) for item in parts)

    def fill(self, rng: Random) -> tuple[list[Turn], list[Dialogue]] | None:
        """New turns and the dialogues that gave them a value, or None if nothing changes."""
        draw = Draw(rng)
        new = [form for variable in self.variables for form in variable.draw(draw)]
        if new == self.forms:
            return None
        new += [old if new[at] == self.forms[at] else article_for(new[at], old) for at, old in self.articles]
        labels = {key: _distinct([text.format(*new) for text in texts]) for key, texts in self.labels.items()}
        turns, lines = [], iter(self.lines)
        for turn, system, user in zip(self.dialogue.turns, lines, lines, strict=True):
            turns.append(
                Turn(
                    system.format(*new) if system else turn.system,
                    user.format(*new) if user else turn.user,
                    turn.state and {item[0]: labels.get(item, item[1]) for item in turn.state.items()},
                    turn.kinds,
                    turn.declined,
                )
            )
        return turns, draw.donors


def _distinct(spellings: list[str]) -> Values:
    return tuple(dict.fromkeys(spellings)) if len(spellings) > 1 else (spellings[0],)


class ValueSwapper:
    """Gives dialogues other values. `dialogues` supply the values that cannot be invented, each to its own slot.

    A dialogue is analysed when it is first swapped, and that work is kept for as long as the swapper.
    """

    def __init__(
        self, dialogues: Sequence[Dialogue], schema: Schema | None = None, sampler: ValueSampler | None = None
    ) -> None:
        self.sampler = sampler or ValueSampler(infer_schema(dialogues, schema), dialogues)
        self._fitted = {dialogue.id for dialogue in dialogues}
        self._templates: dict[str, Template] = {}

    def template(self, dialogue: Dialogue) -> Template:
        known = self._templates.get(dialogue.id)
        if known and (known.dialogue is dialogue or known.dialogue == dialogue):
            return known
        template = Template(dialogue, self.sampler)
        if dialogue.id in self._fitted:
            self._templates[dialogue.id] = template
        return template

    def swap(self, dialogue: Dialogue, rng: Random) -> Dialogue:
        """The dialogue with other values and the same id; the dialogue itself if no value can be swapped safely."""
        filled = self.template(dialogue).fill(rng)
        return replace(dialogue, turns=filled[0]) if filled else dialogue
