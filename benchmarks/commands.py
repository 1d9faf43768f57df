"""Seconds for each command and each Python name, from start to exit, on one sentence and on a large input.

    python benchmarks/commands.py CHECKPOINT RECORDS BACKBONE DATA [NAME...]

CHECKPOINT is a RoSE, RECORDS a file of gold records for it, and BACKBONE what it was built on. DATA holds the folder
phee. For all that needs no trained model, the large input is PHEE's training split ten times over, with every third
argument left out as the predictions. For the rest it is RECORDS. `label` asks a local mock, which answers at once, and
`train` takes one step. NAMEs choose among the rows.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import python

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from mock_endpoint import serving

PROGRAM = """
import json, sys, rolecall
model, backbone, *files = sys.argv[1:]
def read(name): return [json.loads(line) for line in open(files[["gold", "predicted", "texts"].index(name)], "rb")]
"""
NAMES = {
    "load": "rolecall.load(model)(read('texts'))",
    "explain": "rolecall.explain(model, read('texts')[0])",
    "new_model": "rolecall.new_model('rose', backbone, read('gold'))",
    "load_dataset": "rolecall.load_dataset(files[0])",
    "score": "rolecall.score(read('gold'), read('predicted'))",
    "render": "rolecall.render(read('predicted'), read('gold'))",
    "analyze": "rolecall.analyze(read('gold'), read('predicted'))",
    "metric_path": "import evaluate; metric = evaluate.load(rolecall.metric_path('arg_c'))\n"
    "metric.compute(predictions=read('predicted'), references=read('gold'))",
}


def write(path: Path, records: list[Any]) -> Path:
    path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    return path


def inputs(records: str, data: str, folder: Path) -> list[tuple[Path, Path, Path]]:
    """Return the gold, the predictions and the model's texts, for one sentence and for the large input."""
    kind = next(
        event["type"] for line in Path(records).read_bytes().splitlines() for event in json.loads(line)["events"]
    )
    event = {"type": kind, "trigger": "hired", "arguments": []}
    one, phee = write(folder / "one.jsonl", [{"text": "Acme hired Bo.", "events": [event]}]), folder / "phee.jsonl"
    python("-m", "rolecall", "convert", "phee", "--data-dir", Path(data, "phee"), "--split", "train", "-o", phee)
    many = [json.loads(line) | {"id": str(number)} for number, line in enumerate(phee.read_bytes().splitlines() * 10)]
    write(phee, many)
    for number, event in enumerate(event for record in many for event in record["events"]):
        event["score"] = number % 100 / 100
        del event["arguments"][number % 3 :: 3]
    print(f"PHEE: {len(many):,} documents, {phee.stat().st_size / 1e6:.0f} MB")
    return [(one, one, one), (phee, write(folder / "guess.jsonl", many), Path(records))]


def main(checkpoint: str, records: str, backbone: str, data: str, *chosen: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, serving() as server:
        schema = Path(scratch, "schema.yaml")
        schema.write_text("Hire: [Employer, Person]", encoding="utf-8")
        for size, (gold, predicted, texts) in enumerate(inputs(records, data, Path(scratch))):
            out, page = Path(scratch, f"{size}.jsonl"), Path(scratch, "page.html")
            # `suggest` would leave out the texts that the model knows to be labelled.
            unlabelled = [{"text": json.loads(line)["text"] + " End."} for line in texts.read_bytes().splitlines()]
            plain = write(Path(scratch, "unlabelled.jsonl"), unlabelled)
            asking = "--schema", schema, "--endpoint", server.url, "--llm", "mock"
            one_step = "--backbone", backbone, "--max-steps", 1, "--output-dir", Path(scratch, f"model{size}")
            commands = {
                "--help": (),
                "convert": (gold, "-o", out),
                "inspect": (gold,),
                "score": (gold, predicted),
                "view": (predicted, "--gold", gold, "-o", page),
                "analyze": (gold, predicted, "-o", page),
                "report": (predicted, "-o", page),
                "label": (plain, *asking, "-o", out.with_stem(f"drafts{size}")),
                "extract": (checkpoint, texts, "-o", out),
                "evaluate": (checkpoint, "--dataset", texts),
                "suggest": (checkpoint, plain, "-o", out.with_stem(f"suggested{size}")),
                "explain": (checkpoint, texts, "-o", page),
                "train": ("--dataset", texts, *one_step),
            }
            runs = {name: ("-m", "rolecall", name, *arguments) for name, arguments in commands.items()}
            for name, code in NAMES.items():
                runs[f"rolecall.{name}"] = "-c", PROGRAM + code, checkpoint, backbone, gold, predicted, texts
            for name in chosen or runs:
                which = "the large input" if size else "one sentence"
                print(f"{name}, on {which}: {python(*runs[name]).seconds:.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
