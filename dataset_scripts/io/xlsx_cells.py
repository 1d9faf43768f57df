"""The cells of an .xlsx file as text, through openpyxl."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from dataset_scripts.io.cell_escapes import (
    CONTINUED,
    EXCEL_ROW_LIMIT,
    LONG_CELLS,
    NOT_CONTINUED,
    UNCALCULATED,
    Cell,
    Lines,
)
from rolecall_core.errors import RolecallError

MOST_BYTES_HELD = 1_000_000_000

_PLAIN_NUMBER = re.compile(r"General|@|0+", re.IGNORECASE)


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl deletes each `x005F_`, after which the text `_x000D_` cannot be told from a carriage return."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append((Text.from_tree(node) or Text()).content)
                        node.clear()


class XlsxFile:
    def __init__(self, path: Path) -> None:
        self._path, self._files, self.is_damaged = path, ExitStack(), False
        self._wholes: dict[str, Cell] = {}
        self._book = self._open(data_only=False)
        sheets = (sheet for sheet in self._book.worksheets if sheet.title != LONG_CELLS)
        self.titles = {sheet.title: sheet.sheet_state == "visible" for sheet in sheets}  # and whether each is shown

    def close(self) -> None:
        self._files.close()

    def lines(self, title: str) -> Lines:
        for number, cells in self._lines(title):
            yield number, [self._whole(cell, number) for cell in cells]

    def _lines(self, title: str) -> Lines:
        results = None
        with self._parsing():
            for number, row in _rows(self._book[title]):
                if number > EXCEL_ROW_LIMIT:
                    raise ValueError(f"a sheet has over {EXCEL_ROW_LIMIT:,} rows")
                cells = list(map(_as_text, row))
                if formulas := [index for index, cell in enumerate(cells) if cell.kind == UNCALCULATED]:
                    results = results or _rows(self._results[title])
                    calculated = next(row for at, row in results if at == number)
                    for index in formulas:
                        if calculated[index].value is not None or calculated[index].data_type == "str":
                            cells[index] = _as_text(calculated[index])
                while cells and not cells[-1].text.strip() and title != LONG_CELLS:
                    cells.pop()
                if cells:
                    yield number, cells

    def _whole(self, cell: Cell, number: int) -> Cell:
        if not (mark := CONTINUED.search(cell.text[-100:])):
            return cell
        if mark[1] not in self._rests:
            raise RolecallError(f"{self._path}, row {number}: {NOT_CONTINUED}")
        if cell.text not in self._wholes:  # A document's rows repeat its text, and share one copy.
            self._wholes[cell.text] = Cell(cell.text.removesuffix(mark[0]) + self._rests[mark[1]])
        return self._wholes[cell.text]

    @cached_property
    def _rests(self) -> dict[str, str]:
        """Each row of the sheet has a long cell's number, and then its rest in parts."""
        lines = self._lines(LONG_CELLS) if LONG_CELLS in self._book else ()
        return {cells[0].text: "".join(cell.text for cell in cells[1:]) for _, cells in lines}

    @cached_property
    def _results(self) -> Any:
        """openpyxl shows either formulas or their results, and a missing result looks like an empty cell."""
        return self._open(data_only=True)

    def _open(self, *, data_only: bool) -> Any:
        stream = self._files.enter_context(self._path.open("rb"))
        with self._parsing(), warnings.catch_warnings(action="ignore"):  # of styles and the like, which do not matter
            reader = _Reader(stream, read_only=True, data_only=data_only, keep_links=False)
            held = (part.file_size for part in reader.archive.infolist() if "worksheets/" not in part.filename)
            if max(held, default=0) > MOST_BYTES_HELD:
                raise RolecallError(f"{self._path}: its texts unpack to over 1 GB. Split it, or save it as CSV.")
            reader.read()
            if len(reader.wb.sheetnames) < len(reader.parser.sheets):
                raise ValueError("a sheet is missing")
            return reader.wb

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # openpyxl passes on whatever zipfile, zlib, expat or its own code raises
            self.is_damaged = True
            self.close()
            if isinstance(error, RolecallError):
                raise
            raise RolecallError(
                f"{self._path}: this is no readable workbook ({error.__cause__ or error}). "
                "Open it in a spreadsheet, and save it as .xlsx without a password."
            ) from None


def _rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs state too small a size, and the rest would be left out.
    rows = enumerate(sheet.iter_rows(), start=1)
    while True:
        with warnings.catch_warnings(action="ignore"):  # that a drop-down list would be lost on saving, and the like
            row = next(rows, None)
        if row is None:
            return
        yield row


def _as_text(cell: Any) -> Cell:
    value = cell.value
    if cell.data_type == "f":
        return Cell(value if isinstance(value, str) else "=", UNCALCULATED)
    if value is None or isinstance(value, str):
        text = unescape(value or "")
        if text != value:  # an emoji may be escaped as its two halves
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        return Cell(text, "an error" if cell.data_type == "e" else None)
    if isinstance(value, bool):
        return Cell(str(value).upper(), "a truth value")
    if isinstance(value, date | time | timedelta):
        day = value.date() if isinstance(value, datetime) and value.time() == time() else value
        return Cell(str(day), "a date or a time")
    number = str(int(value)) if value == int(value) and abs(value) < 1e21 else str(value)
    if _PLAIN_NUMBER.fullmatch(cell.number_format):
        return Cell(number.zfill(cell.number_format.count("0")))
    return Cell(number, "a formatted number")
