"""Commands: quickstart."""

import logging
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import Base, show, size_of
from fewturn.errors import FewturnError
from fewturn.outputs import check_folder, replace_folder

log = logging.getLogger(__name__)
app = typer.Typer()

_EXAMPLE = Path(__file__).parents[1] / "example"
_INPUTS = ("train.jsonl", "test.jsonl", "schema.yaml")
_KIND = "quickstart"


@app.command()
def quickstart(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to leave the inputs and the adapter.")],
    steps: Annotated[int | None, typer.Option(min=0, help="The training budget.")] = None,
    base: Base = None,
) -> None:
    """Train and score a tracker on five bundled dialogues, and leave them in DIR to edit.

    Run again on the same DIR, it keeps your edits and trains on them.
    """
    folder = folder.expanduser()
    _lay_out(folder)
    shots_file, test_file, schema = (folder / name for name in _INPUTS)
    check_folder(folder / "adapter", "adapter")

    from fewturn.dialogues.rows import iter_dialogues
    from fewturn.evaluation import evaluate
    from fewturn.loading.load import load_dataset
    from fewturn.modeling.checkpoints import keeping_finished_runs
    from fewturn.tracker.training import train

    shots, test = load_dataset(shots_file), load_dataset(test_file)
    log.info(
        "Loaded %s: %d dialogues to learn from, and %s: %d to test on", shots_file, len(shots), test_file, len(test)
    )
    untrained = train(shots, schema=schema, steps=0, base=base)
    before = evaluate(untrained, test)
    show(f"Before training: joint goal accuracy {before.jga:.1f} (predicting nothing: {before.empty_jga:.1f})")
    with keeping_finished_runs():
        tracker = train(shots, schema=schema, steps=steps, base=untrained.base)
        after = evaluate(tracker, test)
        tracker.save_pretrained(folder / "adapter")
    show(f"After training:  joint goal accuracy {after.jga:.1f} (predicting nothing: {after.empty_jga:.1f})\n\n{after}")

    [tracked] = iter_dialogues(tracker.track_dataset(test.take(1)))
    show(f"\nTest dialogue {tracked.id}, with what the tracker found at each turn:")
    for turn, changed in zip(tracked.turns, tracked.changes(), strict=True):
        found = ", ".join(f"{slot} = {values[0] if values else '(withdrawn)'}" for slot, values in changed.items())
        show(
            f"  System: {turn.system}\n" * bool(turn.system)
            + f"  User:   {turn.user}\n          -> {found or 'no change'}"
        )
    program = "fewturn" if shutil.which("fewturn") else shutil.which("fewturn", path=Path(sys.executable).parent)
    command = [program or "fewturn", "train", folder / "sheet.csv", "--schema", schema, "-o", folder / "my-adapter"]
    show(f"\nThe adapter is {folder / 'adapter'} ({size_of(folder / 'adapter')}).")
    show("Next, put your own dialogues into sheet.csv and your slots into schema.yaml, then:")
    show(f"  {shlex.join(map(str, command))}")


def _lay_out(folder: Path) -> None:
    """Copy the example into a new folder. One that holds it already is left as the user has it."""
    from fewturn.formats.read import read_file
    from fewturn.formats.write import write_file

    check_folder(folder, _KIND)
    if folder.is_dir() and any(folder.iterdir()):
        if missing := [name for name in _INPUTS if not (folder / name).is_file()]:
            raise FewturnError(f"{folder} no longer has {missing[0]}. Put it back, or give the name of a new folder.")
        return
    with replace_folder(folder, _KIND) as draft:
        for name in _INPUTS:
            shutil.copyfile(_EXAMPLE / name, draft / name)
        write_file(read_file(draft / "train.jsonl"), draft / "sheet.csv")
