"""Write records as JSON Lines, labelled CSV, a workbook or Label Studio tasks."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

from dataset_scripts.formats import csv_reader
from dataset_scripts.formats.csv_writer import csv_lines, write_xlsx
from dataset_scripts.formats.label_studio_writer import task_lines
from dataset_scripts.io import json_rows, xlsx_rows
from dataset_scripts.io.csv_rows import DELIMITERS
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .atomic_files import replacing

logger = logging.getLogger("rolecall")

_OTHER_FORMATS = {
    *(".xls", ".xlsm", ".ods", ".parquet", ".arrow", ".feather", ".db", ".sqlite", ".pkl"),
    *(".txt", ".ann", ".a1", ".a2", ".conll", ".conllu", ".xml", ".html", ".htm", ".yaml", ".yml", ".md", ".pdf"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".tar"),
}


class OutputFormat(StrEnum):
    records = "records"
    csv = "csv"
    xlsx = "xlsx"
    label_studio = "label-studio"


def write_records(
    records: Iterable[Record],
    path: Path | None,
    to: OutputFormat | None = None,
    delimiter: str | None = None,
    last_check: Callable[[], None] = lambda: None,
) -> int:
    """Stream the records to a file, or with None to standard output, and return their number.

    A file takes its name only once it is complete, so a failed run leaves an earlier one whole. So does an error
    from `last_check`, which is called just before that.
    """
    count = 0

    def counted() -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    to, delimiter = check_output(path, to, delimiter)
    if to == OutputFormat.records and path is not None and path.suffix.lower() == ".json":
        logger.warning("%s will hold JSON Lines: one record on each line, not one JSON array.", path)
    with _open(path) as stream:
        if to == OutputFormat.xlsx:
            write_xlsx(counted(), stream)
        elif to == OutputFormat.csv:
            _write_lines(csv_lines(counted(), delimiter), stream)
        else:
            _write_lines(
                task_lines(counted()) if to == OutputFormat.label_studio else map(json_line, counted()), stream
            )
        last_check()
    return count


def refuse_overwriting(inputs: Iterable[Path], output: Path | None) -> None:
    """Raise if `output` is one of the input files under any name, or a file in one of the input folders."""
    if output is None or not (output.is_file() or output.is_dir()):
        return
    for path in map(Path, inputs):
        if path.exists() and (path.samefile(output) or output.resolve() in path.resolve().parents):
            raise RolecallError(f"{output} is also an input, and would be overwritten. Choose another output.")
        if path.is_dir() and output.is_file() and output.resolve().is_relative_to(path.resolve()):
            raise RolecallError(
                f"{output} is in the input folder {path}, and would be overwritten. Choose an output file outside it."
            )


def refuse_inside(inputs: Iterable[Path], output: Path) -> None:
    if folder := next((path for path in inputs if path.resolve() in output.resolve().parents), None):
        raise RolecallError(f"{output} is in {folder}, so the next run would read it. Choose an output outside that.")


def check_output(
    path: Path | None, to: OutputFormat | None = None, delimiter: str | None = None
) -> tuple[OutputFormat, str]:
    """Return the format and the delimiter with which a file of this name is written."""
    if path is not None and path.is_dir():
        raise RolecallError(f"{path} is a folder. Name a file to write, such as {path / 'events.jsonl'}.")
    suffix = "" if path is None else path.suffix.lower()
    table = OutputFormat.csv if suffix in csv_reader.SUFFIXES else None
    table = OutputFormat.xlsx if suffix in xlsx_rows.SUFFIXES else table
    to = to or table or OutputFormat.records
    if suffix in _OTHER_FORMATS:
        shards = " `rolecall extract` writes Parquet into a folder: -o events/." * (suffix == ".parquet")
        raise RolecallError(
            f"{path}: {suffix} files are not written. Give it a name that ends in .jsonl, .csv or .xlsx.{shards}"
        )
    is_misnamed = (
        to != table if table or to == OutputFormat.xlsx else to == OutputFormat.csv and suffix in json_rows.SUFFIXES
    )
    if is_misnamed:
        raise RolecallError(
            f"{path or 'Standard output'} is no name for --to {to}. "
            "Give -o a name that ends in .jsonl for records, .csv, .xlsx, or .json for label-studio."
        )
    if delimiter is not None and to != OutputFormat.csv:
        raise RolecallError("--delimiter is for CSV. Give -o a name that ends in .csv, or leave it out.")
    return to, check_delimiter(delimiter or ("tab" if suffix == ".tsv" else ","))


def check_delimiter(name: str) -> str:
    delimiter = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t"}.get(name.lower(), name)
    if delimiter not in DELIMITERS:
        raise RolecallError(f'There is no delimiter "{name}". Give --delimiter comma, semicolon or tab.')
    return delimiter


def _open(path: Path | None) -> AbstractContextManager[BinaryIO]:
    if path is None or path == Path("-"):
        sys.stdout.flush()
        return nullcontext(sys.stdout.buffer)
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        return path.open("wb")
    return replacing(path.resolve())


def _write_lines(lines: Iterable[str], stream: BinaryIO) -> None:
    for line in lines:
        stream.write(line.encode())
        stream.flush()


def json_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False)
    # JSON allows these three unescaped, but `str.splitlines` and many editors break a line at them.
    return line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029") + "\n"
