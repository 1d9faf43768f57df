"""`rolecall convert`: any corpus that can be read, as complete records or for people to correct."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from dataset_scripts.formats.label_studio_writer import labelling_config
from rolecall.data.corpus import corpus_name, expand_home, read_corpus
from rolecall.data.selection import Selection
from rolecall.data.shard_stream import pick_from_folder, unfinished
from rolecall.data.shards import is_output
from rolecall.data.writing import OutputFormat, refuse_overwriting, write_records
from rolecall.scoring.scorer import keep_likely
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .filter_options import with_filters
from .options import (
    DataDirOption,
    DatasetArgument,
    DelimiterOption,
    EncodingOption,
    FormatOption,
    MinScoreOption,
    ToOption,
)

logger = logging.getLogger("rolecall")


@with_filters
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
    min_score: MinScoreOption = 0.0,
    *,
    selection: Selection,
) -> None:
    """Check a corpus, and write it as JSON Lines, labelled CSV, a workbook or Label Studio pre-annotations."""
    source = data_dir if corpus_name(dataset) else dataset
    refuse_overwriting([] if source is None else [expand_home(source)], output)
    records: Iterable[Record]
    if selection and source == dataset and split is None and is_output(folder := expand_home(dataset)):
        for note in unfinished(folder):
            logger.warning("%s", note)
        records = (record for _, record in pick_from_folder(folder, selection, min_score))
    else:
        corpus = read_corpus(dataset, data_dir, format, encoding, unique_ids=not selection)
        if split is None and len(corpus.splits) > 1:
            raise RolecallError(f"{corpus.name} has the splits {', '.join(corpus.splits)}. Choose one with --split.")
        whole = corpus.split(next(iter(corpus.splits)) if split is None else split)
        records = selection.pick_from(keep_likely(whole, min_score)).values()
    config = None
    if to == OutputFormat.label_studio:
        config = labelling_config(records := list(records))
    count = write_records(records, output, to, delimiter)
    if config:
        announce_config(config)
    if output is not None:
        logger.info("Wrote %s %s to %s.", f"{count:,}", "record" if count == 1 else "records", output)


def announce_config(config: str) -> None:
    logger.info("Give the Label Studio project this labelling config:\n%s", config)
