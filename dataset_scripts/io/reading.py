"""One pass over some files: how they are decoded, and what was wrong with them or lost on the way."""

import gc
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dataset_scripts.io.label_spellings import Spellings
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import show

logger = logging.getLogger("rolecall")

# What a reader yields: each record after its place, such as "train.jsonl, line 41".
PlacedRecords = Iterator[tuple[str, Record]]
Reader = Callable[[list[Path], "Reading"], PlacedRecords]

MOST_FAULTS_SHOWN = 10
DISCONTINUOUS = "Discontinuous spans read as the span that covers their parts"


@dataclass
class Reading:
    encoding: str = "utf-8"
    needs_labels: bool = True  # Documents to predict on need none.
    faults: list[str] | None = None  # Without a list to collect them in, the first fault is raised.
    errors: str = "strict"  # With "surrogateescape", a byte that is not text spoils its row and not its file.
    lenient: bool = False  # In predictions, a span's string may occur several times, or not at all.
    broken_files: int = 0  # how many of the faults left the rest of a file unread
    notes: dict[str, tuple[int, str]] = field(default_factory=dict)  # how often, and where first
    spellings: Spellings = field(default_factory=Spellings)  # of labels that the records do not show

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except LookupError, UnicodeError:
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

    def until_broken[Row](self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield a file's rows, up to an error that leaves the rest of it unreadable."""
        try:
            yield from rows
        except RolecallError as error:
            self.broken_files += 1
            self.fault(str(error))

    def collect(self, records: PlacedRecords, *, unique_ids: bool = True) -> tuple[list[str], list[Record]]:
        """Return the places and the records of one split."""
        places: list[str] = []
        collected: list[Record] = []
        first_places: dict[str, str] = {}
        with _collector_paused():
            for place, record in records:
                if unique_ids and "id" in record:
                    if record["id"] in first_places:
                        self.fault(
                            f"{place}: the id {show(record['id'])} is already used at {first_places[record['id']]}. "
                            "Give each document its own id."
                        )
                        continue
                    first_places[record["id"]] = place
                places.append(place)
                collected.append(record)
        return places, collected

    def note(self, what: str, place: str, count: int = 1) -> None:
        """Count something that is not a fault, but that the records do not show."""
        if count:
            earlier, first = self.notes.get(what, (0, place))
            self.notes[what] = earlier + count, first

    def report_notes(self) -> None:
        for what, (count, place) in self.notes.items():
            logger.warning("%s: %s, %s %s.", what, f"{count:,}", "in" if count == 1 else "first in", place)


def list_faults(faults: list[str]) -> str:
    """Join the first few faults into one message."""
    if len(faults) == 1:
        return faults[0]
    rest = f" These are the first {MOST_FAULTS_SHOWN}; `rolecall inspect` lists all." * (
        len(faults) > MOST_FAULTS_SHOWN
    )
    return "\n".join([f"There are {len(faults):,} faults.{rest}", *faults[:MOST_FAULTS_SHOWN]])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records hold no cycles, and searching a growing corpus for some again and again takes half the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
