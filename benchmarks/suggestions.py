"""What `rolecall suggest` saves: its passages against twice the words of random ones, with CASIE's gold as reviewer.

    python benchmarks/suggestions.py CASIE_FOLDER OUTPUT SEED...

Models that OUTPUT holds already are not trained again.
"""

import json
import logging
import sys
from collections import defaultdict
from itertools import accumulate, takewhile
from pathlib import Path
from random import Random
from statistics import fmean

from timing import python

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall.data.writing import write_records
from rolecall.labelling.passages import passages_in
from rolecall_core.record import PASSAGE_OF, Record

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
LABELLED, UNLABELLED, PASSAGES, STEPS = 20, 250, 150, 300


def reviewed(passage: Record, articles: list[Record]) -> Record:
    """Return the passage with the gold events of its article, and those of their arguments that lie in it."""
    source = passage["meta"][PASSAGE_OF]

    def within(spans: list) -> list:
        inside = (span for span in spans if source["start"] <= span["start"] and span["end"] <= source["end"])
        return [span | {edge: span[edge] - source["start"] for edge in ("start", "end")} for span in inside]

    events = [
        event | {"trigger": trigger, "arguments": within(event["arguments"])}
        for event in articles[source["document"] - 1]["events"]
        for trigger in within([event["trigger"]])
    ]
    return {"text": passage["text"], "events": events}


def words_in(record: Record) -> int:
    return len(record["text"].split())


def train(records: list[Record], backbone: str | Path, folder: Path, seed: int) -> Path:
    if not (folder / "model/config.json").exists():
        (folder / "data").mkdir(parents=True, exist_ok=True)
        write_records(records[1:], folder / "data/train.jsonl")
        write_records(records[:1], folder / "data/validation.jsonl")
        data = "--dataset", folder / "data", "--train-splits", "train,validation", "--output-dir", folder / "model"
        flags = "--max-steps", STEPS, "--seed", seed, "--join-sentences", 0, "--set", "context_sentences=0"
        python("-m", "rolecall", "train", "--backbone", backbone, *data, *flags, "--overwrite")
    return folder / "model"


def main(casie: str, output: str, *seeds: str) -> None:
    logging.getLogger("rolecall").setLevel(logging.ERROR)
    corpus, results = read_corpus("casie", casie), defaultdict(list)
    for seed in map(int, seeds):
        random, folder = Random(seed), Path(output, str(seed))
        articles = random.sample(corpus.split("train"), LABELLED + UNLABELLED)
        start, pool = articles[:LABELLED], articles[LABELLED:]
        first = train(start, BACKBONE, folder / "first", seed)
        if not (review := folder / "review.jsonl").exists():
            write_records(({"text": article["text"], "events": []} for article in pool), folder / "pool.jsonl")
            python("-m", "rolecall", "suggest", first, folder / "pool.jsonl", "-n", PASSAGES, "-o", review)
        suggested = list(map(json.loads, review.read_text().splitlines()))
        anywhere = list(passages_in(pool, 1, start, None))
        random.shuffle(anywhere)
        budget = 2 * sum(map(words_in, suggested))
        count = len(list(takewhile(budget.__ge__, accumulate(map(words_in, anywhere)))))
        for name, passages in {"nothing": [], "suggested": suggested, "random": anywhere[:count]}.items():
            added = [reviewed(passage, pool) for passage in passages]
            pipeline = rolecall.load(train(start + added, first, folder / name, seed) if added else first)
            scores = rolecall.score(gold := corpus.split("test"), pipeline(gold))
            row = [sum(map(words_in, added)), sum(len(passage["events"]) for passage in added)]
            results[name].append([*row, 100 * scores["trg_c"]["f1"], 100 * scores["arg_c"]["f1"]])
            print(f"seed {seed}, {name}: {describe(results[name][-1])}", flush=True)
    for name, rows in results.items():
        print(f"mean, {name}: {describe(list(map(fmean, zip(*rows, strict=True))))}")


def describe(row: list[float]) -> str:
    return "{:,.0f} words and {:.0f} events added, trg_c {:.1f}, arg_c {:.1f}".format(*row)


if __name__ == "__main__":
    main(*sys.argv[1:])
