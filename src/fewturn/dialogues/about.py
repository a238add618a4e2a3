"""Facts that travel with rows: the declared schema, origin and licence.

In a `Dataset` they are one line of `info.description`, which `select`, `filter`, `map` and `concatenate_datasets`
keep. Each file format stores `Metadata.to_dict()` in its own way.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeVar

from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError, require_format

if TYPE_CHECKING:
    from datasets import Dataset, IterableDataset

FORMAT = 1
UNSTATED = "unstated"
"""The `license` of public data whose authors stated none. A user's own data has no `license` at all."""

_MARK = "fewturn: "
_Rows = TypeVar("_Rows", "Dataset", "IterableDataset")


@dataclass(frozen=True)
class Metadata:
    schema: Schema = field(default_factory=Schema)
    """Only what was declared, never what was inferred."""
    name: str = ""
    """What was loaded, for messages and score signatures, such as `multiwoz/2.1/test`."""
    license: str = ""
    credit: str = ""
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """How `augment` made the rows."""

    def to_dict(self) -> dict[str, Any]:
        content = {**vars(self), "schema": self.schema.to_dict(), "recipe": dict(self.recipe)}
        return {"format": FORMAT} | {key: value for key, value in content.items() if value}

    @classmethod
    def from_dict(cls, content: Any, place: str) -> "Metadata":
        if not isinstance(content, Mapping) or not isinstance(content.get("recipe", {}), Mapping):
            raise FewturnError(f'{place}: the "fewturn" entry is damaged. Remove it, or write the file again.')
        require_format(place, content.get("format", FORMAT), FORMAT)
        texts = {f.name: str(content.get(f.name, "")) for f in fields(cls) if f.type is str}
        return cls(Schema.from_dict(content.get("schema", {}), place), recipe=content.get("recipe", {}), **texts)

    def __or__(self, other: "Metadata") -> "Metadata":
        """The facts of two sets of rows joined into one."""

        def both(ours: str, theirs: str, joint: str) -> str:
            return joint.join(dict.fromkeys(filter(None, [*ours.split(joint), *theirs.split(joint)])))

        licenses = (self.license, other.license)
        return Metadata(
            self.schema | other.schema,
            both(self.name, other.name, "+"),
            UNSTATED if UNSTATED in licenses else both(*licenses, " AND "),
            both(self.credit, other.credit, "\n"),
            self.recipe if self.recipe == other.recipe else {},
        )


def about(dataset: "Dataset | IterableDataset") -> Metadata:
    lines = [line for line in (dataset.info.description or "").split("\n") if line.startswith(_MARK)]
    found = [Metadata.from_dict(json.loads(line.removeprefix(_MARK)), "The data set") for line in lines]
    return reduce(Metadata.__or__, found) if found else Metadata()


def with_about(dataset: _Rows, facts: Metadata) -> _Rows:
    """The same rows with `facts` in place of what they carried. `dataset` is left as it was."""
    copy = dataset.with_format(None)
    copy.info.description = _MARK + json.dumps(facts.to_dict())
    return copy
