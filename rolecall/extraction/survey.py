"""Cut the input into shards, and go through it once before any model runs: to count it, and to know it again."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from rolecall.data.digests import digest
from rolecall.data.shards import ShardPlan
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .documents import Documents, Reject

logger = logging.getLogger("rolecall")

SHARD_DOCUMENTS = 1000
SHARD_CHARACTERS = 2_000_000  # so that a shard of long documents takes bounded memory, and a stop loses little


@dataclass
class Survey:
    """The counts are of the sample, if there is a limit. Those that start with `all_` are of the whole input."""

    source: Iterable[Record | Reject]
    limit: int | None
    shards: list[ShardPlan] = field(default_factory=list)
    rejects: int = 0
    characters: int = 0
    all_documents: int = 0
    all_characters: int = 0

    @property
    def documents(self) -> int:
        return sum(shard["documents"] for shard in self.shards)

    def read_again(self, reject: Callable[[Reject], None]) -> Iterator[list[Record]]:
        planned = iter(self.shards)
        for records in cut(self.source, reject, self.limit):
            if _plan(records) != next(planned, None):
                break
            yield records
        else:
            if next(planned, None) is None:
                return
        raise RolecallError("The input changed while it was being read. Extract from a copy that nothing writes to.")


def survey(documents: Documents, limit: int | None) -> Survey:
    found = Survey(documents, limit)
    first_rejects: list[Reject] = []
    items: Iterator[Record | Reject] = iter(documents)
    if not documents.is_repeatable:
        found.source = spool = _Spool(tempfile.TemporaryFile("w+", encoding="ascii"))  # noqa: SIM115
        items = spool.keeping(items)

    def reject(item: Reject) -> None:
        found.rejects += 1
        first_rejects[:] = first_rejects or [item]

    for records in cut(items, reject, limit):
        found.shards.append(_plan(records))
        found.characters += sum(len(record["text"]) for record in records)
    found.all_documents, found.all_characters = found.documents, found.characters
    for item in items:  # what lies beyond the limit
        if not isinstance(item, Reject):
            found.all_documents += 1
            found.all_characters += len(item["text"])
    for item in first_rejects:
        logger.warning("Rows that will be rejected: %s. The first is %s", f"{found.rejects:,}", item)
    return found


def cut(
    items: Iterable[Record | Reject], reject: Callable[[Reject], None], limit: int | None = None
) -> Iterator[list[Record]]:
    """The same input is always cut at the same places, so every run gives the model the same batches."""
    records: list[Record] = []
    characters = count = 0
    for item in items:
        if isinstance(item, Reject):
            reject(item)
            continue
        records.append(item)
        characters, count = characters + len(item["text"]), count + 1
        if count == limit:
            break
        if len(records) == SHARD_DOCUMENTS or characters >= SHARD_CHARACTERS:
            yield records
            records, characters = [], 0
    if records:
        yield records


def _plan(records: list[Record]) -> ShardPlan:
    return {"documents": len(records), "digest": digest(records)[:32]}


class _Spool:
    """Keeps what a pipe gave in a nameless file, for a second reading."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def keeping(self, items: Iterable[Record | Reject]) -> Iterator[Record | Reject]:
        for item in items:
            self._file.write(json.dumps(item) + "\n")
            yield item

    def __iter__(self) -> Iterator[Record | Reject]:
        with self._file:
            self._file.seek(0)
            for value in map(json.loads, self._file):
                yield Reject(*value) if isinstance(value, list) else value
