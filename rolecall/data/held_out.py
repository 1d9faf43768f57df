"""Validation documents for data that has no validation split, and finding them again later."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypedDict

from rolecall_core.record import Record

logger = logging.getLogger("rolecall")

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 1000


class TrainingData(TypedDict):
    """What a checkpoint knows of the data that it was trained on. It holds no text, and is never uploaded."""

    fingerprint: str  # of every text and label that training or validation used
    trained: str  # the digests of the training texts, or of a sample of them
    held_out: str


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


def describe(trained: Sequence[Record], held_out: Sequence[Record], validation: Sequence[Record] = ()) -> TrainingData:
    def digests(records: Sequence[Record]) -> str:
        return " ".join(sorted({_digest(record["text"]) for record in records})[:MOST_HELD_OUT])

    everything = _digest(
        json.dumps([[record["text"], record["events"]] for record in (*trained, *held_out, *validation)])
    )
    return TrainingData(fingerprint=everything, trained=digests(trained), held_out=digests(held_out))


def unseen_part(gold: list[Record], data: TrainingData) -> list[Record]:
    """Given the data that a model was trained on, even reordered or added to, return the part that was held out."""
    digests = [_digest(record["text"]) for record in gold]
    trained, held_out = set(data["trained"].split()), set(data["held_out"].split())
    seen = trained.intersection(digests)
    if 2 * len(seen) > len(trained) and not held_out.isdisjoint(digests):
        part = [record for record, digest in zip(gold, digests, strict=True) if digest in held_out]
        message = (
            "The model was trained on this data, so only the %d of its %d documents that were held out are scored."
        )
        logger.warning(message, len(part), len(gold))
        return part
    if seen:
        count = sum(digest in seen for digest in digests)
        logger.warning(
            "The model was trained on at least %d of these %d documents, which flatters it.", count, len(gold)
        )
    return gold


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _labels(records: Sequence[Record]) -> Counter[tuple[str, str | None]]:
    return Counter(
        (event["type"], role)
        for record in records
        for event in record["events"]
        for role in (None, *(argument["role"] for argument in event["arguments"]))
    )
