"""The filters of `view` and `convert`. Each figure of the report stands for one selection."""

import logging
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property, lru_cache
from itertools import product, starmap
from typing import Any

from dateutil.relativedelta import relativedelta

from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.schema import label_key
from rolecall_core.values import show

from .date_column import find_dates
from .meta_columns import Meta, Metas, check_column, column_names, tidy, words_key
from .tag_column import TagColumn

logger = logging.getLogger("rolecall")

Event = Mapping[str, Any]  # a record's, or a table's, which has null for what is absent
Argument = Mapping[str, Any]

_label = lru_cache(maxsize=1 << 12)(label_key)
_OF_EVENTS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("type", "role", "other_role", "attribute", "without_attribute"), _label),
    **dict.fromkeys(("trigger", "filler", "other_filler"), words_key),
}


@dataclass(frozen=True)
class Selection:
    """A field is named as its flag. All filters must hold, each for any one of its values."""

    type: Sequence[str] = ()
    trigger: Sequence[str] = ()
    role: Sequence[str] = ()
    filler: Sequence[str] = ()
    other_role: Sequence[str] = ()
    other_filler: Sequence[str] = ()
    attribute: Sequence[str] = ()
    without_attribute: Sequence[str] = ()
    date: Sequence[str] = ()
    date_column: str | None = None
    date_format: str | None = None
    tag: Sequence[str] = ()
    tag_column: str | None = None
    tag_separator: str | None = None

    def __bool__(self) -> bool:
        return self != Selection()

    def flags(self) -> str:
        """Return the selection as a POSIX shell must be given it."""
        words: list[str] = []
        for name in (field.name for field in fields(self)):
            given = getattr(self, name) or ()
            for value in [given] if isinstance(given, str) else given:
                words += f"--{name.replace('_', '-')}", _typed(name, value)
        return shlex.join(words)

    def admits(self, event: Event) -> bool:
        """Whether an event passes the filters on events. One argument must have both the role and the filler."""
        if not (wanted := self._wanted):
            return True

        def passes(name: str, *values: str) -> bool:
            return name not in wanted or not wanted[name].isdisjoint(map(_OF_EVENTS[name], values))

        def having(role: str, filler: str) -> list[Argument]:
            return [each for each in event["arguments"] if passes(role, each["role"]) and passes(filler, each["text"])]

        def has_arguments() -> bool:
            if not (self.other_role or self.other_filler):
                return not (self.role or self.filler) or bool(having("role", "filler"))
            return any(starmap(are_apart, product(having("role", "filler"), having("other_role", "other_filler"))))

        marks, triggers = event.get("attributes") or (), [event["trigger"]["text"]] if event["trigger"] else []
        return (
            passes("type", event["type"])
            and passes("trigger", *triggers)
            and passes("attribute", *marks)
            and not (self.without_attribute and passes("without_attribute", *marks))
            and has_arguments()
        )

    def pick(self, records: Iterable[Record], metas: Metas) -> Iterator[tuple[int, Record]]:
        """Yield each selected document's place, and a copy with only its selected events. `metas` are the records'.

        A filter on events leaves out the documents that have none to show.
        """
        if not self:
            yield from enumerate(records)
            return
        is_wanted, labels = self._document_test(metas), _Labels()
        read = kept = 0
        for read, record in enumerate(records, 1):
            labels.add(record)
            own = list(filter(self.admits, record["events"]))
            if (own or not self._wanted) and is_wanted(record.get("meta", {})):
                kept += 1
                yield read - 1, {**record, "events": own}
        labels.warn_of_unknown(self)
        logger.info("The filters match %s of the %s documents.", f"{kept:,}", f"{read:,}")

    def pick_from(self, records: Sequence[Record]) -> dict[int, Record]:
        return dict(self.pick(records, lambda: (record.get("meta", {}) for record in records)))

    @cached_property
    def _wanted(self) -> dict[str, set[str]]:
        return {name: set(map(key, given)) for name, key in _OF_EVENTS.items() if (given := getattr(self, name))}

    def _document_test(self, metas: Metas) -> Callable[[Meta], bool]:
        if not self.date and (self.date_column or self.date_format):
            raise RolecallError("--date-column and --date-format go with --date, which names the dates to keep.")
        if not self.tag and (self.tag_column or self.tag_separator):
            raise RolecallError("--tag-column and --tag-separator go with --tag, which names the tag to keep.")
        periods, wanted = list(map(_days, self.date)), set(map(words_key, self.tag))
        columns, dates = column_names(metas) if periods or wanted else [], None
        if periods and not (dates := find_dates(metas, columns, self.date_column, self.date_format, needed=True)):
            raise RolecallError("--date needs a column of dates. Name one with --date-column.")
        tags = TagColumn(self.tag_column or "tags", self.tag_separator)
        if wanted:
            check_column(tags.name, columns, "--tag-column")

        def is_wanted(meta: Meta) -> bool:
            if dates and not ((day := dates.of(meta)) and any(first <= day <= last for first, last in periods)):
                return False
            return not wanted or not wanted.isdisjoint(tags.of(meta))

        return is_wanted


