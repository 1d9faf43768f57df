"""Seconds for each command, from start to exit, on one sentence and on a large input.

    python benchmarks/commands.py CHECKPOINT DATA

CHECKPOINT is a RoSE trained on MLEE, and DATA holds the folders mlee and phee. For the commands that need no model, the
large input is PHEE's training split ten times over, with every third argument left out as the predictions. For those
that do, it is MLEE's test split.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import python, report

SENTENCE = {"text": "VEGF induces growth.", "events": [{"type": "Growth", "trigger": "growth", "arguments": []}]}
METRIC = """
import json, sys, evaluate, rolecall
gold, predicted = ([json.loads(line) for line in open(name, encoding="utf-8")] for name in sys.argv[1:])
evaluate.load(rolecall.metric_path("arg_c")).compute(predictions=predicted, references=gold)
"""


def rolecall(*arguments: object) -> float:
    return python("-m", "rolecall", *arguments).seconds


def main(checkpoint: str, data: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        one, mlee, phee, guess, out = (
            Path(scratch, f"{name}.jsonl") for name in ("one", "mlee", "phee", "guess", "out")
        )
        page = Path(scratch, "page.html")
        one.write_text(json.dumps(SENTENCE), encoding="utf-8")
        rolecall("convert", "mlee", "--data-dir", Path(data, "mlee"), "--split", "test", "-o", mlee)
        rolecall("convert", "phee", "--data-dir", Path(data, "phee"), "--split", "train", "-o", phee)
        lines = phee.read_text(encoding="utf-8").splitlines() * 10
        records = [json.loads(line) | {"id": str(number)} for number, line in enumerate(lines)]
        phee.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        for number, event in enumerate(event for record in records for event in record["events"]):
            event["score"] = number % 100 / 100
            del event["arguments"][number % 3 :: 3]
        guess.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        print(f"PHEE: {len(records):,} documents, {phee.stat().st_size / 1e6:.0f} MB")

        report("--help", min(rolecall("--help") for _ in range(3)), most=1)
        report("score on MLEE's test split", min(rolecall("score", mlee, mlee) for _ in range(3)), most=1)
        for size, gold, predicted, texts in ("one sentence", one, one, one), ("large", phee, guess, mlee):
            times = {
                "convert": rolecall("convert", gold, "-o", out),
                "inspect": rolecall("inspect", gold),
                "score": rolecall("score", gold, predicted),
                "view": rolecall("view", predicted, "--gold", gold, "-o", page),
                "analyze": rolecall("analyze", gold, predicted, "-o", page),
                "report": rolecall("report", predicted, "-o", page),
                "metric": python("-c", METRIC, gold, predicted).seconds,
                "extract": rolecall("extract", checkpoint, texts, "-o", out),
                "evaluate": rolecall("evaluate", checkpoint, "--dataset", texts),
                "explain": rolecall("explain", checkpoint, texts, "-o", page),
            }
            print(f"{size}:", ", ".join(f"{name} {took:.1f}" for name, took in times.items()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
