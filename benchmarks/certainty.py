"""How well a model tells real events from the rest, and whether its scores mean what they say.

python benchmarks/certainty.py MODEL CORPUS FOLDER [SPLIT]
"""

import logging
import sys
from statistics import fmean

from timing import report

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall.data.evaluation_task import unmarked
from rolecall.scoring.reliability import calibration_error, judged_scores
from rolecall_core.record import Record

WANTED_PRECISION = 0.85


def f1(name: str, gold: list[Record], found: list[Record], *keys: str) -> None:
    scores = rolecall.score(gold, found)
    print(f"{name}:", ", ".join(f"{key} {100 * scores[key]['f1']:.1f}" for key in keys if key in scores))


def main(model: str, corpus: str, folder: str, split: str = "test") -> None:
    logging.getLogger("rolecall").setLevel(logging.ERROR)
    pipeline, gold = rolecall.load(model), read_corpus(corpus, folder).split(split)
    if hasattr(pipeline.model.config, "trigger_head"):
        given = pipeline(unmarked(gold), given_triggers=True)
        f1("given triggers", gold, given, "arg_c", "arg_i_in_order", "arg_c_in_order", "attr_c")
        plain = [[not event.get("attributes") for item in side for event in item["events"]] for side in (gold, given)]
        print(f"plain against marked is right for {fmean(a == b for a, b in zip(*plain, strict=True)):.1%}", end="")
        print(f", and always answering plain for {fmean(plain[0]):.1%}")
        for name, scores in rolecall.score(gold, given, by="attribute")["attr_c"]["by_attribute"].items():
            print(f"  {name}: F1 {100 * scores['f1']:.1f}, of {scores['gold']}")
    if not getattr(pipeline.model.config, "trigger_head", True):
        return
    found = pipeline(gold)
    f1("raw text", gold, found, "trg_c", "arg_c", "arg_c_unattached", "attr_c")
    for name, records in ("own", pipeline(gold, calibrated=False)), ("calibrated", found):
        judged = judged_scores(gold, records)
        for level, pairs in ("events", judged["events"]), ("arguments", judged["arguments"]):
            error = 100 * calibration_error(pairs)["error"]
            report(f"calibration error of {len(pairs):,} {level}, {name}", error, most=None if name == "own" else 5)
    try:
        kept = rolecall.score(gold, pipeline(gold, min_precision=WANTED_PRECISION))["trg_c"]
        print(f"at {WANTED_PRECISION}: precision {100 * kept['precision']:.1f}, recall {100 * kept['recall']:.1f}")
    except rolecall.RolecallError as refusal:
        print(refusal)


if __name__ == "__main__":
    main(*sys.argv[1:])
