"""Commands: score."""

import json
from typing import Annotated

import typer

from fewturn.cli.options import AsJson, Config, Split, open_data, show

app = typer.Typer()

Profile = Annotated[str, typer.Option(help="strict normalises both sides; exact compares strings.")]


@app.command()
def score(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="Labelled dialogues: a file, folder, name or Hub id.")],
    predicted: Annotated[str, typer.Argument(metavar="PRED", help="The same dialogues with predicted states.")],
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
) -> None:
    """Score predicted states against gold ones. Needs no model.

    --config and --split choose the part of GOLD; of several splits the default is test.
    """
    from fewturn.scoring import score as scoring

    sheet_domain = domain[0] if domain and len(domain) == 1 else None
    scores = scoring.score(
        open_data(gold, config, split, "test", sheet_domain),
        open_data(predicted, *((config, split) if predicted == gold else (None, None)), "test", sheet_domain),
        domain=domain,
        profile=profile,
        seen=scoring.values_by_slot(open_data(train, None, None, "learn", sheet_domain)) if train else None,
    )
    show(json.dumps(scores.to_dict(), indent=2) if as_json else scores)
