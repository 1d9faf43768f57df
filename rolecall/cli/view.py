"""`rolecall view`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rolecall.data.corpus import read_predictions, read_split
from rolecall.data.selection import Selection
from rolecall.data.shard_sample import draw, sample_folder
from rolecall.data.shard_stream import pick_from_folder, sample_stream, unfinished
from rolecall.data.shards import is_output
from rolecall.pages.wording import source_name
from rolecall.scoring.scorer import keep_likely
from rolecall_core.record import Record

from .filter_options import with_filters
from .options import EncodingOption, FormatOption, MinScoreOption
from .page_files import PageOption, announce, check_page_file

logger = logging.getLogger("rolecall")

FOLDER_SAMPLE = 1000


@with_filters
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
    *,
    selection: Selection,
) -> None:
    """Show texts with their triggers and arguments marked, in one HTML page.

    With --gold, --format and --encoding apply to the gold.
    """
    from rolecall.pages.view import in_order_of, page_of

    check_page_file(output, [records, gold])
    path, expected, notes = Path(records), None, []
    sample = sample or (FOLDER_SAMPLE if is_output(path) else None)
    if sample and is_output(path) and gold is None:
        notes += unfinished(path)
        if selection:
            shown, total = sample_stream(pick_from_folder(path, selection, min_score), sample)
        else:
            shown, total = sample_folder(path, sample)
            shown = dict(zip(shown, keep_likely(list(shown.values()), min_score), strict=True))
    else:
        found = read_split(records, format, encoding, unique_ids=False) if gold is None else read_predictions(records)
        if gold is not None:
            expected = read_split(gold, format, encoding)
            found = in_order_of(expected, found)
        found = keep_likely(found, min_score)
        places = list(
            selection.pick_from(found if expected is None else list(map(_both, expected, found, strict=True)))
        )
        total = len(places)
        shown = {places[number]: found[places[number]] for number in draw(total, sample or total)}
    if len(shown) < total:
        notes.append(f"This is a random sample of {len(shown):,} out of {total:,} documents.")
    for note in notes:
        logger.info("%s", note)
    page_of(shown, expected, f"Texts in {source_name(path)}", min_score, notes, selection).save(output)
    announce(output)


def _both(gold: Record, predicted: Record) -> Record:
    """A document is shown if the filters match either side."""
    meta = predicted.get("meta", {}) | gold.get("meta", {})
    return {"text": gold["text"], "events": gold["events"] + predicted["events"], "meta": meta}
