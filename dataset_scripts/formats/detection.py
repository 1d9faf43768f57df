"""The formats, and how a file's suffix and keys tell them apart."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from dataset_scripts.formats import (
    brat,
    casie,
    csv_reader,
    doccano,
    dygie,
    eeqa,
    eventgraph,
    label_studio,
    oneie,
    phee,
    rams,
    records,
    tabeae,
    wikievents,
)
from dataset_scripts.formats.json_fields import Fields, convert_rows
from dataset_scripts.io import json_rows, parquet, xlsx_rows
from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import PlacedRecords, Reader, Reading
from rolecall_core.errors import RolecallError
from rolecall_core.values import show


class RowFormat(NamedTuple):
    read: Callable[[Rows, Reading], PlacedRecords]
    recognises: Callable[[Fields], bool] = lambda row: False


# What JSON and Parquet files may hold. The first that recognises a row is taken, and failing all, `records`.
ROW_FORMATS = {
    "records": RowFormat(records.read),
    "wikievents": RowFormat(partial(convert_rows, wikievents.to_record), wikievents.recognises),
    "oneie": RowFormat(partial(convert_rows, oneie.to_record), oneie.recognises),
    "rams": RowFormat(rams.read, rams.recognises),
    "dygie": RowFormat(partial(convert_rows, dygie.to_record), dygie.recognises),
    "eeqa": RowFormat(partial(convert_rows, eeqa.to_record), eeqa.recognises),
    "tabeae": RowFormat(partial(convert_rows, tabeae.to_record), tabeae.recognises),
    "phee": RowFormat(partial(convert_rows, phee.to_record), phee.recognises),
    "casie": RowFormat(partial(convert_rows, casie.to_record), casie.recognises),
    "eventgraph": RowFormat(partial(convert_rows, eventgraph.to_record), eventgraph.recognises),
    "label-studio": RowFormat(label_studio.read, label_studio.recognises),
    "doccano": RowFormat(doccano.read, doccano.recognises),
    "doccano-approved": RowFormat(partial(doccano.read, approved=True)),
}
FORMATS = (*ROW_FORMATS, "brat", "csv", "xlsx", "parquet")
SUFFIXES = {
    "JSON": json_rows.SUFFIXES,
    "parquet": parquet.SUFFIXES,
    "csv": csv_reader.SUFFIXES,
    "xlsx": xlsx_rows.SUFFIXES,
    "brat": brat.SUFFIXES,
}

_OTHER_NAMES = {
    "textee": "oneie",
    "dygie++": "dygie",
    "dygiepp": "dygie",
    "paie": "eeqa",
    "deeia": "tabeae",
    "labelstudio": "label-studio",
    "tsv": "csv",
    "excel": "xlsx",
    "jsonl": "records",
}
_FILE_READERS: dict[str | None, Reader] = {
    "brat": brat.read_brat,
    "csv": csv_reader.read_csv,
    "xlsx": csv_reader.read_xlsx,
}
_MOST_ROWS_PEEKED = 1000


def check_format(name: str | None) -> str | None:
    if name is None:
        return None
    format = name.lower().replace("_", "-")
    if (format := _OTHER_NAMES.get(format, format)) not in FORMATS:
        raise RolecallError(f"There is no format {show(name)}. The formats are: {', '.join(FORMATS)}.")
    return format


def kind_of(file: Path, format: str | None) -> str | None:
    """Name a file's kind, a key of `SUFFIXES`. Given a `format`, files that cannot hold it have none."""
    kinds = SUFFIXES if format is None else ("JSON", "parquet") if format in ROW_FORMATS else (format,)
    return next((kind for kind in kinds if file.suffix.lower() in SUFFIXES[kind]), None)


def read_files(files: list[Path], reading: Reading, format: str | None = None) -> PlacedRecords:
    """Read files of one kind. Those whose name tells nothing are JSON."""
    if reader := _FILE_READERS.get(format or kind_of(files[0], None)):
        yield from reader(files, reading)
        return
    # Files in one format are read together: RAMS merges lines, and annotation tools' labels are told by their use.
    opened = (open_rows(file, reading, format) for file in files)
    for name, run in groupby(opened, key=lambda pair: pair[0]):
        yield from ROW_FORMATS[name].read(chain.from_iterable(rows for _, rows in run), reading)


def open_rows(file: Path, reading: Reading, format: str | None) -> tuple[str, Rows]:
    """Return the format of a JSON or Parquet file, and its rows."""
    is_parquet = format == "parquet" or kind_of(file, None) == "parquet"
    rows = reading.until_broken(parquet.read_parquet(file) if is_parquet else json_rows.read_json(file, reading))
    return (format, rows) if format in ROW_FORMATS else _recognise(rows)


def _recognise(rows: Iterator[tuple[str, object]]) -> tuple[str, Rows]:
    """Read up to the first row that tells, so that a faulty first row is one fault and not the whole file's."""
    peeked, name = [], "records"
    for place, value in rows:
        peeked.append((place, value))
        with suppress(RolecallError):
            row = Fields(value, "a row")
            if found := next((name for name, format in ROW_FORMATS.items() if format.recognises(row)), None):
                return found, chain(peeked, rows)
            if eventgraph.may_be(row):
                name = "eventgraph"
            elif "text" in row and "tokens" not in row:
                return "records", chain(peeked, rows)
        if isinstance(value, str) or len(peeked) == _MOST_ROWS_PEEKED:
            break
    return name, chain(peeked, rows)
