"""`rolecall extract` from 10,000 to 100,000 short documents. Linux only.

    rolecall demo --output-dir CHECKPOINT
    python benchmarks/archive.py CHECKPOINT

The documents are the bundled English passages of up to 100 characters, over and over,
each with an id, a date and tags.
"""

import json
import sys
import tempfile
from importlib import resources
from itertools import cycle, islice
from pathlib import Path

from timing import python, report

SIZES = (10_000, 100_000)
# The command, with the time in the model's pipeline and in loading it printed at the end.
EXTRACT = """
import time
from rolecall.cli import main
from rolecall.extraction.extractor import Extractor

def warm_up(self, own=Extractor.warm_up):
    global extractor, loading
    started = time.perf_counter()
    own(self)
    extractor, loading = self, time.perf_counter() - started

Extractor.warm_up, began = warm_up, time.perf_counter()
try:
    main()
finally:
    print(extractor.seconds, loading, time.perf_counter() - began)
"""


def write_archive(path: Path, size: int) -> None:
    sample = resources.files("rolecall").joinpath("samples/news_en.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [text for line in sample if len(text := json.loads(line)["text"]) <= 100]
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(islice(cycle(texts), size)):
            meta = {
                "date": f"2024-{number % 12 + 1:02}-{number % 28 + 1:02}",
                "tags": [f"tag {number % 7}", f"rare {number}"],
            }
            print(json.dumps({"id": number, "text": text, **meta}), file=file)


def main(checkpoint: str) -> None:
    runs = []
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            source, folder = Path(scratch, f"{size}.jsonl"), Path(scratch, f"{size}")
            write_archive(source, size)
            run = python("-c", EXTRACT, "extract", checkpoint, source, "-o", folder)
            model, loading, whole = map(float, run.output.split()[-3:])
            runs.append(run)
            print(f"{size:,} documents: {run.seconds:.0f} s, {size / run.seconds:.0f} a second, {run.megabytes:.0f} MB")
            report("  share of the time in reading and writing", 1 - model / (whole - loading), most=0.1)
    report("growth of peak memory", runs[1].megabytes / runs[0].megabytes, most=1.2)
    report("growth of time", runs[1].seconds / runs[0].seconds, most=11)


if __name__ == "__main__":
    main(*sys.argv[1:])
