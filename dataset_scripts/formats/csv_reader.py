"""Labels in a spreadsheet, with a row for each argument."""

from functools import cache
from pathlib import Path

from dataset_scripts.formats.csv_events import RowEvents
from dataset_scripts.formats.csv_spans import offsets
from dataset_scripts.formats.json_fields import check_event_count
from dataset_scripts.io.csv_rows import Header, Row, Table, no_header, possible_headers, snake_case
from dataset_scripts.io.reading import PlacedRecords, Reading
from dataset_scripts.io.split_folders import SPLIT_OF
from dataset_scripts.io.xlsx_rows import Sheet, read_sheets
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.quoted_events import QuotedEvents
from rolecall_core.record import CHECKED, Record
from rolecall_core.values import check_yes_or_no, show

SUFFIXES = (".csv", ".tsv")
COLUMNS = (
    *("document", "id", "text", "sentence", "event_id", "type", "trigger", "role", "argument", "attributes"),
    *("trigger_start", "trigger_end", "argument_start", "argument_end", "event_score", "argument_score", "meta"),
    CHECKED,
)
WORD_COLUMNS = ("text", "sentence", "type", "trigger", "role", "argument", "attributes")
INVALID_IN_META = "invalid_generations"  # Scoring needs a record's `invalid`, but a reviewer needs no column for it.

# Each stands for its column where the file lacks that one.
_OTHER_NAMES = {
    "id": ("doc_id", "document_id"),
    "text": ("sentence",),
    "type": ("event_type", "event"),
    "trigger": ("trigger_text", "trigger_word"),
    "role": ("argument_role", "arg_role"),
    "argument": ("argument_text", "arg", "arg_text"),
    "argument_start": ("arg_start", "start"),
    "argument_end": ("arg_end", "end"),
    "event_id": ("event",),
}
_HEADER = "Name the columns text, type, trigger, role and argument, with commas, semicolons or tabs between them."


def read_csv(files: list[Path], reading: Reading) -> PlacedRecords:
    for file in files:
        yield from reading.until_broken(_read_file(file, reading))


def read_xlsx(files: list[Path], reading: Reading) -> PlacedRecords:
    for file in files:
        yield from reading.until_broken(_read_workbook(file, reading))


def find_header(head: list[str], needed: tuple[str, ...] = ("text", "type")) -> Header:
    for header in possible_headers(head):
        columns = snake_case(header.columns)
        for column, others in _OTHER_NAMES.items():
            if column not in columns and (other := next((name for name in others if name in columns), None)):
                columns[columns.index(other)] = column
        if set(needed) <= set(columns):
            return header._replace(columns=columns)
    raise no_header(head, _HEADER)


def read_table(table: Table | Sheet, reading: Reading, texts: set[str] | None = None) -> PlacedRecords:
    """`texts` are those of a workbook's earlier sheets."""
    others = [show(column) for column in table.columns if column and column not in COLUMNS]
    if others and reading.needs_labels:
        reading.note(f"Files whose columns {', '.join(others)} are kept in meta, and not read as labels", table.name)
    texts = set() if texts is None else texts
    for rows in _group(table):
        with reading.row(place := rows[0].place):
            if record := _read_document(rows, reading):
                is_copy = record["text"] in texts and reading.needs_labels and "document" not in rows[0].cells
                reading.note("Texts read again as another document, because their id or sheet differs", place, is_copy)
                texts.add(record["text"])
                yield place, record


def _read_file(file: Path, reading: Reading) -> PlacedRecords:
    yield from read_table(Table(file, reading, find_header), reading)


def _read_workbook(file: Path, reading: Reading) -> PlacedRecords:
    texts: set[str] = set()
    splits: set[str | None] = set()
    for number, sheet in enumerate(read_sheets(file, reading, find_header, WORD_COLUMNS)):
        splits.add(SPLIT_OF.get(sheet.title.strip().lower()))
        if len(splits) > 1:
            raise RolecallError(
                f"{file}: its sheets seem to be different splits, but a file is read as one. "
                "Save them in a folder as train.xlsx, dev.xlsx and test.xlsx, or rename the sheets."
            )
        reading.note("Further sheets read into the same split", sheet.name, number > 0)
        yield from read_table(sheet, reading, texts)


