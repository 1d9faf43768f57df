"""The rows of a CSV file as people save it: with any of three delimiters, under a title, among empty rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dataset_scripts.io.cell_escapes import CONTINUED, NOT_CONTINUED, unguard
from dataset_scripts.io.files import describe_bad_byte, name_of, stream_text
from dataset_scripts.io.reading import Reading
from rolecall_core.checks import MAX_CHARACTERS
from rolecall_core.errors import RolecallError
from rolecall_core.values import show

DELIMITERS = (",", ";", "\t")

LINES_SEARCHED = 50


class Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


class Row(NamedTuple):
    place: str
    cells: dict[str, str]  # by column, without the empty ones
    width: int
    fault: str | None = None


class BrokenRowError(RolecallError):
    """After it, the table can be iterated again, from the row's second line."""


class Table:
    def __init__(self, path: Path, reading: Reading, find_header: Callable[[list[str]], Header]) -> None:
        """`find_header` gets the first lines. Its error follows the file's name."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))
        self.name, self._encoding, self._is_adrift = name_of(path), reading.encoding, False
        lines = stream_text(path, reading.encoding, reading.errors)
        head = list(islice(lines, LINES_SEARCHED))
        try:
            self._header_line, delimiter, self.columns = find_header(head)
        except RolecallError as error:
            cause = describe_bad_byte("".join(head[:1]), reading.encoding)
            raise RolecallError(f"{self.name}, line 1: {cause}" if cause else f"{self.name}: {error}") from None
        line = head[self._header_line - 1]
        self._header = snake_case(split(line, delimiter))
        if fault := describe_bad_byte(line, reading.encoding) or describe_repeats(self.columns):
            raise RolecallError(f"{self.name}, line {self._header_line}: {fault}")
        self._lines, self._line, self._delimiter = lines, self._header_line, delimiter
        self._waiting, self._taken = deque(head[self._header_line :]), list[str]()
        self._new_reader = partial(
            csv.reader, delimiter=delimiter, skipinitialspace=f"{delimiter} " in line, strict=True
        )
        self._reader = self._new_reader(self._feed())

    def __iter__(self) -> Iterator[Row]:
        while True:
            place = f"{self.name}, line {self._line + 1}"
            if (cells := self._next_cells(place)) is None:
                return
            if any(map(str.strip, cells)) and not repeats_header(cells, self._header):
                fault = describe_bad_byte("".join(cells), self._encoding) or self._misfit(cells)
                is_cut = any(cell.endswith("]") and CONTINUED.search(cell[-100:]) for cell in cells)
                yield Row(place, name_cells(self.columns, cells), len(cells), NOT_CONTINUED if is_cut else fault)

    def _feed(self) -> Iterator[str]:
        while line := self._waiting.popleft() if self._waiting else next(self._lines, ""):
            self._taken.append(line)
            yield line

    def _next_cells(self, place: str) -> list[str] | None:
        """A stray quote costs its own line, and not the rows that it would swallow."""
        taken = self._taken = []
        try:
            cells, cause = next(self._reader, None), None
        except csv.Error as error:
            cells, cause = None, str(error)
        if cause is None and not (len(taken) > 1 and all(map(self._is_plain_row, taken))):
            self._line += len(taken)
            return cells
        self._line += 1
        self._waiting.extendleft(reversed(taken[1:]))
        self._reader = self._new_reader(self._feed())
        if self._is_plain_row(taken[0]):
            return taken[0].rstrip("\r\n").split("\t")
        self._is_adrift = True
        raise BrokenRowError(
            f"{place}: this is not valid CSV ({cause}). Put a cell that holds quotes in quotes, and double those "
            f"inside it. A text may have {MAX_CHARACTERS:,} characters."
        )

    def _is_plain_row(self, line: str) -> bool:
        """Many programs write tab-separated files in which a quote is just a quote."""
        return self._delimiter == "\t" and line.count("\t") == len(self.columns) - 1

    def _misfit(self, cells: list[str]) -> str | None:
        self._is_adrift &= len(cells) != len(self.columns)
        if self._is_adrift:
            return "this may be the rest of the row above, which is not valid CSV. Repair that one."
        if not any(map(str.strip, cells[len(self.columns) :])):
            return None
        return (
            f"the row has {len(cells)} cells, but the header has {len(self.columns)}. "
            "Put a cell that holds the delimiter in quotes."
        )


def is_filled(cell: str) -> bool:
    return cell != "" and not cell.isspace()


def name_cells(columns: list[str], cells: list[str]) -> dict[str, str]:
    return {column: unguard(cell) for column, cell in zip(columns, cells, strict=False) if column and is_filled(cell)}


def repeats_header(cells: list[str], header: list[str]) -> bool:
    return snake_case([cells[0][:100]]) == header[:1] and snake_case(cells) == header


def describe_repeats(columns: list[str]) -> str | None:
    repeated = [column for column, count in Counter(columns).items() if column and count > 1]
    return f"several columns hold {show(repeated[0])}. Keep one." if repeated else None


def possible_headers(head: list[str]) -> Iterator[Header]:
    for number, line in enumerate(head, start=1):
        for delimiter in DELIMITERS:
            yield Header(number, delimiter, split(line, delimiter))


def no_header(head: list[str], remedy: str) -> RolecallError:
    first = next((line.strip() for line in head if line.strip()), "")
    return RolecallError(f"the file has no header row; it starts with {show(first)}. {remedy}")


def split(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return []


def snake_case(cells: list[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", cell).lower())) for cell in cells]
