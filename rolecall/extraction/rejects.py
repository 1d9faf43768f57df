"""Where the rows that could not be read are listed."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from rolecall.data.atomic_files import replacing
from rolecall.data.writing import json_line

from .documents import Reject

logger = logging.getLogger("rolecall")


class Rejects(ExitStack):
    """Writes each reject to a file that exists only if there are any, or with None to standard error."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self.path, self.count = path, 0
        self._stream: BinaryIO | None = None

    def add(self, reject: Reject) -> None:
        self.count += 1
        if self.path is None:
            logger.warning("Rejected %s", reject)
            return
        self._stream = self._stream or self.enter_context(replacing(self.path))
        self._stream.write(json_line(reject._asdict()).encode(errors="backslashreplace"))
