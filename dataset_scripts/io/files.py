"""What the readers share: turning files into text, and listing folders."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from rolecall_core.checks import MAX_CHARACTERS
from rolecall_core.errors import RolecallError
from rolecall_core.values import show

logger = logging.getLogger("rolecall")

STANDARD_INPUT = Path("-")
MAX_LINE = 20 * MAX_CHARACTERS  # room for the longest text as JSON escapes it, and for its events
MAX_BYTES = 50_000_000  # of a web page or an e-mail, with its pictures and attachments

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_OPENS_ARRAY = re.compile(r"[\s\ufeff]*\[")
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
        while line := lines.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                # Programs export a whole JSON array as one line. Unless it is packed, its size is no surprise.
                if unzipped(path) != path or not _OPENS_ARRAY.match(line):
                    raise _too_long(f"{name_of(path)}, line {count + 1}")
                line += "" if line.endswith(("\r", "\n")) else lines.readline()
            yield line if count else line.removeprefix("\ufeff")
            count += 1
    except UnicodeError as error:
        raise _undecodable(name_of(path), encoding, error, count) from None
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
        raise _undecodable(name_of(path), encoding, error) from None
    except _GZIP_ERRORS as error:
        raise _damaged(str(path), error) from None


def read_bytes(path: Path) -> bytes:
    """Return the content of a file that may name its own encoding."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else _open(path) as file:
            data = file.read(MAX_BYTES + 1)
    except _GZIP_ERRORS as error:
        raise _damaged(str(path), error) from None
    if len(data) > MAX_BYTES:
        raise RolecallError(
            f"{name_of(path)}: the file is over the limit of {MAX_BYTES // 10**6} MB. "
            "Save it without its pictures or attachments."
        )
    return data


def decode(data: bytes, name: str, encoding: str, declared: str | None) -> str:
    """Decode strictly, in the encoding that the file declares if it does."""
    try:
        text = data.decode(declared or encoding)
    except (LookupError, ValueError) as error:
        if declared is None and isinstance(error, UnicodeError):
            raise _undecodable(name, encoding, error) from None
        line, cause = _locate(error) if isinstance(error, UnicodeError) else (1, "there is no such encoding")
        raise RolecallError(
            f"{name}, line {line}: the text is not {show(declared)}, as the file declares ({cause}). "
            "Correct the charset that it names."
        ) from None
    return check_decoded(text, name)


def check_decoded(text: str, name: str) -> str:
    """Return a whole file's text without its byte-order mark. UTF-16 that has none may pass for UTF-8."""
    if text.count("\0") > len(text) // 4:
        raise RolecallError(f"{name}: the text is full of NULs, as UTF-16 is. {_recode('utf-16-le')}")
    return text.removeprefix("\ufeff")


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


def _undecodable(name: str, encoding: str, error: UnicodeError, lines_read: int = 0) -> RolecallError:
    line, cause = _locate(error)
    return RolecallError(f"{name}, line {lines_read + line}: {_not_in(encoding, cause)}")


def _locate(error: UnicodeError) -> tuple[int, str]:
    if not isinstance(error, UnicodeDecodeError):
        return 1, str(error)
    return error.object.count(b"\n", 0, error.start) + 1, f"byte 0x{error.object[error.start]:02x}"


def _not_in(encoding: str, cause: str) -> str:
    if codecs.lookup(encoding).name.startswith("utf-8"):
        return f"the text is not UTF-8 ({cause}). {_recode('cp1252 or utf-16')}"
    return (
        f"the text is not {encoding.upper()} ({cause}). --encoding applies to every file. "
        "If their encodings differ, save them all as UTF-8, and leave it out."
    )


def _recode(likely: str) -> str:
    """`--encoding` alone is no safe advice: UTF-8 read as cp1252 is garbled without an error."""
    return (
        "Save this file again as UTF-8. Only if no file of the input is UTF-8, name their encoding with --encoding, "
        f"such as {likely}: it applies to every file."
    )


def _open(path: Path) -> Any:
    return path.open("rb") if unzipped(path) == path else gzip.open(path)


def _too_long(place: str) -> RolecallError:
    return RolecallError(
        f"{place}: the line is over the limit of {MAX_LINE:,} characters, so the file is not read from here on. "
        f"Put each document, of up to {MAX_CHARACTERS:,} characters, on a line of its own. If this is a JSON array, "
        "unpacking the file is enough."
    )


def _damaged(place: str, error: Exception) -> RolecallError:
    return RolecallError(f"{place}: the file cannot be unpacked from here on ({error}). Copy or download it again.")
