"""Validation documents for data that has no validation split."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence, Sized

from rolecall_core.record import CHECKED, PASSAGE_OF, Record, is_checked, is_unchecked_prediction

from .training_data import TrainingData, is_among, text_digest, trained_digests

logger = logging.getLogger("rolecall")

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 1000
ENOUGH_HELD_OUT = 10  # documents with events, where a tenth would be more


def hold_out(records: Sequence[Record], earlier: TrainingData | None = None) -> list[int]:
    """Choose a tenth of the documents, whatever the seed. `earlier` is of the model that training goes on from.

    Copies of a text stay together, and every type and role keeps an example in training. Where there are enough others,
    documents are passed over if they are suggested passages, have unchecked labels of a model, or were trained on.
    """
    copies = defaultdict(list)
    for index, record in enumerate(records):
        copies[text_digest(record["text"])].append(index)
    every = {digest: [records[index] for index in indices] for digest, indices in sorted(copies.items())}
    whole = {digest: group for digest, group in every.items() if PASSAGE_OF not in group[0].get("meta", {})}
    groups, seen = whole if _tenth(whole) else every, trained_digests(earlier)
    fair = {digest: group for digest, group in groups.items() if not doubt_about(group, seen)}
    before = earlier["held_out"].split() if earlier else []
    again = [fair[digest] for digest in before if digest in fair]
    chosen = _choose(list(groups.values()), records, _tenth(groups))
    if 2 * len(again) > len(before):  # The earlier model's own, so that the scores compare, and a tenth of the new.
        new = [fair[digest] for digest in sorted(fair.keys() - set(before))]
        chosen = _choose(again + new, records, min(len(again) + _tenth(new), MOST_HELD_OUT))
    elif len(fair) < len(groups):
        # A text in which a model found nothing has no scores either, so such texts get only their usual share.
        eventful, empty = ([group for group in fair.values() if _has_events(group) == has] for has in (True, False))
        empty.sort(key=lambda group: not is_checked(group[0]))
        share = sum(map(_has_events, groups.values())) / len(groups)
        wanted = round(_tenth(groups) * share)
        some = _choose(eventful, records, min(wanted, len(eventful) // 2))
        if some and len(some) >= min(wanted, ENOUGH_HELD_OUT):
            chosen = some + empty[: round(len(some) * (1 - share) / share)]
    return sorted(index for group in chosen for index in copies[text_digest(group[0]["text"])])


def _tenth(documents: Sized) -> int:
    return min(int(len(documents) * HELD_OUT_SHARE), MOST_HELD_OUT)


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
    known = sum(is_among(record, seen) for record in gold) if seen else 0
    reasons = {
        f"have a model's labels, and are not marked as checked under {CHECKED}": unchecked,
        "were trained on by the model that this one starts from": known,
    }
    return "; ".join(f"{count:,} of the {len(gold):,} documents {reason}" for reason, count in reasons.items() if count)


def warn_of_doubt(gold: Sequence[Record]) -> None:
    if doubt := doubt_about(gold):
        logger.warning("These scores are not to be trusted: %s.", doubt)


def _labels(records: Sequence[Record]) -> Counter[tuple[str, str | None]]:
    return Counter(
        (event["type"], role)
        for record in records
        for event in record["events"]
        for role in (None, *(argument["role"] for argument in event["arguments"]))
    )
