"""Stream the documents to predict on, from text files and from files of any labelled format."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from dataset_scripts import brat
from dataset_scripts.files import STANDARD_INPUT, list_folder, read_document, report_unread
from dataset_scripts.formats import ROW_FORMATS, check_format, kind_of, open_rows, read_files
from dataset_scripts.json_rows import Rows
from dataset_scripts.reading import Reading
from rolecall_core.checks import check_input
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

_REMEDY = (
    "Give .txt, .jsonl, .csv or .parquet files, folders of .txt or .jsonl files, or - for standard input. "
    "For any other, add --format."
)


def read_inputs(
    paths: Sequence[Path], *, keep_events: bool, format: str | None = None, encoding: str = "utf-8"
) -> Iterator[Record]:
    """A wrong path is refused at once, before any document is read."""
    format, reading = check_format(format), Reading(encoding, needs_labels=keep_events)
    sources = [_find_inputs(Path(path), format) for path in paths]

    def stream() -> Iterator[Record]:
        for files in sources:
            for place, value in _read_values(files, format, reading):
                yield check_input(value, place, keep_events=keep_events)
        reading.report_notes()

    return stream()


def _find_inputs(path: Path, format: str | None) -> list[Path]:
    if path == STANDARD_INPUT:
        return [path]
    if not path.exists():
        raise RolecallError(f"{path} is not a file or a folder. {_REMEDY}")
    if not path.is_dir():
        if path.suffix.lower() in brat.ANNOTATION_SUFFIXES or (path.suffix and not (format or kind_of(path, None))):
            raise RolecallError(f"{path}: {path.suffix} files are not read. {_REMEDY}")
        return [path]
    files, unread = [], []
    for file in _walk(path):
        if file.suffix.lower() in brat.ANNOTATION_SUFFIXES:
            unread += [] if file.with_suffix(".txt").exists() else [file]
        elif kind_of(file, format) if format else kind_of(file, None) in ("JSON", "brat"):
            files.append(file)
        else:
            unread.append(file)
    if not files:
        raise RolecallError(f"{path} has no file to read. {_REMEDY}")
    report_unread(path, unread, f"not {format} files" if format else "neither .txt nor JSON files")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    """Yield the files at any depth. A link to a folder may lead in a circle, so it is yielded and not followed."""
    for entry in list_folder(folder):
        yield from _walk(entry) if entry.is_dir() and not entry.is_symlink() else [entry]


def _read_values(files: list[Path], format: str | None, reading: Reading) -> Rows:
    for kind, run in groupby(files, key=lambda file: format or kind_of(file, None)):
        if kind == "brat" and not reading.needs_labels:
            for file in run:
                yield str(file), {"id": str(file), "text": read_document(file, reading.encoding).removeprefix("\ufeff")}
        elif kind in ("brat", "csv"):
            yield from read_files(list(run), reading, kind)
        else:
            for file in run:
                name, rows = open_rows(file, reading, format)
                # What is ignored in a record is not checked.
                yield from rows if name == "records" else ROW_FORMATS[name].read(rows, reading)
