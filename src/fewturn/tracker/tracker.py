"""`Tracker`: one or more adapters, each on its frozen base."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.model import Dialogue, Turn, find_domain
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.formats.records import parse_turns
from fewturn.outputs import Inputs
from fewturn.processes import Group, launched_group, main_speaks
from fewturn.terminal import progress
from fewturn.tracker import loading, storage
from fewturn.tracker.adapter import Adapter, Base
from fewturn.tracker.conversation import Conversation
from fewturn.tracker.loading import Sources, load_adapters
from fewturn.tracker.onepass.adapter import untrained
from fewturn.tracker.state import TrackedState
from fewturn.tracker.updates import Update, drafted

if TYPE_CHECKING:
    from datasets import Dataset

_TURNS_AT_ONCE = 256

Messages = Sequence[str] | Sequence[Mapping[str, Any]]


class Tracker:
    """Says which value the user has given for each slot. Get one from `from_schema`, `train` or `from_pretrained`."""

    def __init__(self, adapters: Sequence[Adapter]) -> None:
        self.adapters = list(adapters)
        domains = [domain.casefold() for adapter in adapters for domain in adapter.schema.domains]
        if twice := sorted({domain for domain in domains if domains.count(domain) > 1}):
            raise FewturnError(f"Two adapters track the domain {twice[0]!r}. Load one of them.")
        self.schema = reduce(Schema.__or__, (adapter.schema for adapter in adapters))
        by_base: dict[int, list[Adapter]] = {}
        for adapter in adapters:
            by_base.setdefault(id(adapter.base), []).append(adapter)
        self._engines = [sharing[0].engine(sharing) for sharing in by_base.values()]

    def __repr__(self) -> str:
        bases = dict.fromkeys(adapter.base.name for adapter in self.adapters)
        return f"Tracker({', '.join(self.domains)} on {' and '.join(bases)})"

    @property
    def domains(self) -> tuple[str, ...]:
        return self.schema.domains

    @property
    def base(self) -> Base:
        """Of the first adapter."""
        return self.adapters[0].base

    @classmethod
    def from_schema(
        cls,
        schema: Any,
        domain: str | None = None,
        *,
        base: str | Path | Base | None = None,
        device: str | None = None,
        dtype: str | None = None,
    ) -> "Tracker":
        """A tracker with no dialogues and no training.

        Args:
            schema: A file, a dict or a Pydantic class, in any layout that `read_schema` takes.
            domain: The one to track, or the name for a schema that has none of its own.
        """
        from fewturn.formats.schema_file import read_schema

        declared = read_schema(schema, domain)
        if not declared:
            raise FewturnError("The schema has no slots. Describe one, as in `clinic: {day: {type: day}}`.")
        if domain is not None:
            declared = declared.restricted([find_domain(domain, declared.domains)])
        return cls([untrained(declared, loading.load_base(base or loading.DEFAULT_BASE, device, dtype))])

    @classmethod
    def from_pretrained(
        cls,
        adapters: Sources,
        *,
        revision: str | None = None,
        base: str | Path | Base | None = None,
        device: str | None = None,
        dtype: str | None = None,
    ) -> "Tracker":
        """Load adapters, with each of their bases once: built-in ones by name, folders, exports or Hub ids.

        Args:
            revision: A tag, branch or commit, for adapters on the Hub.
            base: Where a base is now, if it has moved. Its weights must be the ones trained on.
            dtype: `float32`, `bfloat16` or, for a dialogue-trained base on a CPU, `int8`.
        """
        return cls(load_adapters(adapters, revision=revision, base=base, device=device, dtype=dtype))

    def save_pretrained(self, folder: str | Path, *, inputs: Inputs = ()) -> None:
        """Write the adapter. It replaces an earlier adapter in `folder`, but no other folder and none of `inputs`."""
        storage.save(self._only_adapter(), folder, inputs)

    def export(self, folder: str | Path, *, dtype: str = "int8", inputs: Inputs = ()) -> None:
        """Write all the adapters with their base, for `from_pretrained` to open without torch. Or use `float32`."""
        from fewturn.tracker.exporting import export

        export(self.adapters, folder, dtype, inputs)

    def push_to_hub(
        self, repo_id: str, *, private: bool = True, tag: str | None = None, token: str | None = None
    ) -> str:
        """Publish the adapter in one tagged commit, privately unless asked, and return its address."""
        from fewturn.hub.push import push_folder

        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, storage.KIND)
            storage.save(self._only_adapter(), folder, source=repo_id)
            return push_folder(folder, repo_id, private=private, tag=tag, token=token)

    def _only_adapter(self) -> Adapter:
        if len(self.adapters) > 1:
            raise FewturnError(f"{self} holds {len(self.adapters)} adapters. Load and save them one at a time.")
        return self.adapters[0]

    def start(self, now: datetime | None = None) -> Conversation:
        """Begin a conversation that is tracked one turn at a time. Relative dates count from `now`."""
        return Conversation(self.schema, self._engines, now)

    def resume(self, saved: str | bytes | Mapping[str, Any]) -> Conversation:
        """Go on with a conversation from its `to_json`."""
        return Conversation.from_json(saved, self.schema, self._engines)

    def track(self, conversation: Messages, *, now: datetime | None = None) -> TrackedState:
        """The state after the user's last utterance.

        `conversation` is a list of utterances with the user first, of `{system, user}` turns, or of `{role, content}`
        messages.
        """
        return self.conversations([turns_of(conversation)], now)[0].state

    def conversations(self, dialogues: Sequence[Sequence[Turn]], now: datetime | None = None) -> list[Conversation]:
        """Track whole dialogues at once, into conversations that can be inspected, corrected and continued."""
        check_lengths(Dialogue("conversation", (), list(turns)) for turns in dialogues)
        return [
            Conversation(self.schema, self._engines, now, list(zip(turns, updates, strict=True)))
            for turns, updates in zip(dialogues, self._updates(dialogues, now), strict=True)
        ]

    def track_dataset(self, dataset: "Dataset", *, distributed: bool = False, now: datetime | None = None) -> "Dataset":
        """The same dialogues with every turn's state predicted, marked as drafts. Their labels, if any, are not read.

        Args:
            distributed: Share the work among the processes of `accelerate launch`. Each makes the same call, and
                gets all the rows.
        """
        from fewturn.augmentation.streams import gather
        from fewturn.dialogues.about import about, with_about
        from fewturn.dialogues.rows import DIALOGUE_FEATURES, iter_dialogues, iter_tables, to_row

        turns = check_lengths(iter_dialogues(dataset))
        tracked = self.track_dialogues(iter_dialogues(dataset), distributed=distributed, now=now, turns=turns)
        rows = gather(iter_tables(map(to_row, tracked), DIALOGUE_FEATURES), DIALOGUE_FEATURES)
        return with_about(rows, replace(about(dataset), recipe={}))

    def track_dialogues(
        self,
        dialogues: Iterable[Dialogue],
        *,
        distributed: bool = False,
        now: datetime | None = None,
        turns: int | None = None,
    ) -> Iterator[Dialogue]:
        """`track_dataset` for a stream, in flat memory. `turns` is their number, for the progress bar."""
        group, chunks = launched_group() if distributed else Group(), _chunks(dialogues)
        group.require_same((self.domains, turns), "adapters or dialogues")
        with main_speaks(group), progress("Tracking", turns, "turn") as advance:
            # A process takes whole chunks, so the batches and their rounding are those of a lone process.
            while taken := list(islice(chunks, group.size)):
                group.require_same([dialogue.id for chunk in taken for dialogue in chunk], "dialogues")
                own = self._updates([d.turns for d in taken[group.rank]], now) if group.rank < len(taken) else []
                for chunk, updates in zip(taken, group.gather(own), strict=False):
                    yield from map(drafted, chunk, updates)
                    advance(sum(map(len, updates)))

    def _updates(self, dialogues: Sequence[Sequence[Turn]], now: datetime | None) -> list[list[list[Update]]]:
        by_engine = [engine.track(dialogues, now) for engine in self._engines]
        return [
            [list(chain(*turn)) for turn in zip(*dialogue, strict=True)] for dialogue in zip(*by_engine, strict=True)
        ]


def turns_of(conversation: Messages) -> list[Turn]:
    """The turns of what `Tracker.track` takes."""
    if isinstance(conversation, str):
        conversation = [conversation]
    if isinstance(conversation, Mapping):
        raise FewturnError('The conversation is one object. Give a list, such as its "turns" or "messages".')
    items = [
        {"role": ("user", "assistant")[place % 2], "content": item} if isinstance(item, str) else item
        for place, item in enumerate(conversation)
    ]
    return parse_turns(items, "The conversation") if items else []


def _chunks(dialogues: Iterable[Dialogue]) -> Iterator[list[Dialogue]]:
    chunk: list[Dialogue] = []
    turns = 0
    for dialogue in dialogues:
        chunk.append(dialogue)
        if (turns := turns + check_lengths([dialogue])) >= _TURNS_AT_ONCE:
            yield chunk
            chunk, turns = [], 0
    if chunk:
        yield chunk
