"""What `score` and `evaluate` share: the `--match` and `--json` options, and printing scores."""

import json
import logging
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from rolecall_core.invalid import count_invalid, extra_predictions
from rolecall_core.record import Record

logger = logging.getLogger("rolecall")


class Match(StrEnum):
    offsets = "offsets"
    text = "text"


MatchOption = Annotated[
    Match, typer.Option("--match", help="Compare spans by their offsets, or by their text within a sentence.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, with scores from 0 to 1, instead of a table.")]


def print_scores(scores: Mapping[str, Mapping[str, float]], *, as_json: bool) -> None:
    """Write scores to standard output, as JSON or as a table in percent."""
    if as_json:
        print(json.dumps(scores, indent=2))
        return
    table = Table("metric", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("precision", "recall", "F1", "correct", "predicted", "gold"):
        table.add_column(heading, justify="right", overflow="fold")
    for key, values in scores.items():
        percentages = (f"{100 * values[name]:.1f}" for name in ("precision", "recall", "f1"))
        counts = (str(values[name]) for name in ("correct", "predicted", "gold"))
        table.add_row(key, *percentages, *counts)
    Console().print(table)


def report_invalid(predictions: Sequence[Record]) -> None:
    """Say how much of what a generator wrote was invalid, as in Table 5 of NorEventGen's paper."""
    if invalid := count_invalid(predictions):
        events = [event for record in predictions for event in record["events"]]
        logger.warning(
            "Invalid generations: %d types and %d triggers in %d events; %d roles and %d spans in %d arguments. "
            "%d records were unfinished, and %d stretches malformed.",
            *(invalid["type"], invalid["trigger"], len(events) + invalid["type"], invalid["role"], invalid["argument"]),
            sum(len(event["arguments"]) for event in events) + extra_predictions("arg_c", invalid),
            *(invalid["unfinished"], invalid["malformed"]),
        )
