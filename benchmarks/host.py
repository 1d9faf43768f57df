"""The words a second at which RoSE's pipeline works outside the model, on one core.

    python benchmarks/host.py CHECKPOINT RECORDS [CHECKOUT OTHER]

The model runs once on PyTorch, and its outputs are then replayed. CHECKOUT is a folder with another version of
rolecall, and OTHER a checkpoint that it reads.
"""

import gc
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

os.environ["TOKENIZERS_PARALLELISM"] = "false"

import torch
from timing import race, report

import rolecall

ROUNDS = 5


def words_a_second(checkpoint: str, records: str) -> float:
    gc.set_threshold(50_000)  # as the commands do
    texts = [json.loads(line)["text"] for line in Path(records).read_text(encoding="utf-8").splitlines()]
    first, *pipelines = (rolecall.load(checkpoint, device="cpu") for _ in range(1 + ROUNDS))  # Each is new to the text.
    forward, outputs = first.model.forward, []
    first.model.forward = lambda **inputs: outputs.append(forward(**inputs)) or outputs[-1]
    expected = first(texts)
    torch.set_num_threads(1)

    def replay() -> Any:
        pipeline, replayed = pipelines.pop(), iter(outputs)
        pipeline.model.forward = lambda **_: next(replayed)
        found.append((pipeline, pipeline(texts)))

    found: list[Any] = []
    took = race({"host": replay}, ROUNDS)["host"]
    assert all(records == expected for _, records in found)
    return sum(len(text.split()) for text in texts) / took


def main(checkpoint: str, records: str, checkout: str | None = None, other: str = "") -> None:
    report("words a second", speed := words_a_second(checkpoint, records))
    if checkout:
        command = [sys.executable, __file__, other, records]
        printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": checkout}, text=True)
        report("the other version's", other_speed := float(printed.split()[-1].replace(",", "")))
        report("speed over the other version", speed / other_speed, least=3)


if __name__ == "__main__":
    main(*sys.argv[1:])
