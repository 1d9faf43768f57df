"""What `score` and `evaluate` share: the `--match` and `--json` options, and printing scores."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table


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
