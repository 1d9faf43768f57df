"""The rows of an .xlsx workbook's sheets, in the form of a CSV file's."""

import csv
import io
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from dataset_scripts.io.cell_escapes import UNCALCULATED, Cell, Lines
from dataset_scripts.io.csv_rows import (
    LINES_SEARCHED,
    Header,
    Row,
    describe_repeats,
    is_filled,
    name_cells,
    repeats_header,
    snake_case,
)
from dataset_scripts.io.reading import Reading
from rolecall_core.errors import RolecallError
from rolecall_core.values import show

SUFFIXES = (".xlsx",)


class Sheet:
    """It has a `Table`'s name, columns and rows."""

    def __init__(
        self,
        name: str,
        title: str,
        lines: Lines,
        reading: Reading,
        find_header: Callable[[list[str]], Header],
        words: Collection[str],
    ) -> None:
        head = list(islice(lines, LINES_SEARCHED))
        width = max(len(cells) for _, cells in head)
        try:
            header = find_header([_as_csv(cells, width) for _, cells in head])
        except RolecallError as error:
            raise RolecallError(f"{name}: {error}") from None
        self.name, self.title, self.columns, self._reading, self._words = name, title, header.columns, reading, words
        self._header_row, cells = head[header.line - 1]
        self._header, self._lines = snake_case([text for text, _ in cells]), chain(head[header.line :], lines)

    def __iter__(self) -> Iterator[Row]:
        if fault := describe_repeats(self.columns):
            raise RolecallError(f"{self.name}, row {self._header_row}: {fault}")
        for number, cells in self._lines:
            place, texts = f"{self.name}, row {number}", [text for text, _ in cells]
            if not repeats_header(texts, self._header):
                filled, fault = name_cells(self.columns, texts), self._describe_values(cells)
                unread = sum(map(is_filled, texts)) - len(filled)
                self._reading.note("Cells left unread, as their column has no name", place, unread)
                if filled or fault:
                    yield Row(place, filled, len(self.columns), fault)

    def _describe_values(self, cells: list[Cell]) -> str | None:
        for column, (text, kind) in zip(self.columns, cells, strict=False):
            if column and kind and (kind == UNCALCULATED or column in self._words):
                return (
                    f"the cell under {show(column)} holds {kind}, {show(text)}. "
                    "Give the column the format Text, and type the cell again."
                )
        return None


def read_sheets(
    path: Path, reading: Reading, find_header: Callable[[list[str]], Header], words: Collection[str] = ()
) -> Iterator[Sheet]:
    """Yield each visible sheet that has a header. Its rows can be read until the next sheet is asked for.

    `find_header` gets the first rows as lines of CSV. A date comes as ISO text, or under `words` as a fault.
    """
    from dataset_scripts.io.xlsx_cells import XlsxFile

    refusals, unread, has_table = [], [], False
    with closing(XlsxFile(path)) as file:
        for title, is_visible in file.titles.items():
            name = f"{path}, sheet {show(title)}" if len(file.titles) > 1 else str(path)
            if (first := next(lines := file.lines(title), None)) is None:
                continue
            try:
                sheet = Sheet(name, title, chain([first], lines), reading, find_header, words) if is_visible else None
            except RolecallError as error:
                if file.is_damaged:
                    raise
                sheet = None
                refusals.append(error)
            if sheet is None:
                unread.append(title)
            else:
                has_table = True
                yield sheet
    if not has_table:
        raise (
            refusals[0] if refusals else RolecallError(f"{path}: its visible sheets are empty. Fill in or unhide one.")
        )
    names = ", ".join(map(show, unread))
    reading.note(f"Sheets left unread, as they are hidden or lack the header ({names})", str(path), len(unread))


def _as_csv(cells: list[Cell], width: int) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow([text for text, _ in cells] + [""] * (width - len(cells)))
    return line.getvalue()