def are_apart(first: Argument, second: Argument) -> bool:
    """Only such arguments are a pair: a treatment and the drug inside it are none. So says the report's SQL too."""
    return first["end"] <= second["start"] or second["end"] <= first["start"]


class _Labels:
    """The labels that the events have, to tell a mistyped one from one that the other filters rule out."""

    def __init__(self) -> None:
        self.seen: dict[str, set[str]] = {"type": set(), "role": set(), "attribute": set()}

    def add(self, record: Record) -> None:
        for event in record["events"]:
            self.seen["type"].add(event["type"])
            self.seen["role"].update(argument["role"] for argument in event["arguments"])
            self.seen["attribute"].update(event.get("attributes", ()))

    def warn_of_unknown(self, selection: Selection) -> None:
        roles = [*selection.role, *selection.other_role]
        given = selection.type, roles, [*selection.attribute, *selection.without_attribute]
        for (kind, seen), names in zip(self.seen.items(), given, strict=True):
            if unknown := [name for name in names if _label(name) not in map(_label, seen)]:
                listed = (", ".join(map(show, each)) or "none" for each in (unknown, sorted(seen)[:50]))
                logger.warning("No event has the %s %s. The events have: %s.", kind, *listed)


def _typed(name: str, value: str) -> str:
    """Spell a value from the data without control characters, which a terminal obeys even between quotes."""
    if _OF_EVENTS.get(name) is _label:
        return "".join(filter(str.isprintable, " ".join(value.split())))
    return value if name in ("date_format", "tag_separator") else tidy(value)


def _days(period: str) -> tuple[date, date]:
    """Return the first and the last day of `2024`, `2024-03` or `2024-03-05`, or of `FIRST..LAST` with either open."""
    start, dots, end = (part.strip() for part in period.partition(".."))
    with suppress(ValueError):
        first = _bounds(start)[0] if start or not end else date.min
        last = _bounds(end or start)[1] if end or not dots else date.max
        if first <= last:
            return first, last
    raise RolecallError(
        f"--date {show(period)} is no period. Give a year, a month or a day, as in 2024, 2024-03 or 2024-03-05, or a "
        "range from the earlier to the later, as in 2024-03..2024-06, 2024-03.. or ..2024-06."
    )


def _bounds(written: str) -> tuple[date, date]:
    if not re.fullmatch(r"\d{4}(-\d\d?){0,2}", written):
        raise ValueError(written)
    numbers = list(map(int, written.split("-")))
    first = date(*[*numbers, 1, 1][:3])
    return first, first + (relativedelta(month=12, day=31), relativedelta(day=31), relativedelta())[len(numbers) - 1]
