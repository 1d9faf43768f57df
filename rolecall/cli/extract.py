"""`rolecall extract`."""

import logging
import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import rolecall
from rolecall.inputs import read_inputs
from rolecall.output import refuse_overwriting, write_records
from rolecall_core.errors import RolecallError

from .event_table import print_events
from .options import (
    BatchSizeOption,
    DelimiterOption,
    DeviceOption,
    EncodingOption,
    FormatOption,
    GivenTriggersOption,
    ModelArgument,
    Precision,
    PrecisionOption,
    TrustOption,
    UnconstrainedOption,
    pipeline_options,
)
from .progress import counted

logger = logging.getLogger("rolecall")


def extract(
    model: ModelArgument,
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[INPUT]...", help=".txt, .jsonl or .csv files, folders, or - for standard input."),
    ] = None,
    texts: Annotated[list[str] | None, typer.Option("--text", help="A text to read. Repeatable.")] = None,
    given_triggers: GivenTriggersOption = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The .jsonl or .csv file to write, instead of standard output."),
    ] = None,
    delimiter: DelimiterOption = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    batch_size: BatchSizeOption = None,
    unconstrained: UnconstrainedOption = False,
    precision: PrecisionOption = Precision.auto,
    device: DeviceOption = None,
    trust_remote_code: TrustOption = False,
) -> None:
    """Find the events in texts. Shows a table on a terminal, and otherwise writes JSON Lines."""
    if not inputs and not texts:
        raise RolecallError('There is nothing to read. Give files or folders, --text "...", or - for standard input.')
    if texts and given_triggers:
        raise RolecallError(
            "--text has no triggers to give. With --given-triggers, pass a file of records with events."
        )
    refuse_overwriting(inputs or [], output)
    from_files = read_inputs(inputs or [], keep_events=given_triggers, format=format, encoding=encoding)
    documents = chain(from_files, texts or [])
    options = pipeline_options(batch_size, unconstrained, precision, device, trust_remote_code)
    records = rolecall.load(model, **options).stream(documents, given_triggers=given_triggers)
    if output is None and sys.stdout.isatty():
        print_events(records)
        return
    count = write_records(counted(records), output, delimiter=delimiter)
    if output is not None:
        logger.info("Wrote %s %s to %s.", f"{count:,}", "record" if count == 1 else "records", output)
