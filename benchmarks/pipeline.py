"""A trained checkpoint's speed from text to records on a corpus's validation split, its precisions, and its growth.

    python benchmarks/pipeline.py CHECKPOINT CORPUS FOLDER [--compile]

`--compile` also tries `torch.compile` on RoSE, which needs a C++ compiler and some minutes.
"""

import logging
import sys
from functools import partial
from typing import Any

import torch
from timing import race, report, seconds

import rolecall
from modeling_rose.anatomy_rose import layers_of
from rolecall.data.corpus import read_corpus
from rolecall_core.precision import computes_bf16

MOST_DOCUMENTS = 300


def precisions(pipeline: Any, gold: list[Any], given_triggers: bool) -> None:
    task, device = "given triggers" if given_triggers else "raw text", pipeline.device.type
    names = ["fp32", *["bf16"] * computes_bf16(device), *["int8"] * (device == "cpu")]
    runs = {name: partial(pipeline, gold, given_triggers=given_triggers, precision=name) for name in names}
    scores = {name: rolecall.score(gold, run())["arg_c"]["f1"] for name, run in runs.items()}
    times = race(runs)
    for name, took in times.items():
        speed = f"{len(gold) / took:.1f} documents/s, {times['fp32'] / took:.2f}x"
        print(f"{task}, {name}: {speed}, arg_c {100 * scores[name]:.1f}")


def compiled(pipeline: Any, gold: list[Any]) -> None:
    run = partial(pipeline, gold, given_triggers=True)
    eager = race({"eager": run})["eager"]
    for layer in layers_of(pipeline.model.backbone):
        layer.compile(dynamic=True)
    first, took, f1 = seconds(run), race({"compiled": run})["compiled"], rolecall.score(gold, run())["arg_c"]["f1"]
    print(
        f"given triggers, torch.compile: {eager / took:.2f}x after a first run of {first:.0f} s, arg_c {100 * f1:.1f}"
    )


def growth(pipeline: Any, gold: list[Any], is_rose: bool) -> None:
    text = " ".join(record["text"] for record in gold)[:4000]
    times = race({"once": partial(pipeline, text), "ten times": partial(pipeline, " ".join([text] * 10))})
    report("ten times the document's length", times["ten times"] / times["once"], most=12)
    if is_rose:
        crowded = [record | {"events": record["events"] * 10} for record in gold[:4]]
        runs = {"once": gold[:4], "ten times": crowded}
        times = race({name: partial(pipeline, records, given_triggers=True) for name, records in runs.items()})
        report("ten times the events", times["ten times"] / times["once"], most=12)


def main(checkpoint: str, corpus: str, folder: str, *flags: str) -> None:
    logging.getLogger("rolecall").setLevel(logging.ERROR)
    pipeline, gold = rolecall.load(checkpoint), read_corpus(corpus, folder).split("validation")[:MOST_DOCUMENTS]
    is_rose, words = pipeline.model.config.model_type == "rose", sum(len(record["text"].split()) for record in gold)
    print(f"{checkpoint}: {len(gold)} documents of {words / len(gold):.0f} words, {torch.get_num_threads()} threads")
    for given_triggers in (True, False) if is_rose else (False,):
        precisions(pipeline, gold, given_triggers)
    one = race({"one": partial(pipeline, "VEGF induces angiogenesis in endothelial cells.")}, 21)["one"]
    report("one sentence, in milliseconds", 1000 * one)
    growth(pipeline, gold, is_rose)
    if "--compile" in flags:
        compiled(pipeline, gold)


if __name__ == "__main__":
    main(*sys.argv[1:])
