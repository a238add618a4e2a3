"""Commands: build, push and push-shipped."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import OutFolder, SchemaFile, show
from fewturn.errors import FewturnError
from fewturn.loading.names import resolve
from fewturn.outputs import CARD_FILE, CARD_MARKS, SIDE_FILE
from fewturn.tracker import shipped

app = typer.Typer()

Public = Annotated[bool, typer.Option("--public/--private", help="Whether everyone may read it.")]
Tag = Annotated[str | None, typer.Option(help="By default a data set's version, or for a model the next of v1, v2.")]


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
    from fewturn.building import build as building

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
    folder: Annotated[
        str, typer.Argument(metavar="DIR", help="A folder that fewturn wrote, or a shipped adapter's name.")
    ],
    repo: Annotated[str, typer.Argument(metavar="REPO", help="The repository on the Hub, as owner/name.")],
    public: Public = False,
    tag: Tag = None,
    allow_unlicensed: Annotated[
        bool, typer.Option("--allow-unlicensed", help="Let data whose authors stated no licence go public.")
    ] = False,
    base: Annotated[
        str | None, typer.Option(metavar="HUB_ID", help="For an adapter trained on a local base: the same on the Hub.")
    ] = None,
) -> None:
    """Publish a folder on the Hub, as one tagged commit. It is private unless you ask."""
    target = resolve(folder, shipped.NAMES, "adapter")
    if target.kind == "hub":
        raise FewturnError(f"There is no folder {folder}. Give the folder first, and then the repository.")
    if base or target.kind == "builtin":
        _push_adapter(folder, repo, public, tag, base)
        return

    from fewturn.hub.push import push_folder

    show(push_folder(target.name, repo, private=not public, tag=tag, allow_unlicensed=allow_unlicensed))


@app.command()
def push_shipped(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help="Your account or organisation on the Hub.")],
    public: Public = False,
    tag: Tag = None,
) -> None:
    """Publish each shipped adapter as OWNER/fewturn-NAME. They are private unless you ask."""
    if "/" in owner:
        raise FewturnError(f"{owner} names a repository. Give the account alone, as in {owner.partition('/')[0]}.")
    if not shipped.NAMES:
        raise FewturnError(f"There is no adapter in {shipped.HOME}. Install fewturn again.")
    for name in shipped.NAMES:
        _push_adapter(f"fewturn/{name}", f"{owner}/fewturn-{name}", public, tag)


def _push_adapter(source: str, repo: str, public: bool, tag: str | None, base: str | None = None) -> None:
    """Loading checks the base's weights. Saving over a copy of the card names that base, and keeps any edits."""
    from fewturn.formats.folder import side_file
    from fewturn.hub.push import push_folder
    from fewturn.tracker import storage
    from fewturn.tracker.loading import load_adapters

    [adapter] = load_adapters(source, base=base, device="cpu")
    with tempfile.TemporaryDirectory() as scratch:
        for name in (CARD_FILE, SIDE_FILE) if CARD_MARKS in side_file(folder := Path(source).expanduser()) else ():
            shutil.copyfile(folder / name, Path(scratch, name))
        storage.save(adapter, scratch, source=repo)
        show(push_folder(scratch, repo, private=not public, tag=tag))
