"""Commands: score."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewturn.cli.options import AsJson, Config, Profile, Report, Split, open_data, open_dialogues, show
from fewturn.errors import FewturnError
from fewturn.outputs import Inputs, check_file

if TYPE_CHECKING:
    from fewturn.formats.shelf import Spool
    from fewturn.scoring.compare import Comparison
    from fewturn.scoring.scores import Scores

app = typer.Typer()


@app.command()
def score(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="Labelled dialogues: a file, folder, name or Hub id.")],
    predicted: Annotated[str, typer.Argument(metavar="PRED", help="The same dialogues with predicted states.")],
    other: Annotated[
        str | None, typer.Argument(metavar="[PRED2]", help="Other predictions, to compare by a paired bootstrap.")
    ] = None,
    config: Config = None,
    split: Split = None,
    domain: Annotated[
        list[str] | None, typer.Option(help="Only this domain's dialogues and slots. May be repeated.")
    ] = None,
    profile: Profile = "strict",
    train: Annotated[
        str | None, typer.Option(metavar="DATA", help="The training data, to split F1 by seen and unseen values.")
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Score predicted states against gold ones, or compare two sets of them. Needs no model.

    --config and --split choose the part of GOLD; of several splits the default is test.
    """
    inputs = [gold, predicted, other, train]
    if report:
        check_file(report, inputs)

    from fewturn.formats.contract import DEFAULT_DOMAIN
    from fewturn.scoring import score as scoring
    from fewturn.scoring.compare import compare

    # A sheet whose columns name no domain takes that of --domain, or else that of another file.
    asked = domain[0] if domain and len(domain) == 1 else None
    truth = open_dialogues(gold, config, split, "test", asked)
    named = asked or _only_domain(truth)
    sources = [predicted] if other is None else [predicted, other]
    guesses = [truth if source == gold else open_dialogues(source, None, None, "test", named) for source in sources]
    if not asked and named == DEFAULT_DOMAIN:
        named = next((name for name in map(_only_domain, guesses) if name not in (None, DEFAULT_DOMAIN)), named)
        if named != DEFAULT_DOMAIN:
            truth = open_dialogues(gold, config, split, "test", named)
            guesses = [
                open_dialogues(source, None, None, "test", named) if _only_domain(guess) == DEFAULT_DOMAIN else guess
                for source, guess in zip(sources, guesses, strict=True)
            ]
    seen = scoring.values_by_slot(open_data(train, None, None, "learn", named)) if train else None
    scored = []
    for source, guess in zip(sources, guesses, strict=True):
        try:
            scored.append(scoring.score(truth, guess, domain=domain, profile=profile, seen=seen))
        except FewturnError as error:
            raise error if other is None else FewturnError(f"Scoring {source}: {error}") from None
    result = scored[0] if other is None else compare(scored[0], scored[1], (predicted, other))
    present(result, as_json, report, predicted, inputs)


def present(result: "Scores | Comparison", as_json: bool, report: Path | None, name: str, inputs: Inputs) -> None:
    """Print the figures before writing their report, so that a full disk does not cost them."""
    show(json.dumps(result.to_dict(), indent=2) if as_json else result)
    if report:
        from fewturn.evaluation.report import write_report

        write_report(result, report, name=name, inputs=inputs)


def _only_domain(dialogues: "Spool") -> str | None:
    return next(iter(dialogues.domains)) if len(dialogues.domains) == 1 else None
