"""Stream the documents to predict on. A row that cannot be read becomes a reject, and reading goes on."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from dataset_scripts.formats.detection import read_files
from dataset_scripts.io.files import STANDARD_INPUT, report_unread
from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import Reading
from rolecall.data.corpus import Location
from rolecall_core.checks import check_input
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .columns import Columns
from .readers import FileReader
from .sources import REMEDY, check_input_format, files_in, find_source

# After this many rows without a document, the command is taken to be wrong.
PATIENCE = 1000

_FAULT = re.compile(r'(.*?(?: \(id "(?:[^"\\]|\\.)*"\))?(?:, event \d+)?): (.*)', re.DOTALL)


class Reject(NamedTuple):
    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class Documents:
    """Can be iterated again, if `is_repeatable`. A wrong path is refused at once."""

    def __init__(
        self,
        inputs: Sequence[Location],
        texts: Sequence[str] = (),
        *,
        columns: Columns = Columns(),  # noqa: B008 (frozen)
        format: str | None = None,
        encoding: str = "utf-8",
        keep_events: bool = False,
        output: Path | None = None,
    ) -> None:
        self._format = check_input_format(format)
        self._encoding, self._keep_events = Reading(encoding).encoding, keep_events
        self._texts, self._columns, self._output = texts, columns, output
        self.sources = [find_source(name, self._format) for name in inputs]
        self._has_reported = False
        self.is_repeatable = all(path != STANDARD_INPUT and (path.is_file() or path.is_dir()) for path in self.sources)

    def __iter__(self) -> Iterator[Record | Reject]:
        items, leading = self._items(), []
        for item in items:
            leading.append(item)
            if not isinstance(item, Reject):
                yield from chain(leading, items)
                return
            if len(leading) == PATIENCE:
                break
        more = f"\nNone of the first {len(leading):,} rows could be read." * (len(leading) > 1)
        raise RolecallError(f"{leading[0]}{more}" if leading else f"The input holds no documents. {REMEDY}")

    def _items(self) -> Iterator[Record | Reject]:
        faults: list[str] = []
        reading = Reading(self._encoding, self._keep_events, faults, "surrogateescape")
        reader = FileReader(reading, self._columns, self._format)
        for place, value in self._values(reader, reading):
            try:
                record = check_input(value, place, keep_events=self._keep_events)
            except RolecallError as error:
                faults.append(str(error))
            else:
                yield from chain(_rejects(faults), [record])
        yield from _rejects(faults)
        reader.check_columns()
        if not self._has_reported:
            reading.report_notes()
        self._has_reported = True

    def _values(self, reader: FileReader, reading: Reading) -> Rows:
        for source in self.sources:
            unread: list[Path] = []
            files = files_in(source, self._format, self._output, unread)
            for kind, run in groupby(files, key=reader.kind_of):
                if kind == "brat" and self._keep_events:
                    yield from read_files(list(run), reading, kind)
                    continue
                for file in run:
                    try:
                        yield from reading.until_broken(reader.read(file, kind))
                    except OSError as error:
                        reading.fault(f"{file}: the file cannot be read ({error.strerror}).")
            if not self._has_reported:
                report_unread(source, unread, f"not {self._format} files" if self._format else "of no known kind")
        yield from ((f"--text {number}", text) for number, text in enumerate(self._texts, 1))


def _rejects(faults: list[str]) -> list[Reject]:
    """Empty the list of faults."""
    found = [Reject(*parts.groups()) if (parts := _FAULT.match(fault)) else Reject("input", fault) for fault in faults]
    faults.clear()
    return found
