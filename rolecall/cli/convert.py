"""`rolecall convert`: any corpus that can be read, as complete records."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rolecall.data import CORPORA, FORMATS, expand_home, read_corpus
from rolecall.output import refuse_overwriting, write_records
from rolecall_core.errors import RolecallError

logger = logging.getLogger("rolecall")


def convert(
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="NAME|PATH",
            help=f"A named corpus ({', '.join(CORPORA)}), a file, a folder, or - for standard input.",
        ),
    ],
    format: Annotated[
        str | None, typer.Option("--format", help=f"{' or '.join(FORMATS)}. By default, the files' suffixes tell.")
    ] = None,
    data_dir: Annotated[Path | None, typer.Option("--data-dir", help="The folder that holds a named corpus.")] = None,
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
