"""`rolecall inspect`."""

from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from rolecall.data import read_corpus
from rolecall.schema_file import write_schema
from rolecall_core.schema import derive_schema

from .options import DataDirOption, DatasetArgument, FormatOption


def inspect(
    dataset: DatasetArgument,
    data_dir: DataDirOption = None,
    format: FormatOption = None,
    schema_file: Annotated[
        Path | None, typer.Option("--write-schema", help="Write the training split's schema, for `train --schema`.")
    ] = None,
) -> None:
    """Check labelled data, and count what is in it."""
    corpus = read_corpus(dataset, data_dir, format)
    table = Table("split", "documents", "events", "types", "arguments", box=box.SIMPLE_HEAD, show_edge=False)
    for split, records in corpus.splits.items():
        events = [event for record in records for event in record["events"]]
        types, arguments = {event["type"] for event in events}, sum(len(event["arguments"]) for event in events)
        table.add_row(split, *(f"{count:,}" for count in (len(records), len(events), len(types), arguments)))
    Console().print(table)
    if schema_file is not None:
        write_schema(derive_schema(corpus.split("train")), schema_file)
