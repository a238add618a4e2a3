"""What a training run learns from: the user's rows, their augmentations, and drills."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from random import Random

from datasets import Dataset

from fewturn.augmentation.run import augment
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.generative.conventions import LabelConventions
from fewturn.tracker.generative.drills import Drills
from fewturn.tracker.generative.examples import QueryExample, draw, slot_examples, topic_examples
from fewturn.tracker.generative.layout import PromptOptions
from fewturn.tracker.generative.topics import Topics
from fewturn.tracker.job import Job, count_real

_AUGMENTED = 300
_AUGMENTED_TURNS = 15_000
_DRILLS = 800
_TOPIC_SHARE = 0.2
_POSITIVE = 0.3


def training_examples(
    job: Job,
    schema: Schema,
    similar: Mapping[str, tuple[str, ...]],
    topics: Topics,
    conventions: LabelConventions,
    options: PromptOptions,
    count: int,
    rng: Random,
) -> list[QueryExample]:
    """`count` examples for the domain of `topics`. `schema` is complete."""
    domain, schema = topics.domain, schema.restricted([topics.domain])
    shots = [dialogue.restricted([domain]) for dialogue in job.dialogues if dialogue.involves(domain)]
    made: list[Dialogue] = []
    drills: list[Dialogue] = []
    if job.methods:
        rows = job.rows(domain)
        made = _augmented(rows, shots, schema, similar, job, count, rng) if shots else []
        if job.drills:
            augmenter = Drills(rows, schema=schema, similar=similar, topics=topics, conventions=conventions)
            draws = repeat((Dialogue(domain, (domain,), []), rng), min(_DRILLS, count))
            drills = list(filter(None, augmenter.generate_all(draws)))
    drilled = round(count * drill_share(count_real(shots))) if drills else 0
    examples: list[QueryExample] = []
    for dialogues, share in ((drills, drilled), ([*shots, *made], count - drilled)):
        asked = [e for d in dialogues for e in topic_examples(d, topics, options.topic_window)]
        on_topic = draw(asked, round(share * _TOPIC_SHARE), _POSITIVE, rng)
        asked = [e for d in dialogues for e in slot_examples(d, schema, topics, conventions.offered, options.window)]
        examples += on_topic + draw(asked, share - len(on_topic), _POSITIVE, rng)
    return examples


def _augmented(
    rows: Dataset,
    shots: Sequence[Dialogue],
    schema: Schema,
    similar: Mapping[str, tuple[str, ...]],
    job: Job,
    count: int,
    rng: Random,
) -> list[Dialogue]:
    # Made-up words in a slot of common words would blur it with the slots that hold names.
    closed = Schema({name: Slot(type="categorical", values=similar[name]) for name in schema if name in similar})
    room = _AUGMENTED_TURNS * len(shots) // sum(len(shot.turns) for shot in shots)
    wanted = job.copies * len(shots) if job.copies else max(min(_AUGMENTED, count, room), len(shots))
    return list(iter_dialogues(augment(rows, job.methods, wanted, rng.randrange(2**32), schema=schema | closed)))


def drill_share(dialogues: int) -> float:
    """The more real dialogues there are, the less drills count."""
    return 0.6 * min(1, 5 / dialogues) ** 0.35 if dialogues else 1
