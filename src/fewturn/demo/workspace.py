"""All the dialogues of the page: which comes next, what has been done to each, and saving it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from threading import Lock
from uuid import uuid4

from fewturn.demo.adapters import Adapters
from fewturn.demo.drafts import Draft
from fewturn.demo.saving import TrainingFile, UnfinishedFile
from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.schema import Slot
from fewturn.errors import FewturnError, unknown
from fewturn.terminal import progress
from fewturn.tracker.tracker import Tracker

HELD_OUT = 4
"""One in this many checked dialogues is kept for scoring."""
POOL = 200
"""How many logs are drafted and ranked at a time."""
_UNDOS = 100
_TYPED = re.compile(r"demo-[0-9a-f]{12}")


def is_typed(name: str) -> bool:
    """Whether the dialogue was typed into the page. A log's words cannot be changed."""
    return bool(_TYPED.fullmatch(name))


class Workspace:
    """Shared by every tab. Hold `lock` for any call but `draft_logs`."""

    def __init__(self, adapters: Adapters, file: TrainingFile, logs: Iterable[Dialogue] = ()) -> None:
        self.adapters, self.file, self.lock = adapters, file, Lock()
        self._unfinished = UnfinishedFile(file.path)
        self._history: dict[str, deque[Draft]] = defaultdict(lambda: deque(maxlen=_UNDOS))
        self._drafted: dict[str, tuple[Tracker, Draft]] = {}
        self._held_out: tuple[list[Dialogue], dict[str, bool]] = [], {}
        self._logs: dict[str, Dialogue] = {}
        """Those not yet accepted, without repeats, in an order that is random and the same at each start."""
        known = [*self.checked(), *(draft.dialogue for draft in self.unfinished().values())]
        wordings, taken = {dialogue.digest() for dialogue in known}, {row.id for row in file.read()}
        taken |= self._unfinished.read().keys()
        for digest, log in sorted(((log.digest(), log) for log in logs), key=lambda pair: pair[0]):
            if digest not in wordings:
                check_lengths([log])
                names = (f"{log.id}-{number}" if number > 1 else log.id for number in count(1))
                name = next(name for name in names if name not in taken)
                ours = log.restricted(adapters.schema.domains)  # labels of other domains say nothing of these
                self._logs[name] = replace(ours, id=name, draft=log.draft or not ours.domains)
                wordings.add(digest)
                taken.add(name)

    def checked(self) -> list[Dialogue]:
        """The real, checked rows of the training file that bear on any of the adapters."""
        domains = self.adapters.schema.domains
        rows = (row for row in self.file.read() if row.labelled and not row.draft and not row.method)
        return [row for row in rows if any(map(row.involves, domains))]

    def held_out(self) -> dict[str, bool]:
        """By the id of each checked row. It goes by a wording's first place in the file, so that no row moves."""
        if (rows := self.checked()) != self._held_out[0]:
            places: dict[str, int] = {}
            found = {row.id: places.setdefault(row.digest(), len(places) + 1) % HELD_OUT == 0 for row in rows}
            self._held_out = rows, found
        return self._held_out[1]

    def unfinished(self) -> dict[str, Draft]:
        """The latest first, without those of other domains."""
        ours, drafts = set(self.adapters.schema.domains), self._unfinished.read()
        return {name: drafts[name] for name in reversed(drafts) if ours.intersection(drafts[name].domains)}

    def waiting(self) -> list[str]:
        """The logs that nobody has touched."""
        touched = self._unfinished.read()
        return [name for name in self._logs if name not in touched]

    def queue(self) -> list[Draft]:
        """The drafted logs, the least certain first. One that will be held out is a random one, for a fair score."""
        drafts = [self._drafted[name][1] for name in self.waiting()[:POOL] if name in self._drafted]
        fair = 1 if (len(self.held_out()) + 1) % HELD_OUT == 0 else 0
        return drafts[:fair] + sorted(drafts[fair:], key=lambda draft: draft.certainty)

    def draft_logs(self) -> None:
        with self.lock:
            tracker, logs = self.adapters.tracker, [self._logs[name] for name in self.waiting()[:POOL]]
        with progress("Drafting", len(logs), "dialogue") as advance:
            for log in logs:
                self._draft(log, tracker)
                advance(1)

    def get(self, name: str) -> Draft:
        if draft := self.unfinished().get(name):
            return draft
        if name in self._logs:
            return self._draft(self._logs[name], self.adapters.tracker)
        if row := next((row for row in self.checked() if row.id == name), None):
            if (draft := Draft.of(row)).dialogue.turns != row.turns:
                raise FewturnError(f"{name} has tags or several spellings. Edit it in {self.file.path}.")
            return draft.but(saved=True)
        if is_typed(name):
            return Draft(id=name)
        raise FewturnError(f"There is no dialogue {name!r}. Choose one from the list.")

    def first(self) -> Draft:
        """What a new tab opens: the latest unfinished work."""
        return next((draft for draft in self.unfinished().values() if not draft.skipped), None) or self.following()

    def following(self) -> Draft:
        """The next log to check, or a new conversation if there is none."""
        for name in self.waiting()[:POOL]:
            if name not in self._drafted:
                self._draft(self._logs[name], self.adapters.tracker)
        left = (draft for draft in self.unfinished().values() if not draft.skipped and not is_typed(draft.id))
        return self.get(queue[0].id) if (queue := self.queue()) else next(left, None) or self.new()

    def new(self) -> Draft:
        return Draft(id=f"demo-{uuid4().hex[:12]}")

    def choose(self, draft: Draft, names: Sequence[str]) -> Draft:
        """Switch adapters, and track `draft` again with them."""
        self.adapters.choose(names)
        if draft.given or draft.id not in self.unfinished():
            return self.get(draft.id)
        return self.change(draft, draft.tracked(self.adapters.tracker))

    def write_turn(self, draft: Draft, index: int | None, system: str, user: str) -> Draft:
        """Reword a turn or, with no `index`, add one."""
        index = len(draft.turns) if index is None else index
        return self._reworded(draft, draft.with_turn(index, system, user), index)

    def delete_turn(self, draft: Draft, index: int) -> Draft:
        return self._reworded(draft, draft.without_turn(index), index)

    def correct(self, draft: Draft, index: int, slot: str, text: str) -> Draft:
        schema = self.adapters.schema
        if slot not in schema and text.strip():
            raise unknown("slot", slot, schema)
        return self.change(draft, draft.with_label(index, slot, schema.get(slot, Slot()), text))

    def change(self, draft: Draft, changed: Draft) -> Draft:
        """Keep `changed` on disk, and `draft` for `undo`."""
        self._keep(changed)
        self._history[draft.id].append(draft)
        return changed

    def can_undo(self, draft: Draft) -> bool:
        return bool(self._history.get(draft.id))

    def undo(self, draft: Draft) -> Draft:
        if not self.can_undo(draft):
            raise FewturnError("There is nothing to undo in this dialogue.")
        self._keep(self._history[draft.id][-1])
        return self._history[draft.id].pop()

    def skip(self, draft: Draft) -> None:
        """Set it aside. A row that was opened again stays as it was saved."""
        self._unfinished.put(draft.id, draft.but(skipped=True) if draft.turns and not draft.saved else None)

    def accept(self, draft: Draft, version: str) -> str:
        """Save it as checked, if `version` is of the labels that the user saw. Returns the row's id."""
        if not draft.turns:
            raise FewturnError("There is no conversation to save yet. Send a turn first.")
        if version != draft.version:
            raise FewturnError("The labels changed before they could be saved. Read them again, and then accept.")
        name = self.file.save(draft.dialogue, replacing=draft.saved)
        self._unfinished.put(draft.id, None)
        for store in (self._logs, self._drafted, self._history):
            store.pop(draft.id, None)
        return name

    def _keep(self, draft: Draft) -> None:
        self._unfinished.put(draft.id, draft if draft.turns else None)

    def _reworded(self, draft: Draft, changed: Draft, index: int) -> Draft:
        if not is_typed(draft.id):
            raise FewturnError("The words of a log cannot be changed. Start a new conversation to type one.")
        if changed.turns and (not draft.given or index == len(draft.turns)):
            changed = changed.tracked(self.adapters.tracker, index)
        return self.change(draft, changed.but(skipped=False))

    def _draft(self, log: Dialogue, tracker: Tracker) -> Draft:
        if (known := self._drafted.get(log.id)) is None or known[0] is not tracker:
            draft = Draft.of(log)
            draft = draft.but(domains=draft.domains or tracker.domains) if draft.given else draft.tracked(tracker)
            known = self._drafted[log.id] = tracker, draft
        return known[1]
