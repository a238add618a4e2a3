"""Which vectors surround the dialogue in each slot's query.

A prompt is a list of token numbers. A number below the size of the base's vocabulary is a frozen word; the numbers
from there on are the rows of the adapter's prompt embeddings.
"""

from collections import Counter
from collections.abc import Hashable, Mapping
from random import Random
from typing import Any

import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.schema import Schema, Slot
from fewturn.errors import FewturnError, unknown
from fewturn.modeling.backbone import Backbone
from fewturn.tracker.generative import lora
from fewturn.tracker.generative.queries import topic_of
from fewturn.tracker.generative.topics import Topics

NO_CHANGE = "unanswerable"
SEGMENTS = ("system", "user", "earlier system", "earlier user", "domain", "slot", "type", "prefix", "question")
_MOST_CHOICES = 8


class PromptOptions(BaseModel):
    """The parts of a query, each of which can be switched."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    task_tokens: int = Field(3, ge=0)
    """Trained vectors for each domain, slot name and slot type, shared by the slots that have it. 0 for none."""
    word_mapping: bool = True
    """One trained vector for each distinct token of the prefixes and questions, started from its embedding."""
    segments: bool = True
    """A trained vector added at every position, for the part of the query that it is in."""
    prefix: bool = False
    """Words before the dialogue that name the domain, the slot with its description, and the type."""
    reiteration: bool = False
    """The answer restates the domain, slot and type before the value."""
    window: int = Field(2, ge=1)
    """How many utterances a query shows, counting back from the user's latest."""
    topic_window: int = Field(5, ge=0)
    """How many utterances the query shows that asks whether a turn is about the domain at all. 0 skips that query."""
    threshold: float = Field(0.6, gt=0, le=1)
    """A slot is left as it is when "no change" has at least this probability."""
    topic_threshold: float = Field(0.7, gt=0, le=1)
    """A turn is skipped when "another topic" has at least this probability."""
    cues: bool = False
    """Whether an adapter from format 1 has word cues. None are trained."""
    lora: int = Field(0, ge=0)
    """The rank of trained changes to the encoder's query and value weights, beside the prompts. 0 for none."""
    max_numbers: int = Field(271_360, ge=1)
    """The most numbers that the adapter may store."""

    @classmethod
    def of(cls, given: "PromptOptions | Mapping[str, Any] | None") -> "PromptOptions":
        try:
            return cls.model_validate(given or {})
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "extra_forbidden":
                raise unknown("prompt option", str(problem["loc"][0]), cls.model_fields) from None
            raise FewturnError(f"The prompt option {problem['loc'][0]} is wrong: {problem['msg']}.") from None


class SlotPrompt(BaseModel):
    before: list[tuple[int, int]]
    """(token, segment) pairs in front of the dialogue."""
    after: list[tuple[int, int]] = Field(min_length=1)
    start: list[int] = Field(min_length=1)
    """The tokens that the decoder is given before it answers."""
    no_change: list[int]
    """The first tokens of the answers that leave the state as it is."""


class Layout(BaseModel):
    options: PromptOptions
    slots: dict[str, SlotPrompt]
    rows: list[str]
    """What each row of the prompt embeddings stands for, such as "segment user", "slot area 0" or "word 363"."""


