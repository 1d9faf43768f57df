"""Write records as JSON Lines."""

import json
import logging
import secrets
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

logger = logging.getLogger("rolecall")

_OTHER_FORMATS = {
    *(".csv", ".tsv", ".xls", ".xlsx", ".ods", ".parquet", ".arrow", ".feather", ".db", ".sqlite", ".pkl"),
    *(".txt", ".ann", ".a1", ".a2", ".conll", ".conllu", ".xml", ".html", ".htm", ".yaml", ".yml", ".md", ".pdf"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".tar"),
}


def write_records(records: Iterable[Record], path: Path | None) -> int:
    """Stream the records to a file, or with None to standard output, and return their number.

    A file takes its name only once it is complete, so a failed run leaves an earlier one whole.
    """
    if path is None or path == Path("-"):
        sys.stdout.flush()
        return _write_lines(records, sys.stdout.buffer)
    if path.is_dir():
        raise RolecallError(f"{path} is a folder. Name a file to write, such as {path / 'events.jsonl'}.")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise RolecallError(f"{path}: the output is JSON Lines, not {path.suffix}. Give it a name that ends in .jsonl.")
    if path.suffix.lower() == ".json":
        logger.warning("%s will hold JSON Lines: one record on each line, not one JSON array.", path)
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as stream:
            return _write_lines(records, stream)
    return _replace_file(records, path.resolve())


def refuse_overwriting(inputs: Iterable[Path], output: Path | None) -> None:
    """Raise if `output` is one of the input files under any name, or a file in one of the input folders."""
    if output is None or not output.is_file():
        return
    for path in map(Path, inputs):
        if path.exists() and path.samefile(output):
            raise RolecallError(f"{output} is also an input, and would be overwritten. Choose another output file.")
        if path.is_dir() and output.resolve().is_relative_to(path.resolve()):
            raise RolecallError(
                f"{output} is in the input folder {path}, and would be overwritten. Choose an output file outside it."
            )


def _replace_file(records: Iterable[Record], path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    # `tempfile` would make a file that only its owner can read.
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        stream = partial.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with stream:
            if path.exists():
                shutil.copymode(path, partial)
            count = _write_lines(records, stream)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return count


def _write_lines(records: Iterable[Record], stream: BinaryIO) -> int:
    count = 0
    for record in records:
        line = json.dumps(record, ensure_ascii=False)
        # JSON allows these three unescaped, but `str.splitlines` and many editors break a line at them.
        line = line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
        stream.write(f"{line}\n".encode())
        stream.flush()
        count += 1
    return count
