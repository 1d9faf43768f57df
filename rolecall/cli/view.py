"""`rolecall view`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rolecall.data.corpus import read_predictions, read_split
from rolecall.data.shard_sample import draw, sample_folder
from rolecall.data.shards import is_output, written_shards
from rolecall.scoring.pairing import pair_documents

from .options import EncodingOption, FormatOption, MinScoreOption
from .page_files import PageOption, announce, check_page_file

logger = logging.getLogger("rolecall")

FOLDER_SAMPLE = 1000


def view(
    records: Annotated[str, typer.Argument(metavar="RECORDS", help="Labels or predictions, or a folder of shards.")],
    output: PageOption = Path("events.html"),
    gold: Annotated[str | None, typer.Option("--gold", help="Mark what is correct, missed and spurious.")] = None,
    sample: Annotated[
        int | None,
        typer.Option(
            "--sample", min=1, help=f"Show this many, at random. By default all, or {FOLDER_SAMPLE:,} from shards."
        ),
    ] = None,
    min_score: MinScoreOption = 0.0,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Show texts with their triggers and arguments marked, in one HTML page.

    With --gold, --format and --encoding apply to the gold.
    """
    from rolecall.pages.view import page_of

    check_page_file(output, [records, gold])
    path, expected, notes = Path(records), None, []
    sample = sample or (FOLDER_SAMPLE if is_output(path) else None)
    if sample and is_output(path) and gold is None:
        shown, total = sample_folder(path, sample)
        shards, planned = written_shards(path)
        notes += [f"The run is unfinished: it has {len(shards):,} of its {planned:,} shards."] * (len(shards) < planned)
    else:
        found = read_split(records, format, encoding, unique_ids=False) if gold is None else read_predictions(records)
        if gold is not None:
            expected = read_split(gold, format, encoding)
            found = [predicted for _, predicted in pair_documents(expected, found)]
        total = len(found)
        shown = {number: found[number] for number in draw(total, sample or total)}
    if len(shown) < total:
        notes.append(f"This is a random sample of {len(shown):,} out of {total:,} documents.")
    for note in notes:
        logger.info("%s", note)
    page_of(shown, expected, f"Events in {path.resolve().name}", min_score, " ".join(notes)).save(output)
    announce(output)
