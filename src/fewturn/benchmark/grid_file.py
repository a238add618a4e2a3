"""Finding a grid by its name, and reading a user's grid from a YAML file."""

import re
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from fewturn import plugins
from fewturn.benchmark.grid import GROUP, Grid, Settings
from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.settings import SourceDomains, Tested
from fewturn.benchmark.tables import overview
from fewturn.errors import FewturnError, unknown
from fewturn.formats.documents import read_yaml
from fewturn.loading.names import resolve

MAX_RUNS = 1000

_NAME = re.compile(r"\w[\w.+%-]{0,199}")
_Model = TypeVar("_Model", bound=BaseModel)
_Values = Annotated[list[Any], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class _File(Settings):
    format: int = Field(default=1, ge=1, le=1)
    about: str = ""
    defaults: dict[str, Any] = Field(default_factory=dict)
    vary: dict[str, Annotated[_Values, Field(min_length=1)]] = Field(default_factory=dict)
    runs: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    baseline: str | None = None


def open_grid(source: str) -> tuple[str, Grid]:
    """The name and content of a registered grid, or of a grid file."""
    names = plugins.names(GROUP)
    target = resolve(source, names, "grid", same=Path.is_dir)
    if target.kind == "builtin":
        return target.name, plugins.load(GROUP, target.name, "grid")
    if target.kind == "hub":
        raise unknown("file or built-in grid", source, names)
    path = Path(target.name)
    return path.stem, read_grid(path)


def read_grid(path: Path) -> Grid:
    file = _validated(_File, read_yaml(path), str(path))
    entries = file.runs or {"" if file.vary else "run": None}
    if (count := len(entries) * prod(map(len, file.vary.values()))) > MAX_RUNS:
        raise FewturnError(f"{path} makes {count:,} runs, and the limit is {MAX_RUNS:,}. Split it.")
    runs: dict[str, TrackerRun] = {}
    for values, (label, own) in product(product(*file.vary.values()), entries.items()):
        tail = [re.sub(r"[^\w.+%-]+", "_", str(value)) for value in values]
        name = "-".join(filter(None, [label, *tail]))
        if not _NAME.fullmatch(name) or name.casefold() in map(str.casefold, runs):
            raise FewturnError(f"{path}: each run needs its own name, of letters, digits and hyphens. Mend {name!r}.")
        settings = file.defaults
        for key, value in zip(file.vary, values, strict=True):
            for part in reversed(key.split(".")):
                value = {part: value}
            settings = _merged(settings, value)
        if others := (own or {}).get("adapters"):
            settings = {key: value for key, value in settings.items() if key not in ("shots", "source", "train")}
        settings = _merged(settings, own or {})
        if others:
            names = ["-".join([str(other), *tail]) for other in (others if isinstance(others, list) else [others])]
            if missing := [other for other in names if other not in runs]:
                raise FewturnError(f"{path}, run {name}: {missing[0]!r} is no run above it. Name runs under adapters.")
            settings["adapters"] = {other: runs[other] for other in names}
        runs[name] = _validated(TrackerRun, settings, f"{path}, run {name}")
    if file.baseline is not None and file.baseline not in runs:
        raise FewturnError(f"{path}, baseline: {unknown('run', file.baseline, runs)}")
    labels = {name: f"`{name}`" for name in runs}
    return Grid(
        file.about, runs, lambda records: {path.stem: overview(records, labels, file.baseline)}, f"{path.stem}.md"
    )


def _merged(under: Any, over: Any) -> Any:
    if not isinstance(under, dict) or not isinstance(over, dict):
        return over
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}


def _validated(model: type[_Model], content: Any, place: str) -> _Model:
    if not isinstance(content, dict):
        raise FewturnError(f"{place} must hold settings, as in `runs: {{five: {{data: multiwoz, shots: 5}}}}`.")
    try:
        return model.model_validate({key: value for key, value in content.items() if value is not None})
    except ValidationError as error:
        problem = max(error.errors(), key=lambda found: found["type"] == "extra_forbidden")
        where = [str(part) for part in problem["loc"]]
        if problem["type"] == "extra_forbidden":
            known = (model if len(where) == 1 else SourceDomains if where[0] == "source" else Tested).model_fields
            raise FewturnError(f"{place}: {unknown('setting', where[-1], known)}") from None
        raise FewturnError(f"{place}: {'.'.join(where) or 'the run'} is wrong: {problem['msg']}.") from None
