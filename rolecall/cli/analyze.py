"""`rolecall analyze`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

import rolecall
from rolecall.data.corpus import read_predictions, read_split
from rolecall.data.held_out import warn_of_doubt
from rolecall.pages.wording import source_name

from .options import FORMAT_HELP, MinScoreOption
from .page_files import announce, check_page_file

logger = logging.getLogger("rolecall")


def analyze(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="The gold records of one split.")],
    predictions: Annotated[
        list[str],
        typer.Argument(metavar="PREDICTIONS...", help="Predictions for the same texts. Several are compared."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The .html file to write. Without --json, analysis.html.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the figures as JSON, with scores from 0 to 1.")
    ] = False,
    min_score: MinScoreOption = 0.0,
    format: Annotated[str | None, typer.Option("--format", help=f"GOLD's format. {FORMAT_HELP}")] = None,
    encoding: Annotated[str, typer.Option("--encoding", help="GOLD's encoding. PREDICTIONS are UTF-8.")] = "utf-8",
) -> None:
    """Show why predictions are wrong, and whether some are surely better than others."""
    from rolecall.pages.analysis import main_verdicts

    output = output or (None if as_json else Path("analysis.html"))
    if output is not None:
        check_page_file(output, [gold, *predictions])
    expected = read_split(gold, format, encoding)
    warn_of_doubt(expected)
    found = dict(zip(_names(predictions), map(read_predictions, predictions), strict=True))
    figures = rolecall.analyze(expected, found, min_score=min_score)
    for name, system in figures["systems"].items():
        errors = [f"{100 * each['error']:.1f} points for {level}" for level, each in system["calibration"].items()]
        if errors:
            logger.info("The calibration error of %s is %s.", name, " and ".join(errors))
    for verdict in main_verdicts(figures):
        logger.info("%s", verdict)
    if as_json:
        print(json.dumps(figures, indent=2))
    if output is not None:
        from rolecall.pages.analysis_page import analysis_page

        analysis_page(figures, f"Errors against {source_name(Path(gold))}").save(output)
        announce(output)


def _names(files: list[str]) -> list[str]:
    """Name each file by as little of its path as tells it from the others."""
    parts = [Path(file).resolve().parts for file in files]
    for length in range(1, max(map(len, parts))):
        if len(set(names := ["/".join(each[-length:]) for each in parts])) == len(files):
            return names
    return [f"{each[-1]} ({number})" for number, each in enumerate(parts, 1)]
