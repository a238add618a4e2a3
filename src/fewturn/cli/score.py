"""Commands: score."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from fewturn.cli.options import AsJson, Config, Split, open_data, show

if TYPE_CHECKING:
    from datasets import Dataset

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
    from fewturn.formats.sheet_reader import DEFAULT_DOMAIN
    from fewturn.scoring import score as scoring

    # A sheet whose columns name no domain takes that of --domain, or else that of the other side.
    asked = domain[0] if domain and len(domain) == 1 else None
    truth = open_data(gold, config, split, "test", asked)
    named = asked or _only_domain(truth)
    guess = truth if predicted == gold else open_data(predicted, None, None, "test", named)
    if not asked and named == DEFAULT_DOMAIN and (named := _only_domain(guess)) not in (None, DEFAULT_DOMAIN):
        truth = open_data(gold, config, split, "test", named)
    seen = scoring.values_by_slot(open_data(train, None, None, "learn", named)) if train else None
    scores = scoring.score(truth, guess, domain=domain, profile=profile, seen=seen)
    show(json.dumps(scores.to_dict(), indent=2) if as_json else scores)


def _only_domain(dataset: "Dataset") -> str | None:
    from fewturn.dialogues.rows import iter_dialogues

    names = {name for dialogue in iter_dialogues(dataset) for name in dialogue.domains}
    return names.pop() if len(names) == 1 else None
