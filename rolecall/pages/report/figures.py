"""What lies behind each figure that a reader can open: a count, a timeline, a sample, and the filters that list it."""

import random
from bisect import insort
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

from rolecall.data.meta_columns import words_key
from rolecall.data.selection import Event, Selection, are_apart
from rolecall.pages.wording import count_of

EXAMPLES = 5  # of a type
FEWER_EXAMPLES = 3  # of anything else, since a page may have thousands of those
_WORDS = "trigger", "filler", "other_filler", "tag"  # the parts of a key that match in any spelling

# A key as it is looked up: its type, `marked`, and each further part after its name. Millions are made, so it is plain.
Lookup = tuple[Any, ...]


class Key(NamedTuple):
    """Which events a figure counts. None means any. All but the last field are named as their filters."""

    type: str | None = None
    trigger: str | None = None
    role: str | None = None
    filler: str | None = None
    other_role: str | None = None
    other_filler: str | None = None
    attribute: str | None = None
    tag: str | None = None
    date: str | None = None
    marked: bool | None = False


class Example(NamedTuple):
    document: str
    text: str
    event: Event


@dataclass(eq=False)
class Figure:
    key: Key  # as it is spelt on the page
    size: int  # of the sample
    periods: Counter[str | None] = field(default_factory=Counter)
    sample: list[tuple[float, Example]] = field(default_factory=list)  # the events with the lowest random ranks

    @property
    def count(self) -> int:
        return self.periods.total()


class Figures:
    """Name the figures with `of`, then `add` every event, then `link` to those that the page shows."""

    def __init__(self, marks: list[str], columns: Selection) -> None:
        """`marks` are the attributes that mark an event, and `columns` says how tags and dates are read."""
        self._marks, self._columns = marks, columns
        self._figures: dict[Lookup, Figure] = {}
        self._paired: set[Lookup] = set()  # the type, role and filler with which any pair begins
        self._linked: dict[Figure, int] = {}
        self._random = random.Random(0)

    def of(self, **parts: Any) -> Figure:
        key = Key(**parts)
        folded = parts | {name: words_key(parts[name]) for name in _WORDS if name in parts}
        further = [(name, folded[name]) for name in Key._fields[1:-1] if name in parts]
        if key.other_role is not None:
            self._paired.add((key.type, key.role, folded["filler"]))
        figure = Figure(key, FEWER_EXAMPLES if further else EXAMPLES)
        return self._figures.setdefault((key.type, key.marked, *chain.from_iterable(further)), figure)

    def add(
        self, event: Event, marked: bool, tags: Iterable[str], period: str | None, cut: Callable[[], Example]
    ) -> None:
        """An event has one rank in all its figures, so their samples are uniform and share many examples."""
        rank, example = self._random.random(), None
        for figure in set(map(self._figures.get, self._lookups(event, marked, tags, period))):
            if figure is None:
                continue
            figure.periods[period] += 1
            if len(figure.sample) < figure.size or rank < figure.sample[-1][0]:
                example = example or cut()
                insort(figure.sample, (rank, example), key=lambda entry: entry[0])
                del figure.sample[figure.size :]

    def link(self, figure: Figure) -> str:
        return f"#{self._linked.setdefault(figure, len(self._linked))}"

    def behind_links(self, periods: list[str]) -> tuple[list[list[Any]], list[Example]]:
        """Return each linked figure as report.js reads it, and the examples that they refer to by number."""
        examples = dict(sorted(entry for figure in self._linked for entry in figure.sample))
        numbers = {rank: number for number, rank in enumerate(examples)}
        places: Mapping[str | None, int] = {period: place for place, period in enumerate(periods)}
        return [
            [
                *(self._title(figure), figure.count, self._selection(figure.key).flags()),
                [numbers[rank] for rank, _ in figure.sample],
                None if figure.key.date else {places[at]: n for at, n in figure.periods.items() if at in places},
            ]
            for figure in self._linked
        ], list(examples.values())

    def _lookups(self, event: Event, marked: bool, tags: Iterable[str], period: str | None) -> Iterator[Lookup]:
        """Yield every kind of figure that an event may count in."""
        name = event["type"]
        yield name, marked
        for attribute in event["attributes"] or ():
            yield name, None, "attribute", attribute
        if marked:
            return
        if event["trigger"]:
            yield name, False, "trigger", words_key(event["trigger"]["text"])
        arguments = [(each, each["role"], words_key(each["text"])) for each in event["arguments"]]
        for argument, role, filler in arguments:
            yield name, False, "role", role
            yield (own := (name, False, "role", role, "filler", filler))
            for other, other_role, other_filler in arguments if (name, role, filler) in self._paired else ():
                if are_apart(argument, other):
                    yield *own, "other_role", other_role, "other_filler", other_filler
        for either in name, None:
            yield either, False, "date", period
            for tag in tags:
                yield either, False, "tag", tag

    def _selection(self, key: Key) -> Selection:
        filters: dict[str, Any] = {name: [value] for name, value in key._asdict().items() if isinstance(value, str)}
        if key.marked is not None:
            filters["attribute" if key.marked else "without_attribute"] = self._marks
        if key.date is None:
            filters |= {"date_column": None, "date_format": None}
        if key.tag is None:
            filters |= {"tag_column": None, "tag_separator": None}
        return replace(self._columns, **filters)

    def _title(self, figure: Figure) -> str:
        key = figure.key
        kind = {False: "plain " * bool(self._marks), True: "marked ", None: ""}[key.marked]
        phrases = {
            f"with the trigger “{key.trigger}”": key.trigger,
            f"with {'an argument' if key.filler is None else f'“{key.filler}”'} as {key.role}": key.role,
            f"and “{key.other_filler}” as {key.other_role}": key.other_role,
            f"with the attribute {key.attribute}": key.attribute,
            f"in documents tagged “{key.tag}”": key.tag,
            f"in documents dated {_in_words(key.date or '')}": key.date,
        }
        events = count_of(figure.count, f"{kind}{key.type} event" if key.type else f"{kind}event")
        return " ".join([events, *(phrase for phrase, part in phrases.items() if part is not None)])


def _in_words(period: str) -> str:
    first, dots, last = period.partition("..")
    return f"{first or last} or {'later' if first else 'earlier'}" if dots else period
