"""Labels in a spreadsheet, with a row for each argument."""

from pathlib import Path

from dataset_scripts.csv_events import RowEvents
from dataset_scripts.csv_spans import offsets
from dataset_scripts.fields import check_event_count
from dataset_scripts.reading import PlacedRecords, Reading
from dataset_scripts.tables import Row, Table
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import show

SUFFIXES = (".csv", ".tsv")
COLUMNS = (
    *("document", "id", "text", "sentence", "event_id", "type", "trigger", "role", "argument", "attributes"),
    *("trigger_start", "trigger_end", "argument_start", "argument_end", "event_score", "argument_score", "meta"),
)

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


def _read_file(file: Path, reading: Reading) -> PlacedRecords:
    table = Table(file, reading.encoding, lambda names: _name_columns(names, reading.needs_labels), _HEADER)
    others = [show(column) for column in table.columns if column and column not in COLUMNS]
    if others and reading.needs_labels:
        reading.note(f"Files whose columns {', '.join(others)} are kept in meta, and not read as labels", str(file))
    if _has_labels(table.columns, reading.needs_labels):
        documents, own_columns = _group(table), set(COLUMNS)
    else:
        documents, own_columns = [[row] for row in table], {"id", "text", "meta"}
    texts = set()
    for rows in documents:
        with reading.row(place := rows[0].place):
            if record := _read_document(rows, own_columns, reading):
                is_copy = record["text"] in texts and reading.needs_labels and "document" not in rows[0].cells
                reading.note("Texts read again as another document, because their id differs", place, is_copy)
                texts.add(record["text"])
                yield place, record


def _name_columns(names: list[str], needs_labels: bool) -> list[str] | None:
    columns = list(names)
    for column, others in _OTHER_NAMES.items():
        if column not in columns and (other := next((name for name in others if name in columns), None)):
            columns[columns.index(other)] = column
    if not _has_labels(columns, needs_labels):
        columns = [column if column in ("id", "text") else name for column, name in zip(columns, names, strict=True)]
    return columns if "text" in columns and ("type" in columns or not needs_labels) else None


def _has_labels(columns: list[str], needs_labels: bool) -> bool:
    """In a table of texts to predict on, a column such as `type` or `start` alone is the text's own."""
    return needs_labels or {"type", "trigger"} <= set(columns)


def _group(table: Table) -> list[list[Row]]:
    """Gather each document's rows, wherever they stand. A row that names no document continues the one above."""
    named = [
        (row, [(column, row.cells[column].strip()) for column in ("id", "document", "text") if column in row.cells])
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


def _read_document(rows: list[Row], own_columns: set[str], reading: Reading) -> Record | None:
    """Return None if any of the rows is faulty: the rest would be an incompletely labelled text."""
    first: dict[str, str] = {}
    for row in rows:
        first = row.cells | first
    # Only a written table, which numbers its documents, holds empty texts. Elsewhere this is a footer or a stray note.
    if "text" not in first and reading.needs_labels and not first.get("document", "").strip().isdecimal():
        raise RolecallError(
            'the row has no "text", and no other row of its document has. Fill it in, or delete the row.'
        )
    saved = first.get("text", "")
    meta = {column: cell for column, cell in first.items() if column not in own_columns}
    fields = {"id": first["id"].strip() if "id" in first else None, "meta": first.get("meta")}
    record = check_record({**fields, "text": _text_as_labelled(saved, rows)}, rows[0].place)
    if meta:
        record["meta"] = record.get("meta", {}) | meta
    reading.note("Texts read with LF line ends, as their offsets count no CR", rows[0].place, record["text"] != saved)
    events, sound = RowEvents(record["text"]), 0
    for place, cells, fault in rows:
        with reading.row(place):
            if fault:
                raise RolecallError(fault)
            if cells.get("text", saved).rstrip() != saved.rstrip():
                raise RolecallError(
                    f"the text differs from that at {rows[0].place}. Make them the same, or give each its own id."
                )
            if reading.needs_labels:
                events.add(cells)
            sound += 1
        check_event_count(len(events.found))
    return check_record({**record, "events": events.found}, rows[0].place) if sound == len(rows) else None


def _text_as_labelled(saved: str, rows: list[Row]) -> str:
    """An editor or git may have turned the line breaks inside a cell into CRLF."""
    if "\r\n" not in saved:
        return saved
    given = [
        (cells[what], int(start))
        for _, cells, _ in rows
        for what in ("trigger", "argument")
        if what in cells and (start := offsets(cells, what)[0]) and start.isdecimal() and len(start) < 10
    ]
    if all(saved.startswith(quote, start) for quote, start in given):
        return saved
    text = saved.replace("\r\n", "\n")
    return text if all(text.startswith(quote, start) for quote, start in given) else saved