def _group(table: Table | Sheet) -> list[list[Row]]:
    """Gather each document's rows, wherever they stand. A row that names no document continues the one above."""
    strip = cache(str.strip)  # In a workbook, many rows may share one long text.
    named = [
        (row, [(column, strip(row.cells[column])) for column in ("id", "document", "text") if column in row.cells])
        for row in table
    ]
    # A row with only a number or a text belongs to the document that has it: the nearest above, or else the first.
    stands_for = {name: names[0] for _, names in reversed(named) for name in names[1:]}
    documents: dict[tuple[str, str], list[Row]] = {}
    key = ("text", "")
    for row, names in named:
        if names:
            key = names[0]
            while key in stands_for:
                key = stands_for[key]
            stands_for.update(dict.fromkeys(names[1:], key))
        documents.setdefault(key, []).append(row)
    return list(documents.values())


def _read_document(rows: list[Row], reading: Reading) -> Record | None:
    """Return None if any of the rows is faulty: the rest would be an incompletely labelled text."""
    first: dict[str, str] = {}
    for row in rows:
        first = row.cells | first
    # Only a written table, which numbers its documents, holds empty texts. Elsewhere this is a footer or a stray note.
    if "text" not in first and reading.needs_labels and not first.get("document", "").strip().isdecimal():
        raise RolecallError(
            'the row has no "text", and no other row of its document has. Fill it in, or delete the row.'
        )
    numbered = {row.cells["document"].strip() for row in rows if {"document", "id"} <= row.cells.keys()}
    if len(numbered) > 1:
        raise RolecallError(
            f"the documents {' and '.join(sorted(numbered)[:2])} have the same id, {show(first['id'])}. "
            "Give each its own id, or both one number."
        )
    saved = first.get("text", "")
    meta = {column: cell for column, cell in first.items() if column not in COLUMNS}
    fields = {"id": first["id"].strip() if "id" in first else None, "meta": first.get("meta")}
    record = check_record({**fields, "text": _text_as_labelled(saved, rows)}, rows[0].place)
    _restore_invalid(record, rows[0].place, reading)
    if meta:
        record["meta"] = record.get("meta", {}) | meta
    reading.note(
        "Texts read with the line ends that their offsets count, LF or CRLF", rows[0].place, record["text"] != saved
    )
    events, sound = RowEvents(record["text"], reading.spellings, lenient=reading.lenient), 0
    marks = set()
    for place, cells, _, fault in rows:
        with reading.row(place):
            if fault:
                raise RolecallError(fault)
            if (own := cells.get("text", saved)) != saved and own.rstrip() != saved.rstrip():
                raise RolecallError(
                    f"the text differs from that at {rows[0].place}. Make them the same, or give each its own id."
                )
            if reading.needs_labels:
                events.add(cells, place)
                marks |= {check_yes_or_no(cells[CHECKED], f'"{CHECKED}"')} if CHECKED in cells else set()
            sound += 1
        check_event_count(len(events.found))
    if sound < len(rows):
        return None
    if marks:
        record.setdefault("meta", {})[CHECKED] = all(marks)
    found = QuotedEvents(record).place(events.found) if reading.lenient else events.found
    return check_record({**record, "events": found}, rows[0].place)


def _restore_invalid(record: Record, place: str, reading: Reading) -> None:
    if entries := record.get("meta", {}).pop(INVALID_IN_META, None):
        if not record["meta"]:
            del record["meta"]
        try:
            record["invalid"] = check_record({"text": record["text"], "invalid": entries}, place)["invalid"]
        except RolecallError:  # A reviewer may shorten a text.
            reading.note(f"Documents read without their {INVALID_IN_META}, which no longer fit the text", place)


def _text_as_labelled(saved: str, rows: list[Row]) -> str:
    """An editor or git may have turned the line breaks inside a cell into CRLF, and LibreOffice turns CRLF into LF."""
    if "\n" not in saved:
        return saved
    given = [
        (cells[what].splitlines()[0], int(start))
        for _, cells, *_ in rows
        for what in ("trigger", "argument")
        if what in cells and (start := offsets(cells, what)[0]) and start.isdecimal() and len(start) < 10
    ]
    forms = saved, (plain := saved.replace("\r\n", "\n")), plain.replace("\n", "\r\n")
    return next((text for text in forms if all(text.startswith(quote, start) for quote, start in given)), saved)
