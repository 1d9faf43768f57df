"""Dates as archives spell them. Where their order is not certain, it is asked for. A range is its first day."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from dateutil.parser import parserinfo

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

ORDERS = ("dmy", "mdy", "ymd")

_RANGE_WORDS = ("to", "til", "till", "until", "through", "thru", "and", "og")
_NUMBERS = re.compile(r"(\d{1,4}) ?[./-] ?(\d{1,2}) ?[./-] ?(\d{4}(?!\d)|\d\d?(?![./-]?\d)).*")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[./-] ?(\d\d?) ?[./-] ?(\d\d?)(?!\d).*")
# 5.-7.3.2024 and 3/30 - 4/2/2024
_SHORT_START = re.compile(rf"(\d\d?(?:[./]\d\d?)?)\.? *(?:[-‐-―−]|{'|'.join(_RANGE_WORDS)}) *(\d\d?[./]\d\d?[./]\d.*)")
# The orders of day, month's name and year in a date, and in a range whose start has no year.
_NAMED_FORMS = re.compile("dmy|mdy|ymd|ddmy|mddy|dmdmy|mdmdy")
_DOUBT = re.compile(r"\?|\b(or|eller)\b|^\d\d? ?- ?\d\d?[./]\d{4}$", re.IGNORECASE)  # 10-12/2024 may be months
_MONTH_BETWEEN = re.compile(r"(\d\d?)[ ./-]+([^\W\d]+)[ ./-]+(\d\d)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_NO_PART_OF_THE_DATE = re.compile(
    r"\bkl\b\.?(\s*\d\d?[.:]\d\d(?!\S))?|\b(utc|gmt|[cemp]e?[sd]?t|den|the|from|fra)\b|\b\d\d?([.:]\d\d)? ?[ap]\.?m\b"
    r"|\b(mon|tue|wed|thu|fri|sat|sun|man|tir|ons|tor|fre|lør|søn)[a-z]*\b\.?",
    re.IGNORECASE,
)
# What databases hold in the place of no date.
_PLACEHOLDERS = (date(1899, 12, 30), date(1900, 1, 1), date(1970, 1, 1))
_EXCEL_ZERO = _PLACEHOLDERS[0]
_NORWEGIAN = "januar februar mars april mai juni juli august september okt/oktober november des/desember"


class _Words(parserinfo):
    MONTHS: Any = tuple((*en, *no.split("/")) for en, no in zip(parserinfo.MONTHS, _NORWEGIAN.split(), strict=True))


_WORDS = _Words()


def read_dates(values: Collection[str], format: str | None, column: str) -> dict[str, date]:
    """Return the values that are dates. `format` is one of `ORDERS`, `excel`, or a `strptime` pattern."""
    if format is not None and "%" in format:
        days = {value: day for value in values if (day := _by_pattern(value, format))}
    elif format is not None and format.lower() == "excel":
        days = {v: _EXCEL_ZERO + timedelta(int(v[:5])) for v in values if re.fullmatch(r"\d{5}([.,]\d+)?", v)}
    elif format is None or format.lower() in ORDERS:
        bare = {value: _NO_PART_OF_THE_DATE.sub("", value).strip(" ,") for value in values}
        read = _by_spelling({value for value in bare.values() if not _DOUBT.search(value)}, format, column)
        days = {value: read[bare[value]] for value in values if read.get(bare[value]) not in (None, *_PLACEHOLDERS)}
    else:
        raise RolecallError(
            f"There is no date format {show(format)}. Give dmy, mdy, ymd, excel, or a pattern such as %d.%m.%Y."
        )
    return {value: day for value, day in days.items() if 1600 <= day.year <= 2200}


def _by_spelling(values: Collection[str], format: str | None, column: str) -> dict[str, date]:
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
    if numbers := _YEAR_FIRST.fullmatch(value) or _COMPACT.fullmatch(value):
        return _day(dict(zip("ymd", map(int, numbers.groups()), strict=True)))
    fields = []
    for word in re.findall(r"\d+|[^\W\d_]+", value):
        if word.isdecimal() and len(word) in (1, 2, 4):
            fields.append(("y" if len(word) == 4 else "d", int(word)))
        elif month := _WORDS.month(word):
            fields.append(("m", month))
        elif not (_WORDS.jump(word) or word.lower() in _RANGE_WORDS):
            break  # A word such as "before" would change the meaning.
    if not (form := _NAMED_FORMS.match("".join(kind for kind, _ in fields))):
        return None
    fields = fields[: form.end()]
    return _start_of_range(dict(reversed(fields)), _day(dict(fields)))


def _in_order(value: str, order: str) -> date | None:
    if short := _SHORT_START.fullmatch(value):
        start, end = list(map(int, re.findall(r"\d+", short[1]))), _in_order(short[2], order)
        is_in_order = order == "dmy" or (order == "mdy" and len(start) == 2)
        return _start_of_range(dict(zip(order, start, strict=False)), end) if is_in_order else None
    if (name := _MONTH_BETWEEN.fullmatch(value)) and order != "mdy":  # Excel's 5-Mar-24
        value = f"{name[1]}-{_WORDS.month(name[2])}-{name[3]}"
    if (numbers := _NUMBERS.fullmatch(value)) and (len(numbers[3]) == 4 or not _names_a_month(value)):
        parts = dict(zip(order, numbers.groups(), strict=True))
        year = {2: "%y", 4: "%Y"}.get(len(parts["y"]))
        day = _by_pattern(f"{parts['y']} {parts['m']} {parts['d']}", f"{year} %m %d") if year else None
        return day.replace(year=day.year - 100) if day and year == "%y" and day.year > date.today().year + 10 else day
    return None


def _names_a_month(value: str) -> bool:
    return any(map(_WORDS.month, re.findall(r"[^\W\d]+", value)))


def _start_of_range(start: dict[str, int], end: date | None) -> date | None:
    """The start takes from the end what it leaves out. 30 December - 2 January 2025 starts in 2024."""
    if end is None:
        return None
    month = start.get("m", end.month)
    first = _day({"y": end.year - (month > end.month), "m": month, "d": start["d"]})
    return first if first and first <= end else None


def _day(parts: dict[str, int]) -> date | None:
    with suppress(ValueError):
        return date(parts["y"], parts["m"], parts["d"])
    return None
