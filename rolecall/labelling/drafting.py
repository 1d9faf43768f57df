"""Draft labels for a stream of documents: several requests at a time, and the records in the input's order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from rolecall.data.digests import digest
from rolecall.extraction.documents import Reject
from rolecall_core.errors import RolecallError
from rolecall_core.record import LABELLED_BY, Event, Record
from rolecall_core.schema import spelt
from rolecall_core.values import show

from .answers import add_events, read_answer
from .endpoint import Endpoint, NoAnswerError
from .pieces import Piece
from .prompts import Prompt
from .saved_answers import SavedAnswers

PATIENCE = 20  # If this many documents fail before one is answered, the command is taken to be wrong.
_AHEAD = 16  # documents in the queue for each request in flight, so that one slow answer does not hold up the rest
# An answer that ended by itself would be the same under another limit.
_LIMITS = ("max_tokens", "max_completion_tokens")


class _Job(NamedTuple):
    place: str
    record: Record
    answers: list[tuple[Piece, Future[list[Event]]]]
    fault: str | None = None


@dataclass
class DraftingRun:
    endpoint: Endpoint
    prompt: Prompt
    saved: SavedAnswers
    parallel: int
    reused: list[str] = field(default_factory=list, init=False)  # the requests that were not sent again

    def drafts(self, records: Iterable[Record], fail: Callable[[Reject], None]) -> Generator[Record]:
        """Yield the documents of which every piece was answered, and pass the others to `fail`."""
        failures: list[Reject] = []
        was_answered = False
        with self.endpoint.connected():
            pool = ThreadPoolExecutor(self.parallel)
            try:
                for job in self._jobs(records, pool):
                    if (fault := job.fault or self._finish(job)) is None:
                        was_answered |= bool(job.answers)
                        yield job.record
                        continue
                    failures.append(Reject(job.place, f"{fault.rstrip('.')}."))
                    fail(failures[-1])
                    if not was_answered and len(failures) == PATIENCE:
                        break
            finally:
                self.endpoint.stop()
                pool.shutdown(cancel_futures=True)  # The answers that are on their way are still saved.
        if failures and not was_answered:
            raise RolecallError(f"No document could be labelled, of {len(failures)} tried. The first is {failures[0]}")

    def _jobs(self, records: Iterable[Record], pool: ThreadPoolExecutor) -> Iterator[_Job]:
        queue: deque[_Job] = deque()
        for number, record in enumerate(records, 1):
            place = f"document {number}" + (f" (id {show(record['id'])})" if "id" in record else "")
            fault = self._check_given(record)
            pieces = [] if fault else self.prompt.pieces(record)
            queue.append(_Job(place, record, [(piece, pool.submit(self._ask, piece)) for piece in pieces], fault))
            if len(queue) > self.parallel * _AHEAD:
                yield queue.popleft()
        yield from queue

    def _check_given(self, record: Record) -> str | None:
        for event in record["events"]:
            if (name := spelt(event["type"], self.prompt.guide.types)) is None:
                return f"the schema has no event type {show(event['type'])}. Correct the label, or add it to the schema"
            event["type"] = name
        return None

    def _ask(self, piece: Piece) -> list[Event]:
        endpoint, request = self.endpoint, self.prompt.request(piece)
        settings = {name: value for name, value in endpoint.settings.items() if name not in _LIMITS}
        key = digest([str(endpoint.url), endpoint.model, settings, request])
        if (answer := self.saved.get(key)) is not None and (events := read_answer(answer, piece.events)) is not None:
            self.reused.append(key)
            return events
        answer = endpoint.ask(*request)
        if (events := read_answer(answer, piece.events)) is None:
            raise NoAnswerError(
                f"the answer is not the JSON that was asked for: {endpoint.quote(answer) or 'it is empty'}"
            )
        self.saved.add(key, answer)
        return events

    def _finish(self, job: _Job) -> str | None:
        """Complete the record, or say why it cannot be."""
        errors = [error for _, answer in job.answers if (error := answer.exception())]
        for error in errors:
            if not isinstance(error, NoAnswerError):
                raise error
        if errors:
            return str(errors[0])
        add_events(job.record, ((piece, answer.result()) for piece, answer in job.answers), self.prompt.guide)
        job.record.setdefault("meta", {})[LABELLED_BY] = self.endpoint.model
        return None
