"""Find the column that dates the documents, and read it."""

import logging
import re
from collections import Counter
from datetime import date, timedelta

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

from .dates import read_dates
from .meta_columns import Meta, Metas, cell, check_column

logger = logging.getLogger("rolecall")

# The first of these that the documents have is their date.
DATE_COLUMNS = (
    *("date", "dato", "published", "publisert", "publishedat", "publisheddate", "publishdate", "publicationdate"),
    *("datepublished", "pubdate", "datetime", "timestamp", "created", "createdat"),
)
_CLOCK = re.compile(r"(^|[T ])\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([AaPp][Mm])?\s*(Z|[+-]\d\d(:?\d\d)?)?")
_UNIX_TIME = re.compile(r"(1?\d{9})(?:\.\d+)?|(?!(?:19|20)\d\d[01])(1?\d{9})\d{3}(?:\.0)?")  # seconds or milliseconds


class DateColumn:
    """Whether the day or the month comes first is decided from the whole column."""

    def __init__(self, metas: Metas, name: str, format: str | None) -> None:
        self.name = name
        self._has_clock = re.search("%[HIXTc]", format or "") is not None
        written = Counter(map(self._written, metas()))
        self._dates = read_dates(sorted(filter(None, written)), format, name)
        self.documents: Counter[date] = Counter()
        for value, day in self._dates.items():
            self.documents[day] += written[value]
        self.undated = written.total() - self.documents.total()
        self.unreadable = min((value for value in written if value and value not in self._dates), default=None)

    def of(self, meta: Meta) -> date | None:
        return self._dates.get(self._written(meta))

    def _written(self, meta: Meta) -> str:
        """Without its time of day, a column has few distinct values."""
        text = (cell(meta, self.name) or "").strip()
        if self._has_clock:
            return text
        if unix := _UNIX_TIME.fullmatch(text):
            return str(date(1970, 1, 1) + timedelta(seconds=int(unix[1] or unix[2])))
        return _CLOCK.sub(" ", text).strip(" ,")


def find_dates(
    metas: Metas, columns: list[str], name: str | None, format: str | None, *, needed: bool = False
) -> DateColumn | None:
    """`name` and `format` are the user's options. Giving either one makes dates `needed`, unless `name` is none."""
    named = {re.sub(r"[\W_]", "", column.lower()): column for column in columns}
    needed = needed or name is not None or format is not None
    name = name or next((named[each] for each in DATE_COLUMNS if each in named), "date" if needed else "none")
    if name.lower() == "none":
        return None
    check_column(name, columns, "--date-column")
    dates = DateColumn(metas, name, format)
    if dates.unreadable is not None or not dates.documents:
        message = (
            f"Documents with no readable date in {show(name)}: {dates.undated:,}, such as "
            f"{show(dates.unreadable or '')}. If that is a date, give its pattern, such as --date-format %Y-%m, or "
            "excel for a number of days."
        )
        if needed and not dates.documents:
            raise RolecallError(message)
        logger.warning("%s", message)
    return dates if dates.documents else None
