"""What a set of labels shows about a slot that has no declared type."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from fewturn.dialogues.mentions import find
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.dialogues.schema import Schema, Slot

_MOST_LABELS = 8


def with_implied_labels(schema: Schema, typed: Collection[str], dialogues: Sequence[Dialogue]) -> Schema:
    """A label that recurs without being said, as Music is for "a concert", shows that its slot has choices.

    They are the slot's recurring labels, and it still takes other words of the dialogue. A slot whose labels are all
    quoted puts nothing into the schema.
    """
    free = {name for name, slot in schema.items() if slot.type == "open" and not slot.many and name not in typed}
    users: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    spelled: dict[tuple[str, str], str] = {}
    implied: dict[str, set[str]] = defaultdict(set)
    for dialogue in (dialogue for dialogue in dialogues if not dialogue.method):
        for index, changed in enumerate(dialogue.changes()):
            for name, values in changed.items():
                if name in free and values and not is_implicit(values[0]):
                    users[name][key := normalize(values[0])].add(dialogue.id)
                    spelled.setdefault((name, key), values[0])
                    texts = (text for turn in dialogue.turns[index::-1] for text in (turn.user, turn.system))
                    if not any(find(value, text) for text in texts for value in values):
                        implied[name].add(key)
    closed = {}
    for name, unsaid in implied.items():
        recurring = [key for key, ids in users[name].items() if len(ids) > 1]
        if len(users[name]) <= _MOST_LABELS and not unsaid.isdisjoint(recurring):
            closed[name] = Slot(type="categorical", values=tuple(spelled[name, key] for key in recurring))
    return schema | Schema(closed)
