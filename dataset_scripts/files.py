"""What the readers share: turning files into text, and listing folders."""

import gzip
import io
import logging
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rolecall_core.checks import MAX_CHARACTERS
from rolecall_core.errors import RolecallError

logger = logging.getLogger("rolecall")

STANDARD_INPUT = Path("-")

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def unzipped(path: Path) -> Path:
    """Return the name that tells a file's kind."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def stream_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Stream a file's lines with their line ends. Only CR and LF end a line. `-` is standard input."""
    is_piped = path == STANDARD_INPUT
    lines = io.TextIOWrapper(sys.stdin.buffer if is_piped else _open(path), encoding, errors, newline="")
    count = 0
    try:
        for line in lines:
            yield line if count else line.removeprefix("\ufeff")
            count += 1
    except UnicodeError as error:
        raise _undecodable(path, encoding, error, count) from None
    except _GZIP_ERRORS as error:
        raise _damaged(f"{path}, line {count + 1}", error) from None
    finally:
        if not is_piped:
            lines.close()
        elif not lines.closed:
            lines.detach()


def read_lines(path: Path, encoding: str, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """Stream the lines that are not blank, each after its number."""
    for number, line in enumerate(stream_text(path, encoding, errors), start=1):
        # Files that were joined with `cat` have byte-order marks on later lines too.
        line = line.removeprefix("\ufeff").rstrip("\r\n")
        if line and not line.isspace():
            yield number, line


def read_document(path: Path, encoding: str) -> str:
    """Return a file's text unchanged. Reading stops once it is too long for `check_record`."""
    try:
        with io.TextIOWrapper(_open(path), encoding, newline="") as file:
            return file.read(MAX_CHARACTERS + 2)
    except UnicodeError as error:
        raise _undecodable(path, encoding, error, 0) from None
    except _GZIP_ERRORS as error:
        raise _damaged(str(path), error) from None


def describe_bad_byte(text: str, encoding: str) -> str | None:
    """Give the fault of a row that was decoded with `surrogateescape`, if it has one."""
    found = None if text.isascii() else _ESCAPED_BYTE.search(text)
    return _not_in(encoding, f"byte 0x{ord(found[0]) - 0xDC00:02x}") if found else None


def list_folder(folder: Path) -> list[Path]:
    """Return a folder's entries by name, without hidden ones and what archivers leave behind."""
    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda path: path.name)


def list_names(paths: Sequence[Path]) -> str:
    names = ", ".join(path.name + ("/" if path.is_dir() else "") for path in paths[:5])
    return names + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")


def report_unread(folder: Path, entries: list[Path], reason: str) -> None:
    if entries := [entry for entry in entries if entry.suffix != ".conf"]:  # brat keeps its settings among the data
        logger.warning("Left unread in %s (%s): %s.", folder, reason, list_names(entries))


def _undecodable(path: Path, encoding: str, error: UnicodeError, lines_read: int) -> RolecallError:
    line, cause = lines_read + 1, str(error)
    if isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
        cause = f"byte 0x{error.object[error.start]:02x}"
    return RolecallError(f"{name_of(path)}, line {line}: {_not_in(encoding, cause)}")


def _not_in(encoding: str, cause: str) -> str:
    return (
        f"the text is not {encoding.upper()} ({cause}). "
        "Name its encoding with --encoding, such as cp1252 or utf-16, or save it again as UTF-8."
    )


def _open(path: Path) -> Any:
    return path.open("rb") if unzipped(path) == path else gzip.open(path)


def _damaged(place: str, error: Exception) -> RolecallError:
    return RolecallError(f"{place}: the file cannot be unpacked from here on ({error}). Copy or download it again.")
