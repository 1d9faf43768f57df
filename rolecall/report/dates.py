"""Dates as archives spell them. Where their order is not certain, it is asked for."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from dateutil.parser import parse, parserinfo

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

ORDERS = ("dmy", "mdy", "ymd")

_NUMBERS = re.compile(r"(\d{1,4}) ?[./-] ?(\d{1,2}) ?[./-] ?(\d{1,4})(?![\d./-]\d).*")
_MONTH_BETWEEN = re.compile(r"(\d\d?)[ ./-]+([^\W\d]+)[ ./-]+(\d\d)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_NORWEGIAN = "januar februar mars april mai juni juli august september okt/oktober november des/desember"


class _Words(parserinfo):
    MONTHS: Any = tuple((*en, *no.split("/")) for en, no in zip(parserinfo.MONTHS, _NORWEGIAN.split(), strict=True))
    JUMP: Any = (*parserinfo.JUMP, "kl")


_WORDS = _Words()


def read_dates(values: Collection[str], format: str | None, column: str) -> dict[str, date]:
    """Return the values that are dates. `format` is one of `ORDERS` or a `strptime` pattern."""
    if format is not None and "%" in format:
        return {value: day for value in values if (day := _by_pattern(value, format))}
    if format is not None and format.lower() not in ORDERS:
        raise RolecallError(
            f"There is no date format {show(format)}. Give dmy, mdy, ymd, or a pattern such as %d.%m.%Y."
        )
    certain = {value: day for value in values if (day := _certain(value))}
    rest = [value for value in sorted(values) if value not in certain]
    readings = {
        order: {value: day for value in rest if (day := _in_order(value, order))}
        for order in (ORDERS if format is None else [format.lower()])
    }
    numeric = {value for reading in readings.values() for value in reading}
    whole = {order: reading for order, reading in readings.items() if len(reading) == len(numeric)}
    first = next(iter(whole.values()), None)
    if first is not None and all(reading == first for reading in whole.values()):
        return certain | first
    rivals = whole or readings
    example = next(value for value in rest if len({reading.get(value) for reading in rivals.values()}) > 1)
    cause = "can be read in several ways" if whole else "are not all in one order"
    raise RolecallError(
        f"The dates in the column {show(column)}, such as {show(example)}, {cause}. Add --date-format dmy if the day "
        "is first, mdy if the month is, or ymd; or --date-column none to leave out dates."
    )


def _by_pattern(value: str, pattern: str) -> date | None:
    with suppress(ValueError, re.error):
        return datetime.strptime(value, pattern).date()
    return None


def _certain(value: str) -> date | None:
    """Read a date that starts with its whole year, or that has that and a month's name."""
    with suppress(ValueError, OverflowError):
        if (numbers := _NUMBERS.fullmatch(value) or _COMPACT.fullmatch(value)) is not None:
            return date(*map(int, numbers.groups())) if len(numbers[1]) == 4 else None
        if re.search(r"[^\W\d]", value) and re.search(r"\d{4}", value):
            # The parser fills what is missing from a default, so two defaults tell a whole date.
            days = {parse(value, _WORDS, default=datetime(2000 + n, n, n), ignoretz=True).date() for n in (1, 3)}
            return days.pop() if len(days) == 1 else None
    return None


def _in_order(value: str, order: str) -> date | None:
    if (name := _MONTH_BETWEEN.fullmatch(value)) and order != "mdy":  # Excel's 5-Mar-24
        value = f"{name[1]}-{_WORDS.month(name[2])}-{name[3]}"
    if numbers := _NUMBERS.fullmatch(value):
        parts = dict(zip(order, numbers.groups(), strict=True))
        year = {2: "%y", 4: "%Y"}.get(len(parts["y"]))
        return _by_pattern(f"{parts['y']} {parts['m']} {parts['d']}", f"{year} %m %d") if year else None
    return None
