"""A random sample of an output folder, read from only the shards that it falls in."""

import random
from bisect import bisect_left
from pathlib import Path

from dataset_scripts.io.parquet import read_parquet
from rolecall_core.checks import check_record
from rolecall_core.record import Record

from .shards import read_manifest, shard_path


def draw(total: int, size: int) -> list[int]:
    return sorted(random.Random(0).sample(range(total), min(size, total)))


def sample_folder(folder: Path, size: int) -> tuple[dict[int, Record], int]:
    """Return the sample by each document's place, and the number of documents in the shards that exist."""
    plans = enumerate(read_manifest(folder)["shards"])
    shards = [(path, plan["documents"]) for number, plan in plans if (path := shard_path(folder, number)).exists()]
    total = sum(count for _, count in shards)
    records: dict[int, Record] = {}
    drawn, first = draw(total, size), 0
    for path, count in shards:
        if rows := [number - first for number in drawn[bisect_left(drawn, first) : bisect_left(drawn, first + count)]]:
            for number, (place, row) in zip(rows, read_parquet(path, rows), strict=True):
                records[first + number] = check_record(row, place)
        first += count
    return records, total
