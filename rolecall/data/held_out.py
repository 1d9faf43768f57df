"""Validation documents for data that has no validation split, and finding them again later."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NotRequired, TypedDict

from rolecall_core.record import CHECKED, Record, is_unchecked_prediction

logger = logging.getLogger("rolecall")

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 1000
ENOUGH_HELD_OUT = 10  # documents with events, where a tenth would be more


class TrainingData(TypedDict):
    """What a checkpoint knows of the data that it was trained on. It holds no text, and is never uploaded."""

    fingerprint: str  # of every text and label that training or validation used
    trained: str  # the digests of the training texts, or of a sample of them
    held_out: str
    also_trained: NotRequired[str]  # those of weakly labelled texts, and those of the model that it started from


def hold_out(records: Sequence[Record], seen: Collection[str] = ()) -> list[int]:
    """Choose a tenth of the documents, whatever the seed.

    Copies of a text stay together, and every type and role keeps an example in training. Where there are enough others,
    documents are passed over if they have a model's unchecked labels, or their digests are among those `seen` before.
    """
    copies = defaultdict(list)
    for index, record in enumerate(records):
        copies[text_digest(record["text"])].append(index)
    wanted = min(int(len(copies) * HELD_OUT_SHARE), MOST_HELD_OUT)
    groups = [[records[index] for index in indices] for _, indices in sorted(copies.items())]
    fair = [group for group in groups if not doubt_about(group, seen)]
    chosen = _choose(groups, records, wanted)
    if len(fair) < len(groups):
        # A text in which a model found nothing has no scores either, so such texts get only their usual share.
        eventful, empty = ([group for group in fair if _has_events(group) == has] for has in (True, False))
        share = sum(map(_has_events, groups)) / len(groups)
        some = _choose(eventful, records, min(round(wanted * share), len(eventful) // 2))
        if some and len(some) >= min(round(wanted * share), ENOUGH_HELD_OUT):
            chosen = some + empty[: round(len(some) * (1 - share) / share)]
    return sorted(index for group in chosen for index in copies[text_digest(group[0]["text"])])


def _choose(groups: Sequence[list[Record]], records: Sequence[Record], wanted: int) -> list[list[Record]]:
    left = _labels(records)
    chosen: list[list[Record]] = []
    for group in groups:
        if len(chosen) == wanted:
            break
        labels = _labels(group)
        if all(count < left[label] for label, count in labels.items()):
            left.subtract(labels)
            chosen.append(group)
    return chosen


def _has_events(records: Sequence[Record]) -> bool:
    return any(record["events"] for record in records)


def doubt_about(gold: Sequence[Record], seen: Collection[str] = ()) -> str:
    """Say why these documents would flatter a model, or nothing if they would not."""
    unchecked = sum(map(is_unchecked_prediction, gold))
    known = sum(text_digest(record["text"]) in seen for record in gold) if seen else 0
    reasons = {
        f"carry a model's scores or name, and are not marked as checked under {CHECKED}": unchecked,
        "were trained on by the model that this one starts from": known,
    }
    return "; ".join(f"{count:,} of the {len(gold):,} documents {reason}" for reason, count in reasons.items() if count)


def warn_of_doubt(gold: Sequence[Record]) -> None:
    if doubt := doubt_about(gold):
        logger.warning("These scores are not to be trusted: %s.", doubt)


def describe(
    trained: Sequence[Record],
    held_out: Sequence[Record],
    validation: Sequence[Record] = (),
    weak: Sequence[Record] = (),
    seen: Collection[str] = (),
) -> TrainingData:
    def digests(records: Sequence[Record]) -> str:
        return " ".join(sorted({text_digest(record["text"]) for record in records})[:MOST_HELD_OUT])

    used = *trained, *held_out, *validation, *weak
    everything = text_digest(json.dumps([[record["text"], record["events"]] for record in used]))
    data = TrainingData(fingerprint=everything, trained=digests(trained), held_out=digests(held_out))
    if also := [*digests(weak).split(), *sorted(seen)]:
        data["also_trained"] = " ".join(also)
    return data


def trained_digests(data: TrainingData | None) -> set[str]:
    return {*data["trained"].split(), *data.get("also_trained", "").split()} if data else set()


def unseen_part(gold: list[Record], data: TrainingData) -> list[Record]:
    """Given the data that a model was trained on, even reordered or added to, return the part that was held out."""
    digests = [text_digest(record["text"]) for record in gold]
    trained, held_out = set(data["trained"].split()), set(data["held_out"].split())
    seen = trained.intersection(digests)
    if 2 * len(seen) > len(trained) and not held_out.isdisjoint(digests):
        part = [record for record, digest in zip(gold, digests, strict=True) if digest in held_out]
        message = (
            "The model was trained on this data, so only the %d of its %d documents that were held out are scored."
        )
        logger.warning(message, len(part), len(gold))
        return part
    if count := sum(map(trained_digests(data).__contains__, digests)):
        logger.warning(
            "The model was trained on at least %d of these %d documents, which flatters it.", count, len(gold)
        )
    return gold


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _labels(records: Sequence[Record]) -> Counter[tuple[str, str | None]]:
    return Counter(
        (event["type"], role)
        for record in records
        for event in record["events"]
        for role in (None, *(argument["role"] for argument in event["arguments"]))
    )
