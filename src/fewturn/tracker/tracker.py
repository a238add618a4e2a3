"""`Tracker`: one or more adapters on one T5."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from operator import or_
from pathlib import Path
from typing import Any

import pyarrow as pa
from datasets import Dataset

from fewturn.augmentation.columns import dialogue_table
from fewturn.augmentation.drawing import gather
from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.rows import DIALOGUE_FEATURES, iter_dialogues
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.formats.records import parse_turns
from fewturn.hub.push import push_folder
from fewturn.loading.names import Target, resolve
from fewturn.loading.remote import pull
from fewturn.modeling.backbone import Backbone
from fewturn.outputs import Inputs, surviving
from fewturn.processes import Group, launched_group, main_speaks, own_device
from fewturn.terminal import progress
from fewturn.tracker import shipped, storage
from fewturn.tracker.generative.adapter import Adapter, Changes
from fewturn.tracker.generative.queries import RECALL_WINDOW, Point, check_lengths
from fewturn.tracker.live import Conversation, applied

log = logging.getLogger(__name__)

_TURNS_AT_ONCE = 256


class Tracker:
    """Says which value the user has given for each slot. Get one from `train` or `from_pretrained`."""

    def __init__(self, adapters: Sequence[Adapter]) -> None:
        self.adapters = list(adapters)
        domains = [domain.casefold() for adapter in adapters for domain in adapter.schema.domains]
        if twice := sorted({domain for domain in domains if domains.count(domain) > 1}):
            raise FewturnError(f"Two adapters track the domain {twice[0]!r}. Load one of them.")
        self.schema = reduce(Schema.__or__, (adapter.schema for adapter in adapters))
        # The first call clears any padding that the tokenizer was saved with, which two threads must not do at once.
        self.backbone.tokens("")

    def __repr__(self) -> str:
        return f"Tracker({', '.join(self.domains)} on {self.backbone.name})"

    @property
    def domains(self) -> tuple[str, ...]:
        return self.schema.domains

    @property
    def backbone(self) -> Backbone:
        return self.adapters[0].model.backbone

    @classmethod
    def from_pretrained(
        cls,
        adapters: str | Path | Sequence[str | Path],
        *,
        revision: str | None = None,
        base: str | Path | None = None,
        device: str | None = None,
        dtype: str | None = None,
    ) -> "Tracker":
        """Load adapters onto one T5: built-in ones by name, folders, or Hub ids.

        Args:
            revision: A tag, branch or commit, for adapters on the Hub.
            base: Where the base model is now, if it has moved. Its weights must be the ones trained on.
            dtype: `float32` or `bfloat16`; by default the latter where the hardware has it.
        """
        return cls(load_adapters(adapters, revision=revision, base=base, device=device, dtype=dtype))

    def save_pretrained(self, folder: str | Path, *, inputs: Inputs = ()) -> None:
        """Write the adapter. It replaces an earlier adapter in `folder`, but no other folder and none of `inputs`."""
        storage.save(self._only_adapter(), folder, inputs)

    def push_to_hub(
        self, repo_id: str, *, private: bool = True, tag: str | None = None, token: str | None = None
    ) -> str:
        """Publish the adapter in one tagged commit, privately unless asked, and return its address."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, storage.KIND)
            storage.save(self._only_adapter(), folder, source=repo_id)
            return push_folder(folder, repo_id, private=private, tag=tag, token=token)

    def _only_adapter(self) -> Adapter:
        if len(self.adapters) > 1:
            raise FewturnError(f"{self} holds {len(self.adapters)} adapters. Load and save them one at a time.")
        return self.adapters[0]

    def track(self, conversation: Sequence[str] | Sequence[Mapping[str, Any]]) -> dict[str, str]:
        """The state after the user's last utterance.

        `conversation` is a list of utterances with the user first, of `{system, user}` turns, or of `{role, content}`
        messages.
        """
        if isinstance(conversation, str):
            conversation = [conversation]
        if isinstance(conversation, Mapping):
            raise FewturnError('The conversation is one object. Give a list, such as its "turns" or "messages".')
        if not conversation:
            return {}
        items = [
            {"role": ("user", "assistant")[place % 2], "content": item} if isinstance(item, str) else item
            for place, item in enumerate(conversation)
        ]
        dialogue = Dialogue("conversation", (), parse_turns(items, "The conversation"))
        check_lengths([dialogue])
        state = reduce(applied, self._changes(_points([dialogue])), Changes())
        return {slot: change.value for slot, change in state.items()}

    def start(self) -> Conversation:
        """Begin a conversation that is tracked one turn at a time."""
        options = [adapter.model.layout.options for adapter in self.adapters]
        shown = max(RECALL_WINDOW, *(max(o.window, o.topic_window) for o in options))
        return Conversation(self.schema, self._changes, shown // 2 + 1)

    def track_dataset(self, dataset: Dataset, *, distributed: bool = False) -> Dataset:
        """The same dialogues with every turn's state predicted. Their labels, if any, are not read.

        Args:
            distributed: Share the work among the processes of `accelerate launch`. Each makes the same call, and
                gets all the rows.
        """
        group = launched_group() if distributed else Group()
        turns = check_lengths(iter_dialogues(dataset))
        group.require_same((self.domains, turns), "adapters or dialogues")
        with main_speaks(group), progress("Tracking", turns, "turn") as advance:
            rows = gather(self._tables(_chunks(dataset), group, advance), DIALOGUE_FEATURES)
        return with_about(rows, replace(about(dataset), recipe={}))

    def _tables(
        self, chunks: Iterator[list[Dialogue]], group: Group, advance: Callable[[int], object]
    ) -> Iterator[pa.Table]:
        """A process takes whole chunks, so the batches and their rounding are those of a lone process."""
        while taken := list(islice(chunks, group.size)):
            group.require_same([dialogue.id for chunk in taken for dialogue in chunk], "dialogues")
            own = self._changes(_points(taken[group.rank])) if group.rank < len(taken) else []
            for chunk, changes in zip(taken, group.gather(own), strict=False):
                yield dialogue_table(_labelled(chunk, iter(changes)))
                advance(len(changes))

    def _changes(self, points: Sequence[Point]) -> list[Changes]:
        by_adapter = [adapter.changes(points) for adapter in self.adapters]
        return [reduce(or_, found) for found in zip(*by_adapter, strict=True)]


def load_adapters(
    adapters: str | Path | Sequence[str | Path],
    *,
    revision: str | None = None,
    base: str | Path | Backbone | None = None,
    device: str | None = None,
    dtype: str | None = None,
) -> list[Adapter]:
    """What `Tracker.from_pretrained` loads. These may share a domain, for use in several trackers on one T5."""
    sources = [adapters] if isinstance(adapters, str | Path) else list(adapters)
    if not sources:
        raise FewturnError("No adapter was given. Name a built-in one, a folder or a Hub id.")
    targets = [resolve(surviving(source), shipped.NAMES, storage.KIND) for source in sources]
    if revision is not None and all(target.kind != "hub" for target in targets):
        raise FewturnError(f"{targets[0].name} is not on the Hub, and has no revision {revision!r}. Leave it out.")
    stored = [storage.Stored.read(_folder(target, revision), target.name) for target in targets]
    backbone = load_base(base or stored[0].side.base_model, device, dtype)
    loaded = [adapter.on(backbone) for adapter in stored]
    domains = ", ".join(domain for adapter in loaded for domain in adapter.schema.domains)
    log.info("Loaded %s: %s on %s", ", ".join(target.name for target in targets), domains, backbone.name)
    return loaded


def load_base(base: str | Path | Backbone, device: str | None, dtype: str | None) -> Backbone:
    return base if isinstance(base, Backbone) else Backbone.load(base, own_device(device), dtype)


def _folder(target: Target, revision: str | None) -> Path:
    if target.kind == "hub":
        return pull(target.name, "model", revision)
    return shipped.folder(target.name) if target.kind == "builtin" else Path(target.name)


def _points(dialogues: Sequence[Dialogue]) -> list[Point]:
    return [(dialogue.turns, index) for dialogue in dialogues for index in range(len(dialogue.turns))]


def _labelled(dialogues: Sequence[Dialogue], changes: Iterator[Changes]) -> Iterator[Dialogue]:
    for dialogue in dialogues:
        state: Changes = {}
        turns = []
        for turn in dialogue.turns:
            state = applied(state, next(changes))
            turns.append(Turn(turn.system, turn.user, {slot: (change.value,) for slot, change in state.items()}))
        yield replace(dialogue, turns=turns)


def _chunks(dataset: Dataset) -> Iterator[list[Dialogue]]:
    chunk: list[Dialogue] = []
    for dialogue in iter_dialogues(dataset):
        chunk.append(dialogue)
        if sum(len(held.turns) for held in chunk) >= _TURNS_AT_ONCE:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
