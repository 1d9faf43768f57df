"""Where the rows that could not be read are listed."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from rolecall.data.atomic_files import replacing
from rolecall.data.writing import json_line

from .documents import Reject

logger = logging.getLogger("rolecall")


def rejects_beside(output: Path) -> Path:
    return output.with_name(f"{output.name}.rejects.jsonl")


class Rejects(ExitStack):
    """Writes each reject to a file that exists only if there are any, or with None to standard error."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self.path, self.count = path, 0
        self._stream: BinaryIO | None = None
        self.push(self._remove_earlier)

    def _remove_earlier(self, error: type[BaseException] | None, *_: object) -> None:
        """A run that ends well and rejects nothing leaves no list from an earlier run."""
        if self.path is not None and error is None and not self.count:
            self.path.unlink(missing_ok=True)

    def add(self, reject: Reject) -> None:
        self.count += 1
        if self.path is None:
            logger.warning("Rejected %s", reject)
            return
        self._stream = self._stream or self.enter_context(replacing(self.path))
        self._stream.write(json_line(reject._asdict()).encode(errors="backslashreplace"))
