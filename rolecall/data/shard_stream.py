"""An output folder's documents one at a time, so that filtering it takes little memory."""

import heapq
import json
import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from dataset_scripts.io.parquet import read_parquet
from rolecall_core.checks import check_record
from rolecall_core.record import Record, above_score

from .meta_columns import Meta
from .selection import Selection
from .shards import written_shards


def pick_from_folder(folder: Path, selection: Selection, min_score: float) -> Iterator[tuple[int, Record]]:
    """As `Selection.pick`, from the shards that exist, and without what scores less than `min_score`."""
    shards, _ = written_shards(folder)
    records = (check_record(row, place) for path in shards for place, row in read_parquet(path))
    likely = (above_score(record, min_score) for record in records) if min_score else records
    return selection.pick(likely, lambda: _metas(shards))


def sample_stream(placed: Iterator[tuple[int, Record]], size: int) -> tuple[dict[int, Record], int]:
    """Return a random sample by each document's place, and the number of documents."""
    rank, seen = random.Random(0).random, count()
    drawn = heapq.nsmallest(size, (pair for pair, _ in zip(placed, seen, strict=False)), key=lambda _: rank())
    return dict(sorted(drawn)), next(seen)


def unfinished(folder: Path) -> list[str]:
    """Return a note if some shards are missing."""
    shards, planned = written_shards(folder)
    return [f"The run is unfinished: it has {len(shards):,} of its {planned:,} shards."] * (len(shards) < planned)


def _metas(shards: list[Path]) -> Iterator[Meta]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    for path in shards:
        with suppress(pa.ArrowException, OSError), pq.ParquetFile(path) as file:  # Reading its records names the fault.
            yield from (json.loads(meta or "{}") for meta in file.read(["meta"])["meta"].to_pylist())
