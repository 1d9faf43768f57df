"""What RoGE and RoIF do in a trained RoSE, with given triggers.

    python benchmarks/parts.py CHECKPOINT RECORDS

It prints how far RoGE's weights have moved from zero, how much attention its score moves, how much of a slot's state
RoIF replaces, and the scores with each part switched off after training.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import torch
from timing import report

import rolecall
from modeling_rose.gather import pick

KEYS = ("arg_i_in_order", "arg_c_in_order", "arg_c")
WINDOWS = 100


@torch.no_grad()
def look_inside(pipeline: Any, gold: list[Any]) -> None:
    model, processor, seen = pipeline.model, pipeline.processor, defaultdict(list)

    def on_score(module: Any, inputs: Any, structural: torch.Tensor) -> None:
        query, key = inputs[:2]
        semantic = query @ key.transpose(2, 3) / query.shape[-1] ** 0.5
        moved = ((semantic + structural).softmax(-1) - semantic.softmax(-1)).abs().sum(-1, keepdim=True) / 2
        seen["RoGE, share of a token's attention that it moves"].append(moved.mean().item())
        seen["RoGE, share of a slot's attention that it moves"].append(pick(moved, slots).mean().item())
        seen["RoGE, root mean square of W"].append(module.weight.square().mean().sqrt().item())

    def on_fusion(module: Any, inputs: Any, outputs: Any) -> None:
        change = (outputs[0] - inputs[0]).norm(dim=-1) / inputs[0].norm(dim=-1)
        seen["RoIF, change in a slot's state over its size"].append(change.mean().item())

    hooks = [layer.structure.register_forward_hook(on_score) for layer in model.attention if layer.structure]
    hooks += [model.fusion.register_forward_hook(on_fusion)] if model.fusion else []
    rows = [row for doc in processor.read(gold) for row in processor.argument_rows(doc, doc.record["events"])]
    for row in rows[:: len(rows) // WINDOWS + 1]:
        batch = {name: values.to(model.device) for name, values in processor.collate([row.features]).items()}
        slots = batch["slot_positions"]
        model(**batch)
    for hook in hooks:
        hook.remove()
    for name, values in seen.items():
        report(name, fmean(values))


def main(checkpoint: str, records: str) -> None:
    gold = [json.loads(line) for line in Path(records).read_text(encoding="utf-8").splitlines()]
    pipeline = rolecall.load(checkpoint, engine=False)

    def show(name: str) -> None:
        scores = rolecall.score(gold, pipeline(gold, given_triggers=True))
        print(f"{name}:", ", ".join(f"{key} {100 * scores[key]['f1']:.1f}" for key in KEYS), flush=True)

    show("as trained")
    for part, module in ("RoGE", "graph"), ("RoIF", "fusion"):
        if getattr(pipeline.model, module) is not None:
            with patch.dict(pipeline.model._modules, {module: None}):
                show(f"with {part} switched off")
    look_inside(pipeline, gold)


if __name__ == "__main__":
    main(*sys.argv[1:])
