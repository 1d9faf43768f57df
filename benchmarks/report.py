"""`rolecall report` on many short documents, and on a million events in whole articles. It needs no model. Linux only.

    python benchmarks/report.py CASIE_FOLDER

Labels stand in for a model's events. Each copy of CASIE has its small letters shuffled anew, so that the number of
distinct fillers grows with the archive.
"""

import json
import string
import sys
import tempfile
from collections.abc import Iterable, Iterator
from importlib import resources
from multiprocessing import Process
from pathlib import Path
from random import Random
from urllib.parse import urlparse

from timing import python

from rolecall_core.record import Record

SHARD = 1000  # documents


def passages(shards: int) -> Iterator[list[Record]]:
    """The bundled English passages of up to 100 characters, over and over, each with an id, a date and tags."""
    from rolecall.data.corpus import read_split

    sample = read_split(str(resources.files("rolecall").joinpath("samples/news_en.jsonl")))
    short = [record for record in sample if len(record["text"]) <= 100]

    def document(n: int) -> Record:
        meta = {"date": f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}", "tags": [f"tag {n % 7}", f"rare {n}"]}
        return {**short[n % len(short)], "id": str(n), "meta": meta}

    return (list(map(document, range(first, first + SHARD))) for first in range(0, shards * SHARD, SHARD))


def articles(casie: str, copies: int) -> Iterator[list[Record]]:
    from rolecall.data.corpus import read_corpus

    records, texts = read_corpus("casie", casie).records(), []
    for record in records:
        record["meta"]["tags"] = [urlparse(record["meta"].get("link", "")).netloc]
        texts += [record, *(span for event in record["events"] for span in (event["trigger"], *event["arguments"]))]
    for copy in range(copies):
        yield records
        cipher = str.maketrans(string.ascii_lowercase, "".join(Random(copy).sample(string.ascii_lowercase, 26)))
        for each in texts:
            each["text"] = each["text"].translate(cipher)


def write_folder(folder: Path, shards: Iterable[list[Record]]) -> None:
    import pyarrow.parquet as pq

    from dataset_scripts.io.arrow_schema import to_table
    from rolecall.data.shards import shard_path

    folder.mkdir()
    plans = []
    for number, records in enumerate(shards):
        pq.write_table(to_table(records), shard_path(folder, number))
        plans.append({"documents": len(records)})
    manifest = {"rolecall_version": "0", "format_version": 1, "options": {}, "rejects": 0, "shards": plans}
    (folder / "_manifest.json").write_text(json.dumps(manifest), encoding="utf-8")


def main(casie: str) -> None:
    for make in lambda: passages(10), lambda: passages(100), lambda: articles(casie, 1), lambda: articles(casie, 118):
        with tempfile.TemporaryDirectory() as scratch:
            folder, page = Path(scratch, "events"), Path(scratch, "report.html")
            writer = Process(target=lambda: write_folder(folder, make()))  # noqa: B023  Its memory must not count.
            writer.start()
            writer.join()
            run = python("-m", "rolecall", "report", folder, "--by", "tags", "-o", page)
            counts = Path(scratch, "report-tables/statistics.csv").read_text(encoding="utf-8").split("\n")[1:-1]
            size = page.stat().st_size / 1e6
            print(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB, a page of {size:.1f} MB:", *counts, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
