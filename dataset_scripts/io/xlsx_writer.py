"""Rows as an .xlsx workbook in which all text stays text, and stays whole."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from dataset_scripts.io.cell_escapes import (
    CONTINUED,
    EXCEL_CELL_LIMIT,
    EXCEL_ROW_LIMIT,
    LONG_CELLS,
    continued,
    excel_length,
    guard,
)
from rolecall_core.errors import RolecallError

# What XML cannot hold or would change, and the start of text that looks like the escape for those.
_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_START_SHOWN = 1000  # characters of a long cell
_PART = EXCEL_CELL_LIMIT // len("_x000D_")


def write_workbook(
    columns: Sequence[str], rows: Iterable[Iterable[object]], words: Sequence[str], stream: BinaryIO
) -> None:
    """The columns of `words` get the format Text, so that what is typed into them later stays text too."""
    book = _Book()
    sheet = book.workbook.create_sheet("labels")
    sheet.freeze_panes = "A2"
    for number, column in enumerate(columns, start=1):
        style = sheet.column_dimensions[get_column_letter(number)]
        style.width = 60 if column in ("text", "sentence") else 16
        style.number_format = "@" if column in words else "General"
    try:
        sheet.append([_text_cell(sheet, column, Font(bold=True)) for column in columns])
        for number, row in enumerate(rows, start=2):
            if number > EXCEL_ROW_LIMIT:
                raise RolecallError(f"A sheet holds {EXCEL_ROW_LIMIT:,} rows, and these are more. Write CSV instead.")
            sheet.append([_text_cell(sheet, book.fit(value)) if isinstance(value, str) else value for value in row])
    except BaseException:
        for unfinished in book.workbook.worksheets:
            with suppress(OSError):
                unfinished.close()
        raise
    book.workbook.save(stream)


class _Book:
    def __init__(self) -> None:
        self.workbook: Any = Workbook(write_only=True)
        self._count = 0
        self.fit = lru_cache(maxsize=32)(self._fit)  # A document's rows repeat its text, whose rest is written once.

    def _fit(self, text: str) -> str:
        """Return what stands in the text's cell. The rest of a long one goes to a sheet of its own."""
        # Reading skips blank cells, and takes guards off, since a CSV file may have been saved as a workbook.
        text = guard(text) if text.startswith("'") or text.isspace() else text
        if excel_length(_escape(text)) <= EXCEL_CELL_LIMIT and not CONTINUED.search(text[-100:]):
            return text
        sheet = self.workbook[LONG_CELLS] if self._count else self.workbook.create_sheet(LONG_CELLS)
        self._count += 1
        parts = (text[start : start + _PART] for start in range(_START_SHOWN, len(text), _PART))
        sheet.append([self._count, *(_text_cell(sheet, part) for part in parts)])
        return text[:_START_SHOWN] + continued(self._count)


def _text_cell(sheet: Any, text: str, font: Font | None = None) -> Any:
    cell = WriteOnlyCell(sheet, _escape(text))
    cell.data_type, cell.number_format = "s", "@"  # openpyxl takes =1+1 for a formula, and #N/A for an error
    if font:
        cell.font = font
    return cell


def _escape(text: str) -> str:
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
