"""Validation documents for data that has no validation split, and finding them again later."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypedDict

from rolecall_core.record import Record

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 1000


class TrainingData(TypedDict):
    """What a checkpoint knows of the data that it was trained on. It holds no text."""

    fingerprint: str
    held_out: list[int]


def hold_out(records: Sequence[Record]) -> list[int]:
    """Choose a tenth of the documents, whatever the seed.

    Copies of a text stay together, and every type and role keeps an example in training.
    """
    copies = defaultdict(list)
    for index, record in enumerate(records):
        copies[_digest(record["text"])].append(index)
    wanted = min(int(len(copies) * HELD_OUT_SHARE), MOST_HELD_OUT)
    left = _labels(records)
    groups: list[list[int]] = []
    for _, indices in sorted(copies.items()):
        if len(groups) == wanted:
            break
        labels = _labels([records[index] for index in indices])
        if all(count < left[label] for label, count in labels.items()):
            left.subtract(labels)
            groups.append(indices)
    return sorted(index for indices in groups for index in indices)


def fingerprint(records: Sequence[Record]) -> str:
    return _digest("".join(_digest(record["text"]) for record in records))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _labels(records: Sequence[Record]) -> Counter[tuple[str, str | None]]:
    return Counter(
        (event["type"], role)
        for record in records
        for event in record["events"]
        for role in (None, *(argument["role"] for argument in event["arguments"]))
    )
