"""What a set of labels shows about a slot that has no declared type."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from fewturn.dialogues.mentions import find
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.dialogues.schema import Schema, Slot

_MOST_LABELS = 8


def with_implied_labels(schema: Schema, typed: Collection[str], dialogues: Sequence[Dialogue]) -> Schema:
    """Labels that recur without being said, as Music is for "a concert", cannot be copied. They become choices.

    Such a slot still takes other words of the dialogue. Nothing that was only quoted enters the schema.
    """
    users: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    implied: dict[str, dict[str, str]] = defaultdict(dict)
    for dialogue in (dialogue for dialogue in dialogues if not dialogue.method):
        for index, changed in enumerate(dialogue.changes()):
            for name, values in changed.items():
                slot = schema.get(name)
                if (
                    not slot
                    or slot.type != "open"
                    or slot.many
                    or name in typed
                    or not values
                    or is_implicit(values[0])
                ):
                    continue
                users[name][key := normalize(values[0])].add(dialogue.id)
                texts = (text for turn in dialogue.turns[index::-1] for text in (turn.user, turn.system))
                if not any(find(value, text) for text in texts for value in values):
                    implied[name].setdefault(key, values[0])
    choices = {
        name: tuple(label for key, label in labels.items() if len(users[name][key]) > 1)
        for name, labels in implied.items()
        if len(users[name]) <= _MOST_LABELS
    }
    return schema | Schema({name: Slot(type="categorical", values=some) for name, some in choices.items() if some})
