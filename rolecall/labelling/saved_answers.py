"""The answers that have been paid for, in a file beside the draft, so that no run asks for one again."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from rolecall.data.digests import digest_files
from rolecall_core.errors import RolecallError

_DRAFT = "draft"


class SavedAnswers:
    """Each line holds a request's digest and its answer. One more kind of line knows the draft as it was written."""

    def __init__(self, draft: Path) -> None:
        self.path, self._draft = draft.with_name(f"{draft.name}.answers"), draft
        self._answers: dict[str, str] = {}
        self._lock = threading.Lock()
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError, TypeError):  # A killed run may leave half a line.
                key, answer = json.loads(line)
                self._answers[key] = answer

    def get(self, key: str) -> str | None:
        return self._answers.get(key)

    def add(self, key: str, answer: str) -> None:
        with self._lock, self.path.open("a", encoding="ascii") as stream:
            stream.write("\n" + json.dumps([key, answer]))
            self._answers[key] = answer

    def check_draft(self) -> None:
        """People correct a draft in place, and repeating the command must not undo their work."""
        if self._draft.exists() and (not self._draft.is_file() or digest_files([self._draft]) != self.get(_DRAFT)):
            remedy = (
                f"Rename it and repeat the command, which keeps the answers in {self.path}. "
                "Another output would ask for them all again."
                if self._answers
                else "Rename it, or choose another output."
            )
            raise RolecallError(f"{self._draft} is not as this command wrote it, and may hold corrections. {remedy}")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.open("a").close()  # A folder that cannot be written shows before anything is paid for.

    def remember_draft(self) -> None:
        self.add(_DRAFT, digest_files([self._draft]))
