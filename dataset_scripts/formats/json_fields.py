"""The parts of other programs' JSON. Errors give the cause and the remedy; the caller adds the place."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import PlacedRecords, Reading
from rolecall_core.checks import MAX_EVENTS
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import check_list, show


class Fields:
    """A JSON object whose keys may be in any letter case. Null means absent."""

    def __init__(self, raw: object, what: str) -> None:
        if not isinstance(raw, Mapping):
            raise RolecallError(f"{what} must be an object, in {{ }}, but it is {show(raw)}.")
        self.what = what
        self.values: dict[str, Any] = {key.strip().lower(): value for key, value in raw.items()}
        if len(self.values) < len(raw):
            raise RolecallError(f"{what} has a key twice, in different spellings. Keep one.")

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise RolecallError(f'{self.what} has no "{key}". Add it, or name the right format with --format.')
        return self.values[key]

    def get(self, *keys: str) -> Any:
        """Return the value of the first of these keys that has one."""
        return next((self.values[key] for key in keys if key in self), None)

    def pick(self, *keys: str) -> dict[str, Any] | None:
        return {key: self.values[key] for key in keys if key in self} or None

    def items(self, key: str) -> Sequence[Any]:
        return check_list(self[key], f'"{key}"')

    def objects(self, key: str, what: str) -> list[Fields]:
        """Return the objects in a list that may be absent."""
        return [Fields(item, what) for item in check_list(self.get(key), f'"{key}"')]

    def events(self, key: str) -> Sequence[Any]:
        events = self.items(key)
        check_event_count(len(events))
        return events

    def first(self, key: str) -> Fields:
        """Return the first object in a list, or one without keys: a look at a row whose format is not known yet."""
        items = self.get(key)
        is_there = isinstance(items, list) and items and isinstance(items[0], Mapping)
        return Fields(items[0] if is_there else {}, f'an item of "{key}"')


def check_event_count(count: int) -> None:
    if count > MAX_EVENTS:
        raise RolecallError(f"{count:,} events are over the limit of {MAX_EVENTS:,}. Split the document.")


def unpack(raw: object, shape: str, *lengths: int) -> Sequence[Any]:
    """Return a list that is written as `shape`, such as "[start, end, role]"."""
    if not isinstance(raw, list) or len(raw) not in lengths:
        given = f"a list of {len(raw)}" if isinstance(raw, list) else show(raw)
        raise RolecallError(f"{shape} is expected, but there is {given}.")
    return raw


def convert_rows(to_record: Callable[[Fields, str, Reading], Record], rows: Rows, reading: Reading) -> PlacedRecords:
    """Read a format in which each row is one record."""
    for place, row in rows:
        with reading.row(place):
            yield place, to_record(Fields(row, "a row"), place, reading)
