"""Events as a table for a terminal."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rolecall_core.record import Record

SHOWN_CHARACTERS = 400


def print_events(records: Iterable[Record]) -> None:
    console = Console(highlight=False)
    for record in records:
        text = record["text"]
        if len(text) > SHOWN_CHARACTERS:
            text = f"{text[:SHOWN_CHARACTERS]}... ({len(text):,} characters)"
        console.print(_plain(f"{record['id']}: {text}" if "id" in record else text, "bold"))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for heading in "event", "trigger", "role", "argument", "score":
            table.add_column(heading, overflow="fold", justify="right" if heading == "score" else "left")
        for event in record["events"]:
            trigger = event["trigger"]["text"] if event["trigger"] else ""
            name = _plain(event["type"], "cyan")
            if attributes := event.get("attributes"):
                name += _plain(f" ({', '.join(attributes)})", "bold magenta")
            table.add_row(name, _plain(trigger, "cyan"), "", "", f"{event['score']:.2f}")
            for argument in event["arguments"]:
                table.add_row("", "", _plain(argument["role"]), _plain(argument["text"]), f"{argument['score']:.2f}")
        console.print(table if record["events"] else " (no events)", end="\n")
        for entry in record.get("invalid", ()):
            console.print(_plain(f" invalid ({entry['kind']}): {entry['text']}", "yellow"))
        console.print()


def _plain(text: str, style: str = "") -> Text:
    """Keep users' text from acting as markup, or as a terminal's control codes."""
    return Text(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text), style)
