"""One file's rows, as unchecked records."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from pathlib import Path

from dataset_scripts.formats import csv_reader
from dataset_scripts.formats.detection import ROW_FORMATS, open_rows
from dataset_scripts.io.csv_rows import BrokenRowError, Header, Table
from dataset_scripts.io.files import (
    STANDARD_INPUT,
    check_decoded,
    describe_bad_byte,
    name_of,
    read_bytes,
    read_document,
    read_lines,
    stream_text,
)
from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import Reading
from dataset_scripts.io.xlsx_rows import Sheet, read_sheets
from rolecall_core.checks import MAX_CHARACTERS
from rolecall_core.errors import RolecallError

from .columns import Columns, key_of, missing_column
from .mail import read_mail
from .sources import file_kind
from .web_pages import read_page

_DOCUMENT_READERS = {"html": read_page, "eml": read_mail}
_JSON_START = re.compile(r'[\s\ufeff]*(\{|\[\s*([{"\]]|$)|$)')
_LABEL_COLUMNS = ("text", "type", "trigger")
_CUT_SHORT = "the row ends before the text's column. If it goes on from the row above, put that cell in quotes."
_READ_WHOLE = "Inputs read as one text (for a table, add --format csv; for a text on each line, --format lines)"


class FileReader:
    def __init__(self, reading: Reading, columns: Columns, format: str | None) -> None:
        self._reading, self._columns, self._format = reading, columns, format
        self._unmet = {key_of(name): name for name in columns.named}
        self._met: dict[str, None] = {}

    def kind_of(self, file: Path) -> str:
        if self._format is not None:
            return "JSON" if self._format in ROW_FORMATS else self._format
        if file == STANDARD_INPUT:
            start = sys.stdin.buffer.peek(256).decode(self._reading.encoding, "ignore")  # type: ignore[union-attr]
            return "JSON" if _JSON_START.match(start) else "csv" if self._columns.named else "text"
        return file_kind(file, None) or "JSON"

    def read(self, file: Path, kind: str) -> Rows:
        if kind in _DOCUMENT_READERS:
            return self._read_marked_up(file, kind)
        if kind in ("csv", "xlsx"):
            return self._read_tables(file, kind)
        whole = self._read_whole
        return {"text": whole, "brat": whole, "lines": self._read_lines}.get(kind, self._read_rows)(file)

    def check_columns(self) -> None:
        """A JSON row may lack a title. But if all do, its name is misspelt, and a part of each text would be lost."""
        if self._met and (name := next(iter(self._unmet.values()), None)):
            raise RolecallError(f"In the input, {missing_column(name, self._met, is_id=name == self._columns.id)}")

    def _read_whole(self, file: Path) -> Rows:
        encoding = self._reading.encoding
        if file == STANDARD_INPUT:
            text = "".join(islice(chain.from_iterable(stream_text(file, encoding)), MAX_CHARACTERS + 1))
            self._reading.note(_READ_WHOLE, name_of(file), self._format is None and "\n" in text.strip())
            yield name_of(file), text
        else:
            yield str(file), {"id": _id_of(file), "text": check_decoded(read_document(file, encoding), str(file))}

    def _read_marked_up(self, file: Path, kind: str) -> Rows:
        record = _DOCUMENT_READERS[kind](read_bytes(file), name_of(file), self._reading)
        yield name_of(file), {"id": _id_of(file), **record}

    def _read_lines(self, file: Path) -> Rows:
        for number, line in read_lines(file, self._reading.encoding, self._reading.errors):
            place = f"{name_of(file)}, line {number}"
            if fault := describe_bad_byte(line, self._reading.encoding):
                self._reading.fault(f"{place}: {fault}")
            else:
                yield place, line

    def _read_tables(self, file: Path, kind: str) -> Rows:
        reading, is_labelled = self._reading, False

        def find_header(head: list[str]) -> Header:
            nonlocal is_labelled
            try:
                header = csv_reader.find_header(head, _LABEL_COLUMNS)
            except RolecallError:
                if reading.needs_labels:
                    raise
            else:
                if is_labelled := reading.needs_labels or not self._columns.named:
                    return header
            return self._columns.find_header(head)

        for table in self._sheets(file, find_header) if kind == "xlsx" else [Table(file, reading, find_header)]:
            if is_labelled:
                what = "Tables read as labelled CSV, whose rows are grouped into documents"
                reading.note(what, table.name, not reading.needs_labels)
                yield from csv_reader.read_table(table, reading)
            else:
                yield from self._read_texts(table)

    def _sheets(self, file: Path, find_header: Callable[[list[str]], Header]) -> Iterable[Table | Sheet]:
        """A sheet of notes has one column too. So an only column is the text only if no sheet names another."""

        def find_text(head: list[str]) -> Header:
            header = find_header(head)
            if len(header.columns) == 1 and not self._columns.text and key_of(header.columns[0]) != "text":
                raise missing_column("text", header.columns)
            return header

        words = csv_reader.WORD_COLUMNS if self._reading.needs_labels else ()
        sheets = read_sheets(file, self._reading, find_text, words)
        try:
            return chain([next(sheets)], sheets)
        except RolecallError:
            return read_sheets(file, self._reading, find_header, words)

    def _read_texts(self, table: Table | Sheet) -> Rows:
        reading = self._reading
        self._meet(table.columns)
        columns = self._columns_for(table.columns, table.name)
        texts = set(map(key_of, columns.text or ["text"]))
        needed = min(number for number, column in enumerate(table.columns, 1) if key_of(column) in texts)
        while True:
            try:
                for place, cells, width, fault in table:
                    with reading.row(place):
                        if fault or width < needed:
                            raise RolecallError(fault or _CUT_SHORT)
                        reading.note("Rows with fewer cells than their header", place, width < len(table.columns))
                        yield place, columns.to_record(cells, may_be_empty=True)
                return
            except BrokenRowError as error:
                reading.fault(str(error))

    def _read_rows(self, file: Path) -> Rows:
        name, rows = open_rows(file, self._reading, self._format)
        if name != "records" and not self._columns.named:
            yield from ROW_FORMATS[name].read(rows, self._reading)
            return
        head = list(islice(rows, 20))
        keys = (key for _, row in head if isinstance(row, Mapping) for key in row)
        columns = self._columns_for(keys, name_of(file))
        met: dict[str, None] = {}
        for place, row in chain(head, rows):
            with self._reading.row(place):
                if isinstance(row, Mapping):
                    met |= dict.fromkeys(row) if columns.named else {}
                    row = columns.to_record(row)
                yield place, row
        self._meet(met)
        for name in columns.named:
            is_lacking = key_of(name) not in map(key_of, met)
            self._reading.note(f'Files in which no row has the column "{name}"', name_of(file), is_lacking)

    def _meet(self, columns: Iterable[str]) -> None:
        for column in columns:
            self._met[column] = None
            self._unmet.pop(key_of(column), None)

    def _columns_for(self, columns: Iterable[str], place: str) -> Columns:
        names = set(columns)
        if self._columns.text or len(names) != 1 or key_of(only := names.pop()) in ("text", "id"):
            return self._columns
        self._reading.note(f'Files whose only column, "{only}", is read as the text', place)
        return Columns((only,), self._columns.id)


def _id_of(file: Path) -> str | None:
    return None if file == STANDARD_INPUT else os.fsencode(file).decode(errors="backslashreplace")
