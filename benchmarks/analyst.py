"""What 300 labelled sentences buy: a model trained on that many of PHEE's with the defaults, scored on its test split.

    python benchmarks/analyst.py PHEE_FOLDER rose|noreventgen BACKBONE OUTPUT

If OUTPUT holds a model already, it is only scored and timed.
"""

import logging
import sys
import tempfile
from pathlib import Path
from random import Random

import torch
from timing import python, seconds

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall.data.writing import write_records
from rolecall.extraction.process import tune_process

LABELLED, ARCHIVE = 300, 200_000


def main(folder: str, model: str, backbone: str, output: str) -> None:
    logging.getLogger("rolecall").setLevel(logging.ERROR)
    tune_process()
    corpus = read_corpus("phee", folder)
    if not Path(output, "config.json").exists():
        with tempfile.TemporaryDirectory() as scratch:
            write_records(Random(0).sample(corpus.split("train"), LABELLED), labels := Path(scratch, "labels.jsonl"))
            flags = "--model", model, "--backbone", backbone, "--dataset", labels, "--output-dir", output, "--overwrite"
            usage = python("-m", "rolecall", "train", *flags, "--join-sentences", 0, "--set", "use_attributes=false")
            print(f"training: {usage.seconds / 60:.1f} minutes")
    pipeline, gold, found = rolecall.load(output), corpus.split("test"), []
    print(f"{pipeline.model.config.provenance['backbone']['name']}, {torch.get_num_threads()} threads")
    pipeline(gold[:20])
    rate = len(gold) / seconds(lambda: found.extend(pipeline(gold)))
    scores = rolecall.score(gold, found)
    print(", ".join(f"{key} {100 * scores[key]['f1']:.1f}" for key in ("trg_c", "arg_c", "arg_c_unattached")))
    print(f"{rate:.1f} one-sentence documents a second: {ARCHIVE / rate / 3600:.2f} hours for {ARCHIVE:,}")


if __name__ == "__main__":
    main(*sys.argv[1:])
