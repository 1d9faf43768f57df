"""Records as a labelled table, to correct in a spreadsheet and read again."""

import csv
import io
import json
import logging
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from dataset_scripts.formats.csv_reader import COLUMNS, INVALID_IN_META, WORD_COLUMNS
from dataset_scripts.formats.csv_spans import NUMBER_OR_RANGE, RowSpans
from dataset_scripts.io.cell_escapes import EXCEL_CELL_LIMIT, excel_length, guard
from rolecall_core.record import CHECKED, Event, Record, Span

logger = logging.getLogger("rolecall")


def csv_lines(records: Iterable[Record], delimiter: str) -> Iterator[str]:
    """Yield the header after a byte-order mark, by which Excel knows UTF-8, and then the rows."""
    yield "\ufeff" + csv_line(COLUMNS, delimiter)
    too_long = 0
    for rows in _documents(records):
        for number, row in enumerate(rows):
            if number == 0:
                too_long += (is_long := excel_length(row["text"]) > EXCEL_CELL_LIMIT)
            elif is_long:
                del row["text"]
            yield csv_line(map(row.get, COLUMNS), delimiter)
    if too_long:
        logger.warning(
            "Texts over Excel's limit of %s characters a cell: %d. Each is written whole, on its first row alone. "
            "Excel would cut them, so write .xlsx instead, or edit the file in another program.",
            f"{EXCEL_CELL_LIMIT:,}",
            too_long,
        )


def write_xlsx(records: Iterable[Record], stream: BinaryIO) -> None:
    from dataset_scripts.io.xlsx_writer import write_workbook

    rows = (map(row.get, COLUMNS) for row in chain.from_iterable(_documents(records)))
    write_workbook(COLUMNS, rows, ("id", *WORD_COLUMNS), stream)


def _documents(records: Iterable[Record]) -> Iterator[list[dict[str, Any]]]:
    """Yield each record's rows."""
    left_out: set[str] = set()
    for number, record in enumerate(records, start=1):
        shared = {"document": number, "id": record.get("id"), "text": record["text"], **_meta_cells(record)}
        yield [shared | row for row in _event_rows(record)] or [shared]
        left_out |= record.keys() & {"sentences", "words"}
    if left_out:
        names = " or ".join(sorted(left_out))
        logger.warning("A table has no column for the records' %s. JSON Lines keeps all.", names)


def _meta_cells(record: Record) -> dict[str, Any]:
    """Whether the labels were checked stands in its own column alone, so that emptying that takes the mark back."""
    meta = record.get("meta", {})
    mark = {} if meta.get(CHECKED) is None else {CHECKED: "yes" if meta[CHECKED] else "no"}
    rest = {key: value for key, value in meta.items() if key not in (*mark, INVALID_IN_META)}
    if invalid := record.get("invalid"):
        rest[INVALID_IN_META] = invalid
    return {"meta": json.dumps(rest, ensure_ascii=False) if rest or record.get("meta") == {} else None, **mark}


def _event_rows(record: Record) -> Iterator[dict[str, Any]]:
    spans = RowSpans(record["text"])
    for number, event in enumerate(record["events"], start=1):
        marks = event.get("attributes", [])
        is_plain = not any("|" in mark or mark.startswith("[") for mark in marks)
        row = {
            "sentence": _sentence(event, spans),
            "event_id": number,
            "type": event["type"],
            "attributes": "|".join(marks) if is_plain else json.dumps(marks, ensure_ascii=False),
            "event_score": event.get("score"),
            **_span_cells(event["trigger"], "trigger"),
        }
        if not event["arguments"]:
            yield row
        for item in event["arguments"]:
            yield row | {"role": item["role"], "argument_score": item.get("score"), **_span_cells(item, "argument")}


def _span_cells(span: Span | None, what: str) -> dict[str, Any]:
    return {what: span["text"], f"{what}_start": span["start"], f"{what}_end": span["end"]} if span else {}


def _sentence(event: Event, spans: RowSpans) -> str:
    """Quote the event's sentence, or give its range where the words would not find it again."""
    if (trigger := event["trigger"]) is None:
        start, end = event["sentence"]
    else:
        index = max(bisect_right(spans.sentences, trigger["start"], key=lambda sentence: sentence[0]) - 1, 0)
        start, end = spans.sentences[index]
    words = spans.text[start:end]
    is_clear = spans.by_words.get(words) == [(start, end)] and not NUMBER_OR_RANGE.fullmatch(words)
    return words if is_clear and len(words) < 2000 else f"[{start}, {end}]"


def csv_line(values: Iterable[object], delimiter: str, guard: Callable[[str], str] = guard) -> str:
    # Where Excel expects semicolons, it expects a decimal comma. Quoting all text keeps it whole under any delimiter.
    point = "," if delimiter == ";" else "."
    cells = [
        guard(value)
        if isinstance(value, str)
        else str(value).replace(".", point)
        if isinstance(value, float)
        else value
        for value in values
    ]
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return line.getvalue()
