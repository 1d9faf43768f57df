"""The words a second at which RoSE's pipeline works outside the model, on one core.

    python benchmarks/host.py CHECKPOINT RECORDS

The model runs once, and its outputs are then replayed. So this also times an older rolecall, from that one's folder.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

os.environ["TOKENIZERS_PARALLELISM"] = "false"
sys.path.insert(0, str(Path.cwd()))

import torch
from timing import race, report

import rolecall
from rolecall.extraction.process import tune_process


def main(checkpoint: str, records: str) -> None:
    tune_process()
    texts = [json.loads(line)["text"] for line in Path(records).read_text(encoding="utf-8").splitlines()]
    model = rolecall.load(checkpoint, device="cpu").model
    forward, outputs, replayed = model.forward, [], iter(())
    model.forward = lambda **inputs: outputs.append(forward(**inputs)) or outputs[-1]
    expected = rolecall.load(model)(texts)
    torch.set_num_threads(1)
    model.forward = lambda **_: next(replayed)
    pipelines = [rolecall.load(model) for _ in range(5)]  # Each is new to the texts.

    def replay() -> Any:
        nonlocal replayed
        replayed = iter(outputs)
        assert pipelines.pop()(texts) == expected

    report("words a second", sum(len(text.split()) for text in texts) / race({"host": replay}, len(pipelines))["host"])


if __name__ == "__main__":
    main(*sys.argv[1:])
