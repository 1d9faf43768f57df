"""How format_1.zip was made: by running this in an empty folder, with commit 71759bd and its tests on PYTHONPATH."""

import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import cases
import tiny

import rolecall
from rolecall.cli import main

RECORDS = list(cases.CASES.values())
TEXTS = [item["text"] for item in RECORDS]


def run(*arguments):
    with suppress(SystemExit):
        main([str(argument) for argument in arguments])


def train(name, backbone, steps, *flags):
    common = "--dataset", "labels.jsonl", "--bf16", "false", "--eval-strategy", "no", "--max-steps", steps
    run("train", "--output-dir", name, "--backbone", backbone, *common, *flags)


tiny.write(Path("labels.jsonl"), RECORDS)
for kind in "roberta", "bert":
    tiny.save_encoder(Path(kind), kind, layers=2)
tiny.save_generator(Path("t5"))
paper = "--set", "cross_attention=true", "--learning-rate", 3e-3
train("rose-bert", "bert", 150, "--learning-rate", 3e-3)
train("rose-roberta", "roberta", 150, *paper)
train("noreventgen", "t5", 300, "--model", "noreventgen", "--learning-rate", 1e-2)
train("stopped", "roberta", 6, *paper, "--save-steps", 3)
run("extract", "rose-bert", "labels.jsonl", "-o", "shards/")

expected = {name: rolecall.load(name)(TEXTS) for name in ("rose-bert", "rose-roberta", "noreventgen")}
expected["probe of the unbroken run"] = json.loads(Path("stopped/config.json").read_text())["probe"]
Path("expected.json").write_text(json.dumps(expected))
for unwanted in "bert", "t5", "stopped/checkpoint-6":
    shutil.rmtree(unwanted)
for file in [*Path("stopped").glob("*.*"), *Path().rglob("training_args.bin")]:
    file.unlink()
files = sorted(file for file in Path().rglob("*") if file.is_file())
with zipfile.ZipFile("format_1.zip", "w", zipfile.ZIP_LZMA) as archive:
    for file in files:
        archive.write(file)
