"""Files that take their name only once they are complete."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    with drafting(path) as draft:
        try:
            with draft.open("xb") as stream:  # `tempfile` would make a file that only its owner can read.
                if path.exists():
                    shutil.copymode(path, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        except OSError as error:
            if error.errno and error.filename in (None, str(draft)):
                raise OSError(error.errno, error.strerror, str(path)) from None
            raise


def replace_file(lines: Iterable[str], path: Path) -> None:
    with replacing(path) as stream:
        stream.writelines(line.encode() for line in lines)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path` for a file or a folder, which is removed afterwards.

    A lock marks it as in use. A killed process loses its lock, and the next to write this name removes the draft.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # Other names are left alone: their writers may be on machines whose locks this one cannot see.
    remove_abandoned(path.parent, f"{path.stem}.")
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # Where nothing can be locked, nothing is removed either.
                held.enter_context(FileLock(_lock_of(draft)))
            yield draft
    finally:
        _remove(draft)


def remove_abandoned(folder: Path, prefix: str = "") -> None:
    """Remove the drafts that no running process holds."""
    for draft in folder.glob(f".{glob.escape(prefix)}*{'[0-9a-f]' * 8}.partial"):
        with suppress(Timeout, OSError, NotImplementedError), FileLock(_lock_of(draft), timeout=0):
            _remove(draft)


def _lock_of(draft: Path) -> Path:
    return draft.with_name(f"{draft.name}.lock")


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    for file in draft, _lock_of(draft):
        with suppress(OSError):
            file.unlink()
