"""Versioned data set folders that stock `datasets` opens: parquet, the schema and a card."""

import hashlib
import json
import logging
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from datasets import Dataset

from fewturn.building.card import dataset_card
from fewturn.building.content import BuildContent, Data, gather
from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.dialogues.rows import iter_rows
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.formats.folder import KIND, SCHEMA_FILE, Manifest, SplitFile, file_sha256
from fewturn.formats.native import carried
from fewturn.formats.parquet import write_parquet
from fewturn.formats.schema_file import SchemaSource, read_schema, sheet_domain, write_schema
from fewturn.hub.metadata import require_license
from fewturn.hub.push import push_folder
from fewturn.outputs import CARD_FILE, SIDE_FILE, check_folder, replace_folder

log = logging.getLogger(__name__)

FIRST_VERSION = "1.0.0"


def build(
    source: Data,
    output: str | Path,
    *,
    config: str | Sequence[str] | None = None,
    name: str | None = None,
    version: str | None = None,
    license: str | None = None,
    schema: SchemaSource | None = None,
    domain: str | None = None,
    data_dir: str | Path | None = None,
) -> Path:
    """Write `source` as the folder `output`, which takes the place of an earlier build.

    Args:
        source: A built-in name, a file, a folder, a Hub id, a `Dataset`, or a mapping from split names to those.
        config: The configurations to keep, the default first. Without it, a built-in data set gives all of them.
        name: What the card calls the data. By default the built-in's name, or else the folder's.
        version: major.minor.patch. By default the built-in's version, or else 1.0.0.
        license: A Hub licence id, for data that carries none.
        schema: Adds to the declared schema.
        domain: The domain of a sheet whose columns give none. It filters nothing.
    """
    output = Path(output)
    if version is not None and not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", version):
        raise FewturnError(f"{version!r} is no version. Write three numbers, as in {FIRST_VERSION}.")
    if license is not None:
        require_license(license.lower())
    check_folder(output, KIND)
    declared = read_schema(schema, domain)
    asked = [config] if isinstance(config, str) else config or ()
    corpus = gather(source, asked, sheet_domain(domain, declared), data_dir)
    configs = {
        config: {split: _described(rows, declared, license) for split, rows in splits.items()}
        for config, splits in corpus.configs.items()
    }
    script = corpus.script
    name = name or (script.name if script else output.resolve().name)
    version = version or (script.version if script else FIRST_VERSION)
    with replace_folder(output, KIND, [*corpus.inputs, schema if isinstance(schema, str | Path) else None]) as draft:
        manifest = _write(replace(corpus, configs=configs), draft, name, version)
    log.info("Built %s %s, content digest %s", name, version, manifest.digest)
    return output


def push_to_hub(
    dataset: Data,
    repo_id: str,
    *,
    private: bool = True,
    version: str | None = None,
    license: str | None = None,
    tag: str | None = None,
    allow_unlicensed: bool = False,
    token: str | None = None,
) -> str:
    """`build` a data set and publish it with `push_folder`; return the address of the tagged version.

    Unlike `Dataset.push_to_hub`, it is private by default, and keeps the schema, the licence and the recipe.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = build(dataset, Path(scratch) / KIND, name=repo_id, version=version, license=license)
        return push_folder(folder, repo_id, private=private, tag=tag, allow_unlicensed=allow_unlicensed, token=token)


def _described(dataset: Dataset, schema: Schema, license: str | None) -> Dataset:
    facts = about(dataset)
    if license and facts.license not in ("", license.lower()):
        raise FewturnError(
            f"These rows come from data whose licence is {facts.license}, and a build cannot change that. "
            "Leave out --license, or `license=`."
        )
    return with_about(dataset, replace(facts, schema=facts.schema | schema, license=(license or facts.license).lower()))


def _write(corpus: BuildContent, folder: Path, name: str, version: str) -> Manifest:
    files: dict[str, dict[str, SplitFile]] = {}
    for config, splits in corpus.configs.items():
        for split, rows in splits.items():
            # Stock `datasets` keys its cache on the card, which lists these names: new rows need a new name.
            path = f"data/{config}/{split}-{_content_digest(rows)}.parquet"
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            write_parquet(rows, folder / path, carried(rows))
            called = "/".join([name, config, split] if len(corpus.configs) > 1 else [name, split])
            files.setdefault(config, {})[split] = SplitFile(
                path=path, sha256=file_sha256(folder / path), name=about(rows).name if corpus.script else called
            )
    facts = reduce(Metadata.__or__, (about(rows) for splits in corpus.configs.values() for rows in splits.values()))
    paths = sorted(file.path for splits in files.values() for file in splits.values())
    manifest = Manifest(
        name=name,
        builtin=corpus.script is not None,
        version=version,
        digest=hashlib.sha256("\n".join(paths).encode()).hexdigest()[:16],
        license=facts.license,
        configs=files,
    )
    if facts.schema:
        write_schema(facts.schema, folder / SCHEMA_FILE)
    (folder / CARD_FILE).write_text(dataset_card(corpus, manifest, facts), encoding="utf-8", newline="\n")
    (folder / SIDE_FILE).write_text(manifest.model_dump_json(), encoding="utf-8")
    return manifest


def _content_digest(dataset: Dataset) -> str:
    """Of the rows and what travels with them, whichever library writes the file."""
    digest = hashlib.sha256(json.dumps(carried(dataset).to_dict()).encode())
    for row in iter_rows(dataset):
        digest.update(json.dumps(row).encode())
    return digest.hexdigest()[:16]
