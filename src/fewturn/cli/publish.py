"""Commands: build and push."""

from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import OutFolder, SchemaFile, show
from fewturn.errors import FewturnError

app = typer.Typer()


@app.command()
def build(
    data: Annotated[
        list[str],
        typer.Argument(
            metavar="DATA...",
            help="A data set's name, a file, a folder or a Hub id; or splits, as in train=a.csv test=b.csv.",
        ),
    ],
    output: OutFolder,
    config: Annotated[list[str] | None, typer.Option(help="Only this configuration. May be repeated.")] = None,
    version: Annotated[str | None, typer.Option(help="major.minor.patch; by default a built-in's, or 1.0.0.")] = None,
    license: Annotated[str | None, typer.Option(help="A Hub licence id for your own data, such as cc-by-4.0.")] = None,
    schema: SchemaFile = None,
    domain: Annotated[str | None, typer.Option(help="The domain of a sheet whose columns give none.")] = None,
) -> None:
    """Write a versioned data set folder that stock `datasets` opens."""
    from fewturn.hub import build as building

    show(
        building.build(
            _source(data), output, config=config, version=version, license=license, schema=schema, domain=domain
        )
    )


def _source(data: list[str]) -> str | dict[str, str]:
    if len(data) == 1 and ("=" not in data[0] or Path(data[0]).exists()):
        return data[0]
    splits = {split: path for split, _, path in (part.partition("=") for part in data) if path}
    if len(splits) < len(data):
        raise FewturnError("Give each of several files its own split, as in train=a.csv test=b.csv.")
    return splits


@app.command()
def push(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A data set, adapter or reader that fewturn wrote.")],
    repo: Annotated[str, typer.Argument(metavar="REPO", help="The repository on the Hub, as owner/name.")],
    public: Annotated[bool, typer.Option("--public/--private", help="Whether everyone may read it.")] = False,
    tag: Annotated[
        str | None, typer.Option(help="By default a data set's version, or for a model the next of v1, v2.")
    ] = None,
    allow_unlicensed: Annotated[
        bool, typer.Option("--allow-unlicensed", help="Let data whose authors stated no licence go public.")
    ] = False,
) -> None:
    """Publish a folder on the Hub, as one tagged commit. It is private unless you ask."""
    from fewturn.hub.push import push_folder

    show(push_folder(folder, repo, private=not public, tag=tag, allow_unlicensed=allow_unlicensed))
