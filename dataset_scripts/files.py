"""What the readers share: turning files into text, and listing folders."""

import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rolecall_core.checks import MAX_CHARACTERS
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

STANDARD_INPUT = Path("-")

# What a reader yields: each record after its place, such as "train.jsonl, line 41".
PlacedRecords = Iterator[tuple[str, Record]]


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Stream the lines that are not blank, each after its number. Only CR and LF end a line."""
    is_piped = path == STANDARD_INPUT
    lines = io.TextIOWrapper(sys.stdin.buffer if is_piped else path.open("rb"), encoding="utf-8")
    number = 0
    try:
        for number, line in enumerate(lines, start=1):
            # Files that were joined with `cat` have byte-order marks on later lines too.
            line = line.removeprefix("\ufeff").removesuffix("\n")
            if line and not line.isspace():
                yield number, line
    except UnicodeDecodeError as error:
        raise _not_utf8(path, error, number) from None
    finally:
        if not is_piped:
            lines.close()
        elif not lines.closed:
            lines.detach()


def read_document(path: Path) -> str:
    """Return a file's text unchanged. Reading stops once it is too long for `check_record`."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            return file.read(MAX_CHARACTERS + 2)
    except UnicodeDecodeError as error:
        raise _not_utf8(path, error, 0) from None


def list_folder(folder: Path) -> list[Path]:
    """Return a folder's entries by name, without hidden ones and what archivers leave behind."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def list_names(paths: Sequence[Path]) -> str:
    names = ", ".join(path.name + ("/" if path.is_dir() else "") for path in paths[:5])
    return names + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")


def _not_utf8(path: Path, error: UnicodeDecodeError, lines_read: int) -> RolecallError:
    line = lines_read + error.object.count(b"\n", 0, error.start) + 1
    return RolecallError(
        f"{name_of(path)}, line {line}: the text is not UTF-8 (byte 0x{error.object[error.start]:02x}). "
        "Save it again as UTF-8."
    )
