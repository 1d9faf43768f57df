"""Boundary F1 of the sentence rule on rejoined NorNE and WikiEvents text.

    python benchmarks/sentences.py [DATA_FOLDER]

The folder, ROLECALL_TEST_DATA by default, holds `norne/no_bokmaal-ud-dev.conllu` and `wikievents/{dev,test}.jsonl`.
A document's sentences are joined by single spaces, so no line break gives a boundary away, and the document's end is
not counted. The rule was tuned on the first half of NorNE and on WikiEvents dev.

Both corpora have boundaries with no stop before them, mostly after headlines, which spaces hide from any rule. So a
second figure puts a line break at those, as a news page would. WikiEvents often keeps a paragraph as one sentence, so
its precision counts many true boundaries as wrong.
"""

import json
import os
import re
import sys
from itertools import accumulate
from pathlib import Path

from rolecall.scoring.scorer import Counts
from rolecall_core.sentences import split_sentences

ENDS_IN_STOP = re.compile(r"[.!?…]\W*$")


def read_norne(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]


def read_wikievents(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8") as lines:
        return [[text for _, text in json.loads(line)["sentences"]] for line in lines]


def count_boundaries(sentences: list[str], after_headline: str) -> Counts:
    sentences = [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]
    pieces = [sentence + (" " if ENDS_IN_STOP.search(sentence) else after_headline) for sentence in sentences]
    gold = set(accumulate(map(len, pieces[:-1])))
    predicted = {start for start, _ in split_sentences("".join(pieces))[1:]}
    return Counts(len(gold & predicted), len(predicted), len(gold))


def main() -> None:
    folder = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("ROLECALL_TEST_DATA")
    if not folder:
        sys.exit("Name the data folder, as an argument or in ROLECALL_TEST_DATA.")
    norne = read_norne(Path(folder, "norne", "no_bokmaal-ud-dev.conllu"))
    half = len(norne) // 2
    corpora = {
        "NorNE, first half (tuning)": [norne[:half]],
        "NorNE, second half": [norne[half:]],
        "WikiEvents dev (tuning)": read_wikievents(Path(folder, "wikievents", "dev.jsonl")),
        "WikiEvents test": read_wikievents(Path(folder, "wikievents", "test.jsonl")),
    }
    print("| text | after a headline | boundaries | precision | recall | F1 |\n|---|---|---|---|---|---|")
    for name, documents in corpora.items():
        for label, separator in (("space", " "), ("line break", "\n")):
            scores = sum((count_boundaries(sentences, separator) for sentences in documents), Counts()).as_dict()
            figures = " | ".join(f"{100 * scores[key]:.1f}" for key in ("precision", "recall", "f1"))
            print(f"| {name} | {label} | {scores['gold']} | {figures} |")


if __name__ == "__main__":
    main()
