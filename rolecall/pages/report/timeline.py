"""The periods into which the report sorts the documents."""

import logging
from bisect import bisect_right
from collections import Counter
from datetime import date
from itertools import accumulate

from dateutil.relativedelta import relativedelta

from rolecall.data.date_column import DateColumn
from rolecall.data.meta_columns import Meta

logger = logging.getLogger("rolecall")

_UNITS = {  # what takes a date to its period's start, that to the next period, and the length of a period's name
    "day": (relativedelta(), relativedelta(days=1), len("2024-03-05")),
    "month": (relativedelta(day=1), relativedelta(months=1), len("2024-03")),
    "year": (relativedelta(month=1, day=1), relativedelta(years=1), len("2024")),
}
_ENOUGH = 20  # documents, of which one at each end may be a stray


class Timeline:
    """A period is named as `--date` takes it. The strays before and after the timeline are a period each."""

    def __init__(self, dates: DateColumn) -> None:
        self.dates, bulk = dates, _bulk(dates.documents)
        self.unit = _unit(bulk)
        start, step, length = _UNITS[self.unit]
        starts = [bulk[0] + start]
        while starts[-1] + step <= bulk[-1]:
            starts.append(starts[-1] + step)
        self.starts, self.periods = starts, [str(day)[:length] for day in starts]
        before, after = starts[0] - step, starts[-1] + step
        names = [f"..{str(before)[:length]}", *self.periods, f"{str(after)[:length]}.."]
        edges = [*starts, after]
        self._periods: dict[date | None, str] = {day: names[bisect_right(edges, day)] for day in dates.documents}
        self.documents: Counter[str] = Counter()
        for day, count in dates.documents.items():
            self.documents[self._periods[day]] += count
        self.strays = {
            side: name for side, name in (("before", names[0]), ("after", names[-1])) if self.documents[name]
        }
        if strays := sum(self.documents[name] for name in self.strays.values()):
            logger.warning("Documents that the timeline leaves out, as dated far from the rest: %s.", f"{strays:,}")

    def of(self, meta: Meta) -> str | None:
        return self._periods.get(self.dates.of(meta))


def _bulk(documents: Counter[date]) -> list[date]:
    """Take the middle nine tenths of the documents, and go outwards as far as a gap longer than their whole span."""
    days, total = sorted(documents), documents.total()
    so_far = list(accumulate(documents[day] for day in days))
    outer = max(total // _ENOUGH, total > 2)
    first, last = bisect_right(so_far, outer), bisect_right(so_far, total - outer - 1)
    # Few documents, or a single date, say little of how far apart dates usually are.
    reach = max((days[last] - days[first]).days, 366 if total < _ENOUGH or first == last else 31)
    while first > 0 and (days[first] - days[first - 1]).days <= reach:
        first -= 1
    while last + 1 < len(days) and (days[last + 1] - days[last]).days <= reach:
        last += 1
    return days[first : last + 1]


def _unit(days: list[date]) -> str:
    span = (days[-1] - days[0]).days
    if span > 15 * 365 or all((day.month, day.day) == (1, 1) for day in days):
        return "year"
    return "month" if span > 92 or all(day.day == 1 for day in days) else "day"
