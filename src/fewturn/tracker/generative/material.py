"""What a training run learns from: the user's rows, their augmentations, and drills."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from datasets import Dataset, DatasetDict

from fewturn.augmentation.run import augment
from fewturn.dialogues.about import About, about
from fewturn.dialogues.history import count_history_once
from fewturn.dialogues.model import Dialogue, domains_in, find_domain, require_labels
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.rows import is_comprehension, iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema, Slot
from fewturn.dialogues.shots import select_domain
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import read_schema
from fewturn.tracker.generative.cues import Cues, fit_cues
from fewturn.tracker.generative.drills import Drills
from fewturn.tracker.generative.examples import Example, draw, slot_examples, topic_examples
from fewturn.tracker.generative.habits import Habits
from fewturn.tracker.generative.layout import PromptOptions
from fewturn.tracker.generative.queries import check_lengths
from fewturn.tracker.generative.topics import Topics

log = logging.getLogger(__name__)

_AUGMENTED = 300
_AUGMENTED_TURNS = 15_000
_DRILLS = 800
_CUE_DRILLS = 300
_TOPIC_SHARE = 0.2
_POSITIVE = 0.3


class Mix(NamedTuple):
    """What is added to the user's dialogues. With no `methods`, nothing is."""

    methods: list[str]
    copies: int | None
    drills: bool


def methods_of(augment: str | Sequence[str] | None) -> list[str]:
    names = [augment] if isinstance(augment, str) else augment or []
    return [method.strip() for name in names for method in name.split("+") if method.strip() != "none"]


def training_rows(
    data: Dataset | DatasetDict | None, domain: str | None, schema: str | Path | Mapping[str, Any] | Schema | None
) -> Dataset:
    """The rows to learn from, checked, with the declared schema of their own domains."""
    if data is None:
        return _schema_alone(read_schema(schema), domain)
    dataset = pick_split(data, "learn")
    if is_comprehension(dataset):
        raise FewturnError("These are comprehension rows, which train a reader. Use `fewturn reader train`.")
    given = read_schema(schema)
    if domain is not None:
        require_labels(iter_dialogues(dataset.take(min(1, len(dataset)))), "training")
        dataset = select_domain(dataset, domain)
    dialogues = list(iter_dialogues(dataset))
    require_labels(dialogues, "training")
    check_lengths(dialogues)
    labelled = domains_in(turn for dialogue in dialogues for turn in dialogue.turns)
    domains = [name for name in labelled if any(dialogue.involves(name) for dialogue in dialogues)]
    if labelled and not domains:
        raise FewturnError(
            f'The states hold slots of {labelled[0]}, but no "domains" lists it. Add it, or remove "domains".'
        )
    if not domains:
        raise FewturnError("No state holds a value, so there is nothing to learn. Label the slots that each turn sets.")
    if given and not given.restricted(domains):
        raise FewturnError(
            f"The schema describes {', '.join(given.domains)}, but the dialogues are about {', '.join(domains)}. "
            "Use the same domain name in both."
        )
    facts = about(dataset)
    declared = (facts.schema | given).restricted(domains)
    kept = count_history_once(respelled([dialogue.restricted(domains) for dialogue in dialogues], declared))
    return to_dataset(kept, replace(facts, schema=declared))


def _schema_alone(given: Schema, domain: str | None) -> Dataset:
    if not given:
        raise FewturnError("With no dialogues, a schema must say what to track. Give dialogues or a schema.")
    return to_dataset([], About(given if domain is None else given.restricted([find_domain(domain, given.domains)])))


def lessons(
    rows: Dataset,
    schema: Schema,
    kindred: Mapping[str, tuple[str, ...]],
    topics: Topics,
    habits: Habits,
    mix: Mix,
    options: PromptOptions,
    count: int,
    buckets: int,
    rng: Random,
) -> tuple[list[Example], Cues | None]:
    """`count` examples for one domain, given its rows and its complete schema, and its cues if they have `buckets`."""
    shots = list(iter_dialogues(rows))
    made: list[Dialogue] = []
    drills: list[Dialogue] = []
    if mix.methods and (count or buckets):
        made = _augmented(rows, shots, schema, kindred, mix, count, rng) if shots and count else []
        maker = Drills(schema, kindred, shots, topics, habits, rng)
        wanted = max(min(_DRILLS, count), _CUE_DRILLS if buckets else 0)
        drills = [maker.dialogue(number) for number in range(wanted if maker.slots and mix.drills else 0)]
    drilled = round(count * drill_share(count_real(shots))) if drills else 0
    fitted = fit_cues(shots, drills[:_CUE_DRILLS], schema, buckets) if buckets else None
    examples: list[Example] = []
    parts = ((drills, drilled, None), ([*shots, *made], count - drilled, fitted))
    for dialogues, share, guide in parts if count else ():
        guided = [(d, guide.unseen_chances(d) if guide else ()) for d in dialogues]
        asked = [e for d, likely in guided for e in topic_examples(d, topics, options.topic_window, likely)]
        on_topic = draw(asked, round(share * _TOPIC_SHARE), _POSITIVE, rng)
        asked = [
            e for d, likely in guided for e in slot_examples(d, schema, topics, habits.offered, options.window, likely)
        ]
        examples += on_topic + draw(asked, share - len(on_topic), _POSITIVE, rng)
    return examples, fitted.cues if fitted else None


def _augmented(
    rows: Dataset,
    shots: Sequence[Dialogue],
    schema: Schema,
    kindred: Mapping[str, tuple[str, ...]],
    mix: Mix,
    count: int,
    rng: Random,
) -> list[Dialogue]:
    # Made-up words in a slot of common words would blur it with the slots that hold names.
    closed = Schema({name: Slot(type="categorical", values=kindred[name]) for name in schema if name in kindred})
    room = _AUGMENTED_TURNS * len(shots) // sum(len(shot.turns) for shot in shots)
    wanted = mix.copies * len(shots) if mix.copies else max(min(_AUGMENTED, count, room), len(shots))
    return list(iter_dialogues(augment(rows, mix.methods, wanted, rng.randrange(2**32), schema=schema | closed)))


def count_real(dialogues: Iterable[Dialogue]) -> int:
    """The dialogues that people held, counting those behind synthetic rows."""
    return len({source for dialogue in dialogues for source in dialogue.sources or (dialogue.id,)})


def drill_share(dialogues: int) -> float:
    """The more real dialogues there are, the less drills count."""
    return 0.6 * min(1, 5 / dialogues) ** 0.35 if dialogues else 1
