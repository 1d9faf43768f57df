"""`rolecall score`: compare a file of predictions with gold."""

from typing import Annotated

import typer

from rolecall.cli.options import FORMAT_HELP, MinScoreOption
from rolecall.cli.score_table import ByOption, JsonOption, KeysOption, Match, MatchOption, print_scores, report_invalid
from rolecall.data.corpus import read_predictions, read_split
from rolecall.data.held_out import warn_of_doubt
from rolecall.scoring import scorer


def score(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="The gold records of one split.")],
    predictions: Annotated[str, typer.Argument(metavar="PREDICTIONS", help="Predictions for the same texts.")],
    format: Annotated[str | None, typer.Option("--format", help=f"GOLD's format. {FORMAT_HELP}")] = None,
    encoding: Annotated[str, typer.Option("--encoding", help="GOLD's encoding. PREDICTIONS is UTF-8.")] = "utf-8",
    match: MatchOption = Match.offsets,
    by: ByOption = None,
    keys: KeysOption = "",
    min_score: MinScoreOption = 0.0,
    as_json: JsonOption = False,
) -> None:
    """Score predicted events against gold."""
    expected, found = read_split(gold, format, encoding), read_predictions(predictions)
    warn_of_doubt(expected)
    scores = scorer.score(expected, found, match=match.value, by=by, min_score=min_score, keys=keys)
    print_scores(scores, as_json=as_json)
    report_invalid(found)
