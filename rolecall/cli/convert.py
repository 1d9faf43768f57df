"""`rolecall convert`: any corpus that can be read, as complete records."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rolecall.data import CORPORA, expand_home, read_corpus
from rolecall.output import refuse_overwriting, write_records
from rolecall_core.errors import RolecallError

from .options import DataDirOption, DatasetArgument, FormatOption

logger = logging.getLogger("rolecall")


def convert(
    dataset: DatasetArgument,
    format: FormatOption = None,
    data_dir: DataDirOption = None,
    split: Annotated[
        str | None, typer.Option("--split", help="train, validation or test. Needed where there are several.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The .jsonl file to write, instead of standard output.")
    ] = None,
) -> None:
    """Check a corpus, and write it as JSON Lines with every span's offsets and text."""
    refuse_overwriting([] if dataset.lower() in CORPORA else [expand_home(dataset)], output)
    corpus = read_corpus(dataset, data_dir, format)
    if split is None and len(corpus.splits) > 1:
        raise RolecallError(f"{corpus.name} has the splits {', '.join(corpus.splits)}. Choose one with --split.")
    count = write_records(corpus.split(next(iter(corpus.splits)) if split is None else split), output)
    if output is not None:
        logger.info("Wrote %s %s to %s.", f"{count:,}", "record" if count == 1 else "records", output)
