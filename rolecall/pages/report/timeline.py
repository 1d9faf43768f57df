"""Events over time."""

import logging
import re
from collections import Counter
from datetime import date
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

from .dates import read_dates
from .queries import Shards, cell

logger = logging.getLogger("rolecall")

# The first of these that the documents have is their date.
DATE_COLUMNS = (
    *("date", "dato", "published", "publisert", "publishedat", "publisheddate", "publishdate", "publicationdate"),
    *("datepublished", "pubdate", "datetime", "timestamp", "created", "createdat"),
)
_UNITS = {  # what takes a date to its period's start, and that to the next period
    "day": (relativedelta(), relativedelta(days=1)),
    "month": (relativedelta(day=1), relativedelta(months=1)),
    "year": (relativedelta(month=1, day=1), relativedelta(years=1)),
}
_CLOCK = r"(^|[T ])\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([AaPp][Mm])?\s*(Z|[+-]\d\d(:?\d\d)?)?"
# Without its time of day, a column has few distinct values. A Unix time is in seconds or milliseconds.
_DAYS = rf"""
CREATE TEMP TABLE days AS
SELECT CASE
    WHEN $as_written THEN cell
    WHEN regexp_full_match(cell, '1?\d{{9}}(\.\d+)?') THEN epoch_ms((cell::DOUBLE * 1000)::BIGINT)::DATE::VARCHAR
    WHEN regexp_full_match(cell, '1?\d{{12}}(\.0)?') AND NOT regexp_matches(cell, '^(19|20)\d\d[01]')
        THEN epoch_ms(cell::DOUBLE::BIGINT)::DATE::VARCHAR
    ELSE trim(regexp_replace(cell, '{_CLOCK}', ' ', 'g'), ' ,') END AS day, types
FROM (SELECT trim({cell("column")}) AS cell, list_transform(events, lambda event: event.type) AS types FROM documents)
"""


class Timeline(NamedTuple):
    column: str
    unit: str  # day, month or year
    periods: list[date]
    documents: Counter[date]
    events: Counter[tuple[date, str]]
    undated: int
    unreadable: str | None  # an example


def count_over_time(shards: Shards, column: str | None, format: str | None) -> Timeline | None:
    named = {re.sub(r"[\W_]", "", key.lower()): key for key in shards.columns}
    is_asked_for = column is not None or format is not None
    column = column or next((named[name] for name in DATE_COLUMNS if name in named), "date" if format else "none")
    if column.lower() == "none":
        return None
    as_written = re.search("%[HIXTc]", format or "") is not None
    shards.rows(_DAYS, column=shards.pointers(column, "--date-column"), as_written=as_written)
    documents: dict[str, int] = dict(shards.rows("SELECT day, count(*) FROM days GROUP BY 1 ORDER BY 1"))
    dates = read_dates(list(filter(None, documents)), format, column)
    unreadable = next((value for value in documents if value and value not in dates), None)
    undated = sum(count for value, count in documents.items() if value not in dates)
    if unreadable is not None or not dates:
        message = (
            f"Documents with no readable date in {show(column)}: {undated:,}, such as {show(unreadable or '')}. "
            "If that is a date, give its pattern, such as --date-format %Y-%m, or excel for a number of days."
        )
        if is_asked_for and not dates:
            raise RolecallError(message)
        logger.warning("%s", message)
    if not dates:
        return None
    unit = _unit(set(dates.values()))
    start, step = _UNITS[unit]
    period = {value: day + start for value, day in dates.items()}
    periods, last = [min(period.values())], max(period.values())
    while periods[-1] < last:
        periods.append(periods[-1] + step)
    timeline = Timeline(column, unit, periods, Counter(), Counter(), undated, unreadable)
    for value in dates:
        timeline.documents[period[value]] += documents[value]
    for value, name, count in shards.rows("SELECT *, count(*) FROM (SELECT day, unnest(types) FROM days) GROUP BY ALL"):
        if value in period:
            timeline.events[period[value], name] += count
    return timeline


def _unit(days: set[date]) -> str:
    span = (max(days) - min(days)).days
    if span > 15 * 365 or all((day.month, day.day) == (1, 1) for day in days):
        return "year"
    return "month" if span > 92 or all(day.day == 1 for day in days) else "day"