def plan(
    schema: Schema, topics: Mapping[str, Topics], options: PromptOptions, backbone: Backbone, rng: Random
) -> tuple[Layout, torch.Tensor]:
    """The layout and the untrained embeddings, whose rows start from words, or from zero for segments.

    Where the rows would exceed `max_numbers`, task prompts get shorter and the rarest words stay frozen.
    """
    size, width = backbone.vocabulary.shape
    low_rank = lora.count_rows(backbone.model, options.lora)
    room = options.max_numbers // width - low_rank
    starts: list[int | None] = [None] * (len(SEGMENTS) * options.segments)
    if len(starts) > room:
        remedy = f"Give at least {(len(starts) + low_rank) * width}{', or a lower rank for lora' * bool(low_rank)}."
        raise FewturnError(f"max_numbers={options.max_numbers} is too few. {remedy}")
    rows: dict[Hashable, int] = {}

    def reserve(key: Hashable, word: int) -> None:
        if key not in rows and len(starts) < room:
            rows[key] = size + len(starts)
            starts.append(word)

    questions = {name: backbone.tokens(_question(slot)) for name, slot in schema.items()}
    refusals = {name: [NO_CHANGE] for name in schema}
    for domain, topic in topics.items() if options.topic_window else ():
        schema |= Schema({topic_of(domain): Slot(type="open", description="topic")})
        named = ", ".join([topic.word, *topic.others])
        questions[topic_of(domain)] = backbone.tokens(f"What is the user asking about now? ({named})")
        refusals[topic_of(domain)] = [
            w for w in topic.others if backbone.tokens(w)[:1] not in ([], backbone.tokens(topic.word)[:1])
        ]
    tasks = {name: _tasks(name, slot) for name, slot in schema.items()}
    groups = sorted({task for found in tasks.values() for task in found}, key=lambda task: (task[0] == "slot", task))
    length = min(options.task_tokens, max(1, room // 2 // len(groups)))
    for part, label in groups:
        spelled = backbone.tokens(words_of(label))
        for place in range(length):
            reserve((part, label, place), spelled[place] if place < len(spelled) else rng.randrange(min(size, 5000)))
    prefixes = {name: backbone.tokens(_prefix(name, slot) * options.prefix) for name, slot in schema.items()}
    first = backbone.model.config.decoder_start_token_id
    if options.word_mapping:
        reserve("start", first)
        for word, _ in Counter(
            word for words in (*prefixes.values(), *questions.values()) for word in words
        ).most_common():
            reserve(word, word)
    if not starts:
        raise FewturnError("These options leave nothing to train. Switch on task prompts, word mapping or segments.")

    def mapped(words: list[int], part: str) -> list[tuple[int, int]]:
        return [(rows.get(word, word), SEGMENTS.index(part)) for word in words]

    slots = {}
    for name, slot in schema.items():
        keys = [(part, label, place) for part, label in tasks[name] for place in range(length)]
        slots[name] = SlotPrompt(
            before=[(rows[key], SEGMENTS.index(key[0])) for key in keys if key in rows]
            + mapped(prefixes[name], "prefix"),
            after=mapped([*questions[name], backbone.tokenizer.eos_token_id], "question"),
            start=[rows.get("start", first), *backbone.tokens(_reiteration(name, slot) * options.reiteration)],
            no_change=[backbone.tokens(word)[0] for word in refusals[name]],
        )
    _require_distinct(slots)
    words = backbone.vocabulary
    prompt_embeddings = torch.stack([torch.zeros_like(words[0]) if word is None else words[word] for word in starts])
    names = [f"segment {part}" for part in SEGMENTS * options.segments]
    names += [" ".join(map(str, key)) if isinstance(key, tuple) else f"word {key}" for key in rows]
    if low_rank:
        prompt_embeddings = torch.cat(
            [
                prompt_embeddings.float(),
                lora.untrained_rows(backbone.model, options.lora, rng).to(prompt_embeddings.device),
            ]
        )
        names += [f"lora {options.lora} {row}" for row in range(low_rank)]
    return Layout(options=options, slots=slots, rows=names), prompt_embeddings


def _require_distinct(slots: Mapping[str, SlotPrompt]) -> None:
    askers: dict[str, str] = {}
    for name, prompt in slots.items():
        if (other := askers.setdefault(prompt.model_dump_json(), name)) != name:
            raise FewturnError(
                f"The model would be asked the same for {other} and {name}. "
                "Give each its own description or question in the schema."
            )


def _tasks(name: str, slot: Slot) -> list[tuple[str, str]]:
    return [("domain", domain_of(name)), ("slot", name_of(name)), ("type", str(slot.type))]


def _choices(slot: Slot) -> str:
    return ", ".join(slot.values) if slot.type == "categorical" and len(slot.values) <= _MOST_CHOICES else ""


def _prefix(name: str, slot: Slot) -> str:
    choices = f" ({_choices(slot)})" if _choices(slot) else ""
    domain, title = words_of(domain_of(name)), words_of(name_of(name))
    return f"domain is {domain}, slot is {title} ({slot.description}), type is {slot.type}{choices}."


def _question(slot: Slot) -> str:
    choices = f"{_choices(slot)} " if _choices(slot) else ""
    return f"{slot.questions[0]} ({choices}or {NO_CHANGE})"


def _reiteration(name: str, slot: Slot) -> str:
    return f"domain is {words_of(domain_of(name))}, slot is {words_of(name_of(name))}, type is {slot.type}. answer is"
