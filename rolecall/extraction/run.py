"""A run over a corpus, into a folder of shards or into one stream of records."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import rolecall
from rolecall.data.shards import FORMAT_VERSION, REJECTS, Manifest
from rolecall.data.writing import refuse_inside, refuse_overwriting
from rolecall_core.record import Record

from .cluster import Cluster
from .documents import Documents
from .extractor import Extractor, Tally
from .output_folder import check_folder, check_same_run, claim
from .rejects import Rejects, rejects_beside
from .survey import Survey, cut, survey

logger = logging.getLogger("rolecall")


@dataclass
class Progress:
    """What this run has done. `show` gets the number of finished documents, and of all if that is known."""

    show: Callable[[int, int | None], None]
    total: int | None = None
    kept: int = 0  # from an earlier run
    done: Tally = field(default_factory=Tally)
    started: float = field(default_factory=time.perf_counter)

    def begin(self, total: int | None, kept: int = 0) -> None:
        self.total, self.kept, self.started = total, kept, time.perf_counter()
        self.show(kept, total)

    def add(self, more: Tally) -> None:
        self.done = self.done.plus(more)
        self.show(self.kept + self.done.documents, self.total)

    def watching(self, records: Iterable[Record]) -> Iterator[Record]:
        """Move the bar as the model takes in a shard, which may last minutes."""
        for number, record in enumerate(records):
            self.show(self.kept + self.done.documents + number, self.total)
            yield record


class Outcome(NamedTuple):
    path: Path | None
    survey: Survey | None
    rejects: Rejects


def into_folder(
    extractor: Extractor,
    documents: Documents,
    folder: Path,
    progress: Progress,
    *,
    limit: int | None,
    overwrite: bool,
    ray: str | None,
) -> Outcome:
    check_folder(folder)
    found = survey(documents, limit)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        rolecall_version=rolecall.__version__,
        model=extractor.identity["model"],
        code=extractor.identity["code"],
        options=extractor.identity["options"] | {"limit": limit},
        documents=found.documents,
        rejects=found.rejects,
        shards=found.shards,
    )
    if not overwrite:
        check_same_run(folder, manifest)
    cluster = None if ray is None else Cluster(ray)
    # Nothing is deleted for a model that cannot do the work. A driver may lack its workers' hardware.
    if cluster is None:
        extractor.warm_up()
    elif overwrite:
        replace(extractor, options=extractor.options | {"device": "cpu", "precision": "auto"}).warm_up()
    with claim(folder, manifest, overwrite=overwrite) as whole, Rejects(folder / REJECTS) as rejects:
        progress.begin(found.documents, kept=sum(found.shards[number]["documents"] for number in whole))
        shards = (
            (number, records) for number, records in enumerate(found.read_again(rejects.add)) if number not in whole
        )
        tallies: Iterator[Tally]
        if cluster is None:
            tallies = (extractor.write_shard(folder, number, progress.watching(records)) for number, records in shards)
        else:
            tallies = cluster.write_shards(extractor, folder, shards, len(found.shards) - len(whole))
        for finished in tallies:
            progress.add(finished)
    return Outcome(folder, found, rejects)


def into_stream(
    extractor: Extractor,
    documents: Documents,
    path: Path | None,
    progress: Progress,
    *,
    limit: int | None,
    write: Callable[[Iterator[Record], Path | None], object],
) -> Outcome:
    """A pipe gets its first records without waiting for a survey of the whole input."""
    is_file = path is not None and (path.is_file() or not path.exists())
    if path and is_file:
        refuse_inside(documents.sources, path)
    found, rejects_file = survey(documents, limit) if limit or is_file else None, None
    if path and found and is_file:
        rejects_file = rejects_beside(path)
        if found.rejects and path.exists():
            logger.warning("Some rows are rejected, so the earlier %s is kept.", path)
            path = path.with_suffix(f".incomplete{path.suffix}")
    for written in path, rejects_file:
        refuse_overwriting(documents.sources, written)
    with Rejects(rejects_file) as rejects:
        write(_predictions(extractor, documents, found, rejects, progress), path)
    return Outcome(path, found, rejects)


def _predictions(
    extractor: Extractor, documents: Documents, found: Survey | None, rejects: Rejects, progress: Progress
) -> Iterator[Record]:
    for number, records in enumerate(found.read_again(rejects.add) if found else cut(documents, rejects.add)):
        if number == 0:
            extractor.warm_up()
            progress.begin(found.documents if found else None)
        for record in extractor.predict(records):
            progress.add(extractor.tally([record]))
            yield record
