"""`rolecall inspect`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from rolecall.data.checks import find_risks, sentences_without_events
from rolecall.data.corpus import Corpus, read_corpus
from rolecall.data.counts import Counts, count_labels
from rolecall.data.schema_file import write_schema
from rolecall_core.errors import RolecallError
from rolecall_core.record import has_partial_triggers
from rolecall_core.schema import covering, derive_schema

from .options import DataDirOption, DatasetArgument, EncodingOption, FormatOption

Rows = Iterator[list[str]]


def inspect(
    dataset: DatasetArgument,
    data_dir: DataDirOption = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    schema_file: Annotated[
        Path | None, typer.Option("--write-schema", help="Write the training split's schema, for `train --schema`.")
    ] = None,
) -> None:
    """Count what is in labelled data, and list every fault in it."""
    corpus = read_corpus(dataset, data_dir, format, encoding, keep_faults=True)
    counts = {split: count_labels(records) for split, records in corpus.splits.items()}
    console = Console(markup=False, emoji=False, highlight=False)
    if any(corpus.splits.values()):
        _print_table(console, ["", *counts], _split_rows(corpus, list(counts.values())))
    if any(in_split.types for in_split in counts.values()):
        _print_table(console, ["type and role", *counts], _label_rows(list(counts.values())))
        if names := sorted({name for in_split in counts.values() for name in in_split.attributes}):
            rows = (_row(name, (in_split.attributes[name] for in_split in counts.values())) for name in names)
            _print_table(console, ["attribute", *counts], rows)
        _print_table(console, ["in all splits", "median", "90%", "99%", "most"], _size_rows(list(counts.values())))
    if any(has_partial_triggers(record) for records in corpus.splits.values() for record in records):
        console.out("Triggers are only partly labelled, so these records cannot teach or score trigger detection.")
    for message in [*find_risks(corpus), *corpus.faults]:
        console.out(message)
    if count := len(corpus.faults):
        raise RolecallError(
            f"{corpus.name} has {count:,} {'fault' if count == 1 else 'faults'}. The counts leave those documents out."
            + " No schema was written." * (schema_file is not None)
        )
    console.out("No faults.")
    if schema_file is not None:
        write_schema(derive_schema(corpus.split("train")), schema_file)


def _print_table(console: Console, headings: Sequence[str], rows: Iterable[list[str]]) -> None:
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in headings[1:])
    table = Table(Column(headings[0], overflow="fold"), *numbers, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    console.print(table, "")


def _row(name: str, numbers: Iterable[int]) -> list[str]:
    return [name, *(f"{number:,}" for number in numbers)]


def _split_rows(corpus: Corpus, counts: list[Counts]) -> Rows:
    yield _row("documents", map(len, corpus.splits.values()))
    yield _row("events", (split.types.total() for split in counts))
    yield _row("arguments", (split.roles.total() for split in counts))
    yield _row("types", (len(split.types) for split in counts))
    yield _row("roles", (len({role for _, role in split.roles}) for split in counts))
    shares = map(sentences_without_events, corpus.splits.values())
    yield ["sentences with no event", *(f"{without / total:.1%}" if total else "-" for without, total in shares)]


def _label_rows(counts: list[Counts]) -> Rows:
    labels = {(name, "") for split in counts for name in split.types} | {
        pair for split in counts for pair in split.roles
    }
    for name, role in sorted(labels):
        if role:
            yield _row(f"  {role}", (split.roles[name, role] for split in counts))
        else:
            yield _row(name, (split.types[name] for split in counts))


def _size_rows(counts: list[Counts]) -> Rows:
    for name, sizes in {
        "words in a trigger": [size for split in counts for size in split.trigger_words],
        "words in an argument": [size for split in counts for size in split.argument_words],
        "words between argument and trigger": [size for split in counts for size in split.words_between],
        "sentences from argument to trigger": [size for split in counts for size in split.sentences_away],
    }.items():
        if sizes:
            yield _row(name, (covering(sizes, share) for share in (0.5, 0.9, 0.99, 1)))
