"""`rolecall report`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rolecall.data.corpus import read_corpus
from rolecall.data.writing import check_delimiter
from rolecall_core.errors import RolecallError

from .filter_options import DATE_COLUMN_HELP, DATE_FORMAT_HELP, TAG_SEPARATOR_HELP
from .options import DataDirOption, DelimiterOption, MinScoreOption
from .page_files import PageOption, announce, check_page_file

logger = logging.getLogger("rolecall")


def report(
    events: Annotated[
        Path, typer.Argument(metavar="EVENTS", help="A folder that `extract` wrote, or a file of records.")
    ],
    output: PageOption = Path("report.html"),
    by: Annotated[str | None, typer.Option("--by", metavar="COLUMN", help="Set event types against its tags.")] = None,
    top: Annotated[
        int, typer.Option("--top", min=1, max=1000, help="How many tags, triggers, fillers and pairs.")
    ] = 15,
    exclude_tags: Annotated[
        list[str] | None, typer.Option("--exclude-tags", help="Tags to leave out, with commas between. Repeatable.")
    ] = None,
    tag_separator: Annotated[str | None, typer.Option("--tag-separator", help=TAG_SEPARATOR_HELP)] = None,
    date_column: Annotated[str | None, typer.Option("--date-column", help=f"{DATE_COLUMN_HELP} Or none.")] = None,
    date_format: Annotated[str | None, typer.Option("--date-format", help=DATE_FORMAT_HELP)] = None,
    gold: Annotated[
        str | None, typer.Option("--gold", metavar="NAME|PATH", help="Labels whose event types to show beside.")
    ] = None,
    as_plain: Annotated[
        list[str] | None,
        typer.Option(
            "--count-as-plain",
            metavar="ATTRIBUTES",
            help="Attributes that do not set an event apart, with commas between, or all. Repeatable.",
        ),
    ] = None,
    min_score: MinScoreOption = 0.0,
    data_dir: DataDirOption = None,
    delimiter: DelimiterOption = None,
) -> None:
    """Show what a corpus holds, in one HTML page and a folder of CSV tables.

    Events with an attribute, such as Negation, are counted apart from the plain ones.
    """
    from rolecall.pages.report.build import Settings, write_report

    check_page_file(output, [events, gold])
    if output.resolve().is_relative_to(events.resolve()):
        raise RolecallError(f"Other files in {events} would keep pandas from opening it. Give -o a name outside it.")
    if by is None and (exclude_tags or tag_separator):
        raise RolecallError("--exclude-tags and --tag-separator go with --by, which names the column of tags.")
    gold_events = None
    if gold is not None:
        gold_events = [event for record in read_corpus(gold, data_dir).records() for event in record["events"]]
    excluded = [tag.strip() for tags in exclude_tags or () for tag in tags.split(",") if tag.strip()]
    separator = check_delimiter(delimiter or ",")
    settings = Settings(
        top, by, tag_separator, excluded, date_column, date_format, gold_events, separator, min_score, as_plain or ()
    )
    folder, warnings = write_report(events, output, settings)
    for warning in warnings:
        logger.warning("%s", warning)
    logger.info("Wrote the tables to %s.", folder)
    announce(output)
