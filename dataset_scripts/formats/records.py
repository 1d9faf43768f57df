"""This package's own records, as rows of JSON or Parquet."""

from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import PlacedRecords, Reading
from rolecall_core.checks import check_record


def read(rows: Rows, reading: Reading) -> PlacedRecords:
    for place, row in rows:
        with reading.row():
            yield place, check_record(row, place, lenient=reading.lenient)
