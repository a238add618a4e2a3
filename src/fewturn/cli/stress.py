"""Command: stress."""

import json
import logging
import pkgutil
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fewturn.cli.options import (
    Adapters,
    AsJson,
    Base,
    CoCoModels,
    Config,
    Data,
    Device,
    Domain,
    Dtype,
    Profile,
    Revision,
    SchemaFile,
    Split,
    domain_for_sheets,
    open_data,
    show,
)
from fewturn.errors import FewturnError
from fewturn.outputs import check_file

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
def stress(
    data: Data,
    adapters: Adapters = None,
    function: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME", help="A Python function from a list of {system, user} turns to a state."),
    ] = None,
    predictions: Annotated[
        str | None, typer.Option(metavar="FILE", help="Another system's states for the counterfactual set in DATA.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the counterfactual set.")] = None,
    n: Annotated[int | None, typer.Option("-n", min=1, help="At most this many dialogues.")] = None,
    domain: Domain = None,
    values: Annotated[str | None, typer.Option(help="unseen (the default), in-domain or mixed.")] = None,
    train: Annotated[
        str | None, typer.Option(metavar="DATA", help="The training data. Slot combinations are counted in it too.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed gives the same set. By default 0.")] = None,
    examples: Annotated[int, typer.Option(min=0, help="How many failures to show.")] = 5,
    profile: Profile = "strict",
    as_json: AsJson = False,
    schema: SchemaFile = None,
    models: CoCoModels = None,
    revision: Revision = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Score a tracker on turns with other values and other slot combinations.

    DATA is labelled dialogues, or a counterfactual set that -o wrote.
    """
    systems = sum(map(bool, (adapters, function, predictions)))
    if systems > 1 or not (systems or output):
        raise FewturnError("Give one of --adapter, --function and --predictions, or -o FILE to write the set alone.")
    if not adapters and (revision or base):
        raise FewturnError(f"--{'revision' if revision else 'base'} has no effect without --adapter. Leave it out.")

    from fewturn.evaluation.stress import run
    from fewturn.formats.schema_file import sheet_domain
    from fewturn.formats.write import write_file, writer_for

    system: Any = _imported(function) if function else None
    source = getattr(sys.modules.get(getattr(system, "__module__", "")), "__file__", None)
    inputs = [data, predictions, train, schema, models, source, *(adapters or ())]
    if output:
        check_file(output, inputs)
        writer_for(output)
    named = domain_for_sheets(domain, schema)
    if adapters:
        from fewturn.tracker.tracker import Tracker

        system = Tracker.from_pretrained(adapters, revision=revision, base=base, device=device, dtype=dtype)
        named = named or sheet_domain(domain, system.schema)
    dataset = open_data(data, config, split, "test", named)
    if predictions:
        system = open_data(predictions, None, None, "test", named)
    options = {"domain": domain, "n": n, "values": values, "seed": seed, "schema": schema, "models": models}
    seen = open_data(train, config if train == data else None, None, "learn", named) if train else None
    rows = run.prepared(system, dataset, train=seen, device=device, dtype=dtype, **options)
    result = run.stress(system, rows, profile=profile, train=seen) if systems else None
    if output:
        write_file(rows, output, inputs=inputs)
        log.info("Wrote the counterfactual set, %s rows, to %s", f"{len(rows):,}", output)
    if result:
        show(json.dumps(result.to_dict(examples), indent=2) if as_json else result.report(examples))


def _imported(name: str) -> Any:
    """As `python -m` does, look in the current folder first."""
    module, colon, inner = name.partition(":")
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).absolute().parent))
        module = Path(module).stem
    else:
        sys.path.insert(0, str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(module + colon + inner)
    except (ImportError, AttributeError, ValueError) as error:
        raise FewturnError(f"Cannot import {name} ({error}). Write MODULE:NAME, as in my_tracker:track.") from None
    if not callable(found):
        raise FewturnError(f"{name} is no function. Write MODULE:NAME, as in my_tracker:track.")
    return found
