"""The folder of CSV tables beside a report."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from dataset_scripts.formats.csv_writer import csv_line
from dataset_scripts.io.cell_escapes import guard_formula
from dataset_scripts.io.files import list_folder, list_names
from rolecall_core.errors import RolecallError

_WRITTEN = ".written"  # lists the tables, so that the next report replaces those and nothing else


class Tables:
    """Writes into `draft`, and moves the tables to `folder` once they are all whole."""

    def __init__(self, folder: Path, draft: Path, delimiter: str) -> None:
        if folder.exists() and not (folder / _WRITTEN).exists() and (entries := list_folder(folder)):
            raise RolecallError(f"{folder} holds other files ({list_names(entries)}). Give the report another name.")
        self.folder, self._draft, self._delimiter = folder, draft, delimiter
        self.names: list[str] = []

    def start(self, name: str, header: Sequence[str]) -> str:
        """Return the new table's file name, which no label can lead out of the folder."""
        stem = re.sub(r"[^\w.-]+", "_", name)[:60]
        names = (f"{stem}{f'-{number}' * (number > 1)}.csv" for number in range(1, len(self.names) + 2))
        taken = {name.casefold() for name in self.names}
        self.names.append(name := next(name for name in names if name.casefold() not in taken))
        (self._draft / name).write_bytes(f"\ufeff{csv_line(header, self._delimiter, guard_formula)}".encode())
        return name

    def add(self, name: str, rows: Iterable[Iterable[object]]) -> None:
        with (self._draft / name).open("ab") as file:
            file.writelines(csv_line(row, self._delimiter, guard_formula).encode() for row in rows)

    def write(self, name: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
        self.add(self.start(name, header), rows)

    def publish(self) -> None:
        self.folder.mkdir(exist_ok=True)
        listing = self.folder / _WRITTEN
        earlier = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
        if taken := [path for name in self.names if name not in earlier and (path := self.folder / name).exists()]:
            raise RolecallError(f"{taken[0]} is not from an earlier report. Move it, or give the report another name.")
        for file in self.folder.iterdir():
            if file.name in earlier and file.name not in self.names:
                file.unlink()
        listing.write_text("\n".join(self.names), encoding="utf-8")
        for name in self.names:
            (self._draft / name).replace(self.folder / name)
