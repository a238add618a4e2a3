"""The card of a data set: counts, schema and origin, and no dialogue text."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from datasets import Dataset

import fewturn
from fewturn.building.content import BuildContent
from fewturn.dialogues.about import UNSTATED, Metadata, about
from fewturn.dialogues.rows import is_comprehension, iter_rows
from fewturn.formats.folder import Manifest
from fewturn.hub.cards import hub_license, render
from fewturn.loading.builtin import UNOFFICIAL

_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M")


def dataset_card(corpus: BuildContent, manifest: Manifest, facts: Metadata) -> str:
    """`facts` are those of all the splits together."""
    splits = [
        _summary(config, split, rows) for config, splits in corpus.configs.items() for split, rows in splits.items()
    ]
    default = next(iter(corpus.configs))
    size = sum(map(len, corpus.configs[default].values()))
    questions = any(split["questions"] for split in splits)
    synthetic = any(split["methods"] for split in splits)
    script = corpus.script
    metadata = {
        "pretty_name": script.title if script else manifest.name,
        "license": hub_license(facts.license),
        "task_categories": ["question-answering" if questions else "text-generation"],
        "size_categories": [_SIZES[min(max(len(str(size)) - 3, 0), len(_SIZES) - 1)]],
        "tags": ["fewturn", "task-oriented-dialogue", *["synthetic"] * synthetic],
        "configs": [
            {
                "config_name": config,
                "version": manifest.version,
                "data_files": [{"split": split, "path": file.path} for split, file in files.items()],
            }
            | ({"default": True} if config == default else {})
            for config, files in manifest.configs.items()
        ],
    }
    pins = [pin for config in corpus.configs for pin in script.pinned(config)] if script else []
    return render(
        "dataset",
        metadata,
        manifest=manifest,
        script=script,
        facts=facts,
        unstated=facts.license == UNSTATED,
        splits=splits,
        default=default,
        questions=questions,
        synthetic=synthetic,
        upstream=sorted({(pin.repository, pin.commit) for pin in pins}),
        unofficial=UNOFFICIAL in facts.name,
        library_version=fewturn.__version__,
    )


def _summary(config: str, split: str, dataset: Dataset) -> dict[str, Any]:
    questions = is_comprehension(dataset)
    dialogues, turns, methods = set(), 0, Counter[str]()
    for row in iter_rows(dataset):
        dialogues.add(row["dialogue_id" if questions else "id"])
        turns += len(row.get("turns", ()))
        methods.update(filter(None, [row["method"]]))
    recipe = about(dataset).recipe
    return {
        "config": config,
        "name": split,
        "dialogues": len(dialogues),
        "turns": turns,
        "questions": len(dataset) if questions else 0,
        "methods": methods,
        "recipe": {key: value for key, value in recipe.items() if key != "options"} | _options(recipe),
        "flags": _flags(recipe),
    }


def _options(recipe: Mapping[str, Any]) -> dict[str, Any]:
    options = recipe.get("options")
    return dict(options) if isinstance(options, Mapping) else {}


def _flags(recipe: Mapping[str, Any]) -> list[Any]:
    """The arguments of `fewturn augment` that follow the recipe, if it is one of that command's."""
    if not {"method", "n", "seed"} <= recipe.keys():
        return []
    words = ["--method", recipe["method"], "-n", recipe["n"], "--seed", recipe["seed"]]
    for name, value in _options(recipe).items():
        words += [f"--{name.replace('_', '-')}", value]
    return words
