"""The rows of a CSV file as people save it: with any of three delimiters, under a title, among empty rows."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from dataset_scripts.cells import unguard
from dataset_scripts.files import name_of, stream_text
from rolecall_core.checks import MAX_CHARACTERS
from rolecall_core.errors import RolecallError
from rolecall_core.values import show

DELIMITERS = (",", ";", "\t")

_LINES_SEARCHED = 50


class Row(NamedTuple):
    place: str
    cells: dict[str, str]  # by column, without the empty ones
    fault: str | None = None


class Table:
    def __init__(
        self, path: Path, encoding: str, name_columns: Callable[[list[str]], list[str] | None], remedy: str
    ) -> None:
        """`name_columns` gets a line's cells in snake case, and returns None if they are not the header."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))
        self._name = name_of(path)
        lines = stream_text(path, encoding)
        head = list(islice(lines, _LINES_SEARCHED))
        for number, line in enumerate(head, start=1):
            for delimiter in DELIMITERS:
                self._header = _snake_case(_split(line, delimiter))
                if columns := name_columns(self._header):
                    self.columns, self._header_line = columns, number
                    self._refuse_repeats()
                    is_padded = f"{delimiter} " in line
                    rest = chain(head[number:], lines)
                    self._reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=is_padded, strict=True)
                    return
        first = next((line.strip() for line in head if line.strip()), "")
        raise RolecallError(f"{self._name} has no header row; it starts with {show(first)}. {remedy}")

    def __iter__(self) -> Iterator[Row]:
        while True:
            place = f"{self._name}, line {self._header_line + self._reader.line_num + 1}"
            try:
                cells = next(self._reader, None)
            except csv.Error as error:  # Where the next row starts is now unknown.
                raise RolecallError(
                    f"{place}: this is not valid CSV ({error}). Put a cell that holds quotes in quotes, and double "
                    f"those inside it. A text may have {MAX_CHARACTERS:,} characters."
                ) from None
            if cells is None:
                return
            if any(map(str.strip, cells)) and not self._repeats_header(cells):
                named = zip(self.columns, cells, strict=False)
                filled = {column: unguard(cell) for column, cell in named if column and cell.strip()}
                yield Row(place, filled, self._describe_surplus(cells))

    def _describe_surplus(self, cells: list[str]) -> str | None:
        if not any(map(str.strip, cells[len(self.columns) :])):
            return None
        return (
            f"the row has {len(cells)} cells, but the header has {len(self.columns)}. "
            "Put a cell that holds the delimiter in quotes."
        )

    def _repeats_header(self, cells: list[str]) -> bool:
        return max(map(len, cells)) < 100 and _snake_case(cells) == self._header

    def _refuse_repeats(self) -> None:
        if repeated := [column for column in self.columns if column and self.columns.count(column) > 1]:
            raise RolecallError(
                f"{self._name}, line {self._header_line}: several columns hold {show(repeated[0])}. Keep one."
            )


def _split(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return []


def _snake_case(cells: list[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", cell).lower())) for cell in cells]
