"""`rolecall extract`."""

import logging
import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from rolecall.data.writing import check_output, refuse_overwriting, write_records
from rolecall.extraction.columns import Columns
from rolecall.extraction.documents import Documents
from rolecall.extraction.extractor import Extractor
from rolecall.extraction.run import Progress, into_folder, into_stream
from rolecall.extraction.survey import Survey
from rolecall.pages.wording import count_of, duration
from rolecall_core.errors import RolecallError

from .event_table import print_events
from .options import (
    BatchSizeOption,
    DelimiterOption,
    DeviceOption,
    EncodingOption,
    GivenTriggersOption,
    IdColumnOption,
    InputFormatOption,
    MinPrecisionOption,
    MinScoreOption,
    ModelArgument,
    NoEarlyExitOption,
    Precision,
    PrecisionOption,
    TextColumnsOption,
    TrustOption,
    UnconstrainedOption,
    pipeline_options,
)
from .progress import progress_bar

logger = logging.getLogger("rolecall")

REJECTS_STATUS = 3


def extract(
    model: ModelArgument,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[INPUT]...",
            help="Text, HTML, e-mail, JSON Lines, CSV, Excel or Parquet files, folders, Hub ids, or - for a pipe.",
        ),
    ] = None,
    texts: Annotated[list[str] | None, typer.Option("--text", help="A text to read. Repeatable.")] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="A .jsonl, .csv or .xlsx file, or a folder of Parquet that resumes."),
    ] = None,
    text_columns: TextColumnsOption = None,
    id_column: IdColumnOption = None,
    min_score: MinScoreOption = 0.0,
    min_precision: MinPrecisionOption = None,
    limit: Annotated[
        int | None, typer.Option("--limit", min=1, help="Try the first N documents, and project the time for all.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option("--ray", metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, auto or local.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Delete the shards of an earlier run in the output folder.")
    ] = False,
    given_triggers: GivenTriggersOption = False,
    delimiter: DelimiterOption = None,
    format: InputFormatOption = None,
    encoding: EncodingOption = "utf-8",
    batch_size: BatchSizeOption = None,
    unconstrained: UnconstrainedOption = False,
    no_early_exit: NoEarlyExitOption = False,
    precision: PrecisionOption = Precision.auto,
    device: DeviceOption = None,
    trust_remote_code: TrustOption = False,
) -> None:
    """Find the events in texts. Without -o, shows a table on a terminal, and otherwise writes JSON Lines."""
    if not inputs and not texts:
        raise RolecallError('There is nothing to read. Give files or folders, --text "...", or - for standard input.')
    if texts and given_triggers:
        raise RolecallError(
            "--text has no triggers to give. With --given-triggers, pass a file of records with events."
        )
    path, is_folder = (None, False) if output in (None, "-") else (Path(output or ""), _names_folder(output or ""))
    if ray and not is_folder:
        raise RolecallError("--ray writes shards. Give -o a folder on storage that all nodes share, such as events/.")
    if is_folder and delimiter:
        raise RolecallError("--delimiter is for CSV. Give -o a name that ends in .csv, or leave it out.")
    refuse_overwriting(map(Path, inputs or []), path)
    documents = Documents(
        inputs or [],
        texts or [],
        columns=Columns(tuple(text_columns or ()), id_column),
        format=format,
        encoding=encoding,
        keep_events=given_triggers,
        output=path,
    )
    options = pipeline_options(
        batch_size, unconstrained, precision, device, trust_remote_code, min_precision, no_early_exit
    )
    extractor = Extractor(model, options, given_triggers, min_score)
    is_table = path is None and sys.stdout.isatty() and output is None
    with progress_bar(show=path is not None or not sys.stdout.isatty()) as show:
        progress = Progress(show)
        if path is not None and is_folder:
            outcome = into_folder(extractor, documents, path, progress, limit=limit, overwrite=overwrite, ray=ray)
        else:
            check_output(path, delimiter=delimiter)
            write = (
                (lambda records, _: print_events(records)) if is_table else partial(write_records, delimiter=delimiter)
            )
            outcome = into_stream(extractor, documents, path, progress, limit=limit, write=write)
    path, found, rejects = outcome
    if path is not None or (progress.done.documents > 1 and not is_table):
        _summarise(progress, path)
    if warning := progress.done.words.warning():
        logger.warning(warning)
    if limit and found:
        _project(found, progress, extractor.seconds)
    if rejects.count:
        where = f" Their places and reasons are in {rejects.path}." if rejects.path else ""
        logger.warning("Rejected %s.%s", count_of(rejects.count, "row"), where)
        raise typer.Exit(REJECTS_STATUS)


def _names_folder(output: str) -> bool:
    path = Path(output)
    return output.endswith(("/", os.sep)) or path.is_dir() or not (path.suffix or path.exists())


def _summarise(progress: Progress, path: Path | None) -> None:
    done, seconds = progress.done, time.perf_counter() - progress.started
    logger.info(
        "Wrote %s with %s%s in %s (%s documents a second).%s%s",
        count_of(done.documents, "document"),
        count_of(done.events, "event"),
        f" to {path}" if path else "",
        duration(seconds),
        f"{done.documents / seconds:,.1f}",
        f" Kept {count_of(progress.kept, 'document')} from an earlier run." * bool(progress.kept),
        f' Generations listed under "invalid": {done.invalid:,}.' * bool(done.invalid),
    )


def _project(found: Survey, progress: Progress, model_seconds: float) -> None:
    if progress.kept:
        logger.info("No time is projected, as the sample was already extracted.")
        return
    seconds = model_seconds or time.perf_counter() - progress.started
    logger.info(
        "Projected time for all %s: about %s%s.",
        count_of(found.all_documents, "document"),
        duration(seconds * found.all_characters / max(found.characters, 1)),
        "" if model_seconds else " at most, as the workers' start is counted in",
    )
