"""`rolecall convert`: any corpus that can be read, as complete records or for people to correct."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from dataset_scripts.formats.label_studio_writer import labelling_config
from rolecall.data.corpus import corpus_name, expand_home, read_corpus
from rolecall.data.writing import OutputFormat, refuse_overwriting, write_records
from rolecall_core.errors import RolecallError

from .options import DataDirOption, DatasetArgument, DelimiterOption, EncodingOption, FormatOption, ToOption

logger = logging.getLogger("rolecall")


def convert(
    dataset: DatasetArgument,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    data_dir: DataDirOption = None,
    split: Annotated[
        str | None, typer.Option("--split", help="train, validation or test. Needed where there are several.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The .jsonl, .csv or .xlsx file to write, instead of standard output."),
    ] = None,
    to: ToOption = None,
    delimiter: DelimiterOption = None,
) -> None:
    """Check a corpus, and write it as JSON Lines, labelled CSV, a workbook or Label Studio pre-annotations."""
    source = data_dir if corpus_name(dataset) else dataset
    refuse_overwriting([] if source is None else [expand_home(source)], output)
    corpus = read_corpus(dataset, data_dir, format, encoding)
    if split is None and len(corpus.splits) > 1:
        raise RolecallError(f"{corpus.name} has the splits {', '.join(corpus.splits)}. Choose one with --split.")
    records = corpus.split(next(iter(corpus.splits)) if split is None else split)
    count = write_records(records, output, to, delimiter)
    if to == OutputFormat.label_studio:
        announce_config(labelling_config(records))
    if output is not None:
        logger.info("Wrote %s %s to %s.", f"{count:,}", "record" if count == 1 else "records", output)


def announce_config(config: str) -> None:
    logger.info("Give the Label Studio project this labelling config:\n%s", config)
