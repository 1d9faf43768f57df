"""What `score` and `evaluate` share: the `--match`, `--by`, `--keys` and `--json` options, and printing scores."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rolecall.scoring.invalid import count_invalid, extra_predictions
from rolecall.scoring.keys import expand_keys
from rolecall_core.record import Record

logger = logging.getLogger("rolecall")


class Match(StrEnum):
    offsets = "offsets"
    text = "text"


class By(StrEnum):
    type = "type"
    role = "role"
    attribute = "attribute"


def _known_keys(names: str) -> str:
    """Refuse a mistyped name before a model has run."""
    expand_keys(names)
    return names


MatchOption = Annotated[
    Match, typer.Option("--match", help="Compare spans by their offsets, or by their text within a sentence.")
]
ByOption = Annotated[By | None, typer.Option("--by", help="Also score each event type, role or attribute.")]
KeysOption = Annotated[
    str,
    typer.Option(
        "--keys",
        callback=_known_keys,
        show_default=False,
        help="Only these scores, such as trg_c,arg_c_pooled. Also textee, for that benchmark's six, or all.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, with scores from 0 to 1, instead of a table.")]


def print_scores(scores: Mapping[str, Mapping[str, Any]], *, as_json: bool) -> None:
    """Write scores to standard output, as JSON or as tables in percent: the totals, then any scores by label."""
    if as_json:
        print(json.dumps(scores, indent=2))
        return
    console = Console()
    console.print(_table("metric", scores))
    for key, values in scores.items():
        for by in By:
            if labels := values.get(f"by_{by}"):
                console.print()
                console.print(_table(f"{key} by {by}", labels))


def _table(title: str, rows: Mapping[str, Mapping[str, Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(title, overflow="fold")
    for heading in ("precision", "recall", "F1", "correct", "predicted", "gold"):
        table.add_column(heading, justify="right", overflow="fold")
    for name, values in rows.items():
        percentages = (f"{100 * values[column]:.1f}" for column in ("precision", "recall", "f1"))
        counts = (str(values[column]) for column in ("correct", "predicted", "gold"))
        # A label is users' text, which must not act as markup or as a terminal's control codes.
        table.add_row(Text(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", name)), *percentages, *counts)
    return table


def report_invalid(predictions: Sequence[Record]) -> None:
    """Say how much of what a generator wrote was invalid, as in Table 5 of NorEventGen's paper."""
    if invalid := count_invalid(predictions):
        events = [event for record in predictions for event in record["events"]]
        entries = [entry for record in predictions for entry in record.get("invalid", ())]
        logger.warning(
            "Invalid generations: %d types and %d triggers in %d events; %d roles and %d spans in %d arguments%s. "
            "%d records were unfinished, and %d stretches malformed.",
            *(invalid["type"], invalid["trigger"] + invalid["event"], len(events) + invalid["type"] + invalid["event"]),
            *(invalid["role"], invalid["argument"]),
            sum(len(event["arguments"]) for event in events) + len(extra_predictions("arg_c", entries)),
            f"; {invalid['attribute']} attributes" * bool(invalid["attribute"]),
            *(invalid["unfinished"], invalid["malformed"]),
        )
