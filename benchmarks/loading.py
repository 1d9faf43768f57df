"""Time the readers: each corpus against 5 seconds, and ten times the input against twelve times the time.

python benchmarks/loading.py [DATA]

DATA holds local copies in folders named mlee, phee, rams and wikievents. Without it, only the growth is measured.
"""

import argparse
import gc
import json
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import datasets

from dataset_scripts.corpora.named import CORPORA
from rolecall.data.corpus import read_corpus
from rolecall.data.dataset_dict import load_dataset
from rolecall.data.writing import OutputFormat, write_records
from rolecall_core.checks import check_record

MOST_SECONDS, MOST_RATIO = 5, 12
SENTENCES = 1000  # in the smaller input


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def write_inputs(folder: Path, documents: int, sentences: int) -> Iterator[tuple[str, Path]]:
    """Write documents with an event in each sentence, in one format of each family of readers."""
    folder.mkdir()
    tokens = [["Acme", f"hired{number:05}", "Bo", "."] for number in range(sentences)]
    text = " ".join(" ".join(sentence) for sentence in tokens)
    starts = range(0, len(text), 21)
    events = [
        {
            "type": "Hire",
            "trigger": {"start": at + 5, "end": at + 15},
            "arguments": [{"role": "Person", "start": at + 16, "end": at + 18}],
        }
        for at in starts
    ]
    records = [check_record({"id": number, "text": text, "events": events}, "") for number in range(documents)]
    for name in "records.jsonl", "labels.csv":
        write_records(records, folder / name)
        yield name, folder / name

    write_records(records, tasks := folder / "label-studio.json", OutputFormat.label_studio)
    submitted = [{"data": task["data"], "annotations": task["predictions"]} for task in json.loads(tasks.read_bytes())]
    tasks.write_text(json.dumps(submitted))
    yield tasks.name, tasks

    labels = [[[[4 * number + 1, "Hire"], [4 * number + 2, 4 * number + 2, "Person"]]] for number in range(sentences)]
    rows = ({"doc_key": number, "sentences": tokens, "events": labels} for number in range(documents))
    (folder / "dygie.jsonl").write_text("\n".join(map(json.dumps, rows)))
    yield "dygie.jsonl", folder / "dygie.jsonl"

    (brat := folder / "brat").mkdir()
    lines = "".join(f"T{at}\tHire {at + 5} {at + 15}\t{text[at + 5 : at + 15]}\nE{at}\tHire:T{at}\n" for at in starts)
    for number in range(documents):
        (brat / f"{number}.txt").write_text(text)
        (brat / f"{number}.ann").write_text(lines)
    yield "brat", brat


def time_corpora(data: Path) -> Iterator[bool]:
    for name in CORPORA:
        if name not in ("ace05", "eden") and (data / name).is_dir():
            plain, built, cached = (
                seconds(partial(load, name, data / name)) for load in (read_corpus, load_dataset, load_dataset)
            )
            print(f"{name:12} records {plain:5.2f} s   load_dataset {built:5.2f} s   cached {cached:5.2f} s")
            yield max(plain, built) < MOST_SECONDS


def time_growth(scratch: Path) -> Iterator[bool]:
    # The long documents are over a spreadsheet's limit for a cell at both sizes, so CSV holds each text once.
    shapes = {
        "more documents": [(SENTENCES // 5, 5), (2 * SENTENCES, 5)],
        "a longer one": [(1, 2 * SENTENCES), (1, 20 * SENTENCES)],
    }
    for label, sizes in shapes.items():
        small, large = (dict(write_inputs(scratch / f"{size}", *size)) for size in sizes)
        for name in small:
            runs = [[seconds(partial(read_corpus, paths[name])) for paths in (small, large)] for _ in range(3)]
            short, long = map(min, zip(*runs, strict=True))
            print(f"{label:15} {name:18} {short:6.3f} s  {long:6.3f} s  {long / short:5.1f} times")
            yield long / short <= MOST_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    data = parser.parse_args().data
    logging.getLogger("rolecall").setLevel(logging.ERROR)
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as scratch:
        datasets.config.HF_DATASETS_CACHE = Path(scratch, "cache")
        met = [*(time_corpora(data) if data else []), *time_growth(Path(scratch))]
    print(f"{sum(met)} of {len(met)} targets met.")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
