"""Which of a table's columns, or of a JSON object's keys, hold the text and the id."""

import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

from dataset_scripts.io.csv_rows import DELIMITERS, Header, no_header, possible_headers, split
from rolecall_core.errors import RolecallError
from rolecall_core.values import show

_NO_DELIMITER = "\x1f"  # A spreadsheet that saves one column leaves the other two delimiters unquoted.
_COLUMN_NAME = re.compile(r"[\w-]+( [\w-]+){0,2}")
_LABEL_KEYS = {"type", "trigger", "arguments", "kind"}
_RECORD_LISTS = ("events", "sentences", "words", "invalid")


def key_of(column: str) -> str:
    return column.strip().lower()


@dataclass(frozen=True)
class Columns:
    """The columns that the user named, if any."""

    text: tuple[str, ...] = ()
    id: str | None = None

    @property
    def named(self) -> list[str]:
        return [*self.text, *filter(None, [self.id])]

    def to_record(self, row: Mapping[str, Any], *, may_be_empty: bool = False) -> dict[str, Any]:
        """Return an unchecked record, with the other columns in its `meta`."""
        wanted, id_key = [key_of(name) for name in self.text] or ["text"], key_of(self.id or "id")
        own: dict[str, Any] = {}
        meta: dict[str, Any] = {}
        for column, value in row.items():
            if value is None or value != value:  # pandas writes NaN for an empty cell
                continue
            key = key_of(column)
            if key in wanted or key == id_key or self._is_the_records(key, value):
                if own.setdefault(key, value) is not value:
                    raise RolecallError(f"the row has {show(key)} twice, in different spellings. Keep one.")
            else:
                meta[column] = value
        identifier = own.get(id_key)
        if isinstance(identifier, UUID | Decimal | date):
            identifier = str(identifier)
        parts = {key: own.pop(key) for key in wanted if key in own}
        if not parts and not may_be_empty:
            if any(key_of(column) in wanted for column in row):
                raise RolecallError(f'{show(wanted[0])} is null. Give the row a text, or "" if it has none.')
            raise missing_column(wanted[0], row)
        for key, part in parts.items():
            if not isinstance(part, str):
                raise RolecallError(f"{show(key)} must be text, but it is {show(part)}.")
        own.pop(id_key, None)
        inner = _as_object(own.pop("meta", {})) or {}
        if clash := next((key for key in meta if key in inner and inner[key] != meta[key]), None):
            raise RolecallError(f'{show(clash)} has one value in the row and another in its "meta". Rename one.')
        text = "\n\n".join(filter(None, parts.values()))
        return {**own, "id": identifier, "text": text, "meta": {**inner, **meta} or None}

    def _is_the_records(self, key: str, value: object) -> bool:
        """An archive may have its own `words` (a count) or `events` (some tags)."""
        if key == "meta":
            return _as_object(value) is not None
        if key not in _RECORD_LISTS or not isinstance(value, list):
            return False
        if key in ("sentences", "words"):  # Offsets into one text say nothing of another.
            return not self.text and all(
                isinstance(item, list) and isinstance(item[0], int) for item in value[:1] if item
            )
        return all(isinstance(item, Mapping) and _LABEL_KEYS & set(map(key_of, item)) for item in value[:1])

    def find_header(self, head: list[str]) -> Header:
        wanted = {key_of(name) for name in (*(self.text or ["text"]), *filter(None, [self.id]))}
        for header in possible_headers(head):
            if wanted <= set(map(key_of, header.columns)) and (self.text or not _is_below_header(header, head)):
                return _named(header)
        if likely := _likely_header(head):
            lacking = sorted(wanted.difference(map(key_of, likely.columns))) or ["text"]
            raise missing_column(lacking[0], likely.columns, is_id=lacking[0] == key_of(self.id or ""))
        number, line = next(((number, line) for number, line in enumerate(head, 1) if line.strip()), (0, ""))
        name = line.strip().strip('"')
        if not (len(name) <= 40 and _COLUMN_NAME.fullmatch(name)):
            raise no_header(head, "Add one that names a column text. For a plain file of texts, add --format lines.")
        if lacking := [column for column in self.named if key_of(column) != key_of(name)]:
            raise missing_column(lacking[0], [name], is_id=lacking[0] == self.id)
        return Header(number, _NO_DELIMITER, [name])


def missing_column(name: str, columns: Collection[str], *, is_id: bool = False) -> RolecallError:
    listed = ", ".join(show(column) for column in list(columns)[:50] if column) or "none"
    remedy = "the id's with --id-column" if is_id else "the text's with --text-column, once for each part"
    return RolecallError(f"there is no column {show(name)}. The columns are: {listed}. Name {remedy}.")


def _as_object(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, Mapping) else None


def _named(header: Header) -> Header:
    if len(header.columns) == 1:
        return Header(header.line, _NO_DELIMITER, [header.columns[0].strip()])
    columns = [column.strip() or f"column {number}" for number, column in enumerate(header.columns, 1)]
    return header._replace(columns=columns)


def _is_below_header(header: Header, head: list[str]) -> bool:
    """A row may hold the word "text" too. A title is narrower than the table, but a header is not."""
    if len(header.columns) == 1:  # It may also be a title.
        return (likely := _likely_header(head)) is not None and likely.line != header.line + 1
    above = (split(line, header.delimiter) for line in head[: header.line - 1])
    return any(len(row) == len(header.columns) and all(map(_COLUMN_NAME.fullmatch, row)) for row in above)


def _likely_header(head: list[str]) -> Header | None:
    """Find the first full row, where a delimiter cuts nearly all rows into one number of cells."""
    for delimiter in reversed(DELIMITERS):
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += (row for row in csv.reader(head, delimiter=delimiter) if any(map(str.strip, row)))
        for width, count in Counter(map(len, rows)).most_common(1):
            if width > 1 and count >= 0.8 * len(rows) - 1:
                for header in possible_headers(head):
                    cells = header.columns
                    if header.delimiter == delimiter and len(cells) == width and all(map(str.strip, cells[1:])):
                        return header
    return None
