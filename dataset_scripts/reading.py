"""One pass over some files: how they are decoded, and what was wrong with them or lost on the way."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

logger = logging.getLogger("rolecall")

# What a reader yields: each record after its place, such as "train.jsonl, line 41".
PlacedRecords = Iterator[tuple[str, Record]]

DISCONTINUOUS = "Discontinuous spans read as the span that covers their parts"


@dataclass
class Reading:
    encoding: str = "utf-8"
    faults: list[str] | None = None  # Without a list to collect them in, the first fault is raised.
    notes: dict[str, tuple[int, str]] = field(default_factory=dict)  # how often, and where first

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise RolecallError(
                f'There is no text encoding "{self.encoding}". Give --encoding one such as utf-8, cp1252 or utf-16.'
            ) from None

    def fault(self, message: str) -> None:
        if self.faults is None:
            raise RolecallError(message) from None
        self.faults.append(message)

    @contextmanager
    def row(self, place: str = "") -> Iterator[None]:
        """Treat an error in the block as the fault of one row. `place` is for errors that do not name their own."""
        try:
            yield
        except RolecallError as error:
            self.fault(str(error) if str(error).startswith(place) else f"{place}: {error}")

    def note(self, what: str, place: str, count: int = 1) -> None:
        """Count something that is not a fault, but that the records do not show."""
        if count:
            earlier, first = self.notes.get(what, (0, place))
            self.notes[what] = earlier + count, first

    def report_notes(self) -> None:
        for what, (count, place) in self.notes.items():
            logger.warning("%s: %s, %s %s.", what, f"{count:,}", "in" if count == 1 else "first in", place)
