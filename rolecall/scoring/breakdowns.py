"""Scores split by something that may explain them."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np

from rolecall_core.record import Record, above_score
from rolecall_core.words import split_words

from .error_classes import Outcome, Side
from .matching import Comparison, match_items, mentions_of
from .scorer import Counts

Scores = dict[str, dict[str, float]]
Outcomes = Sequence[list[Outcome]]  # for each document

THRESHOLDS = [step / 20 for step in range(20)]
# Where each bucket starts. The last is open.
_SENTENCE_EVENTS, _DOCUMENT_EVENTS, _DISTANCES = (
    (0, 1, 2, 3, 4, 5),
    (0, 1, 2, 3, 4, 6, 11, 21, 41),
    (0, 1, 3, 6, 11, 21, 51),
)


def count(outcome: Outcome) -> Counts:
    is_predicted = outcome.predicted is not None or outcome.invalid is not None
    return Counts(int(outcome.error is None), int(is_predicted), int(outcome.gold is not None))


def tally(key: str, document: Comparison) -> list[int]:
    """Count a document's correct, predicted and gold items."""
    return list(map(len, match_items(key, document, False)))


def by_number_of_events(documents: list[Comparison], outcomes: Outcomes) -> dict[str, dict[str, Scores]]:
    """RoSE's Table 3 and Figure 3, by the gold events in the same sentence and in the same document."""
    in_sentences = [Counter(event.sentence for event in document.gold) for document in documents]

    def in_sentence(number: int, outcome: Outcome, side: Side | None) -> int:
        start = outcome.invalid["sentence"][0] if outcome.invalid else 0
        return in_sentences[number][
            side.mention.sentence if side else bisect_right(documents[number].sentence_ends, start)
        ]

    def in_document(number: int, *_: object) -> int:
        return len(documents[number].gold)

    units = ("sentence", in_sentence, _SENTENCE_EVENTS), ("document", in_document, _DOCUMENT_EVENTS)
    return {
        unit: {
            "one_or_several": _bucketed(outcomes, measure, (0, 1, 2)),
            "number": _bucketed(outcomes, measure, starts),
        }
        for unit, measure, starts in units
    }


def by_distance(gold: list[Record], outcomes: Outcomes) -> Scores:
    """By the words between an argument and its trigger."""

    @cache
    def word_starts(number: int) -> list[int]:
        return [start for start, _ in gold[number].get("words") or split_words(gold[number]["text"])]

    def distance(number: int, _: Outcome, side: Side | None) -> int | None:
        if side is None or side.argument is None or (trigger := side.mention.event["trigger"]) is None:
            return None
        left, right = min(trigger["end"], side.argument["end"]), max(trigger["start"], side.argument["start"])
        return max(bisect_left(word_starts(number), right) - bisect_left(word_starts(number), left), 0)

    return _bucketed(outcomes, distance, _DISTANCES)


def by_threshold(documents: list[Comparison], keys: Sequence[str]) -> list[dict[str, Any]]:
    """Score again what each `--min-score` would leave."""
    if not any("score" in event.event for document in documents for event in document.predicted):
        return []

    totals = np.zeros((len(THRESHOLDS), len(keys), 3), dtype=int)
    for document in documents:
        events = [event.event for event in document.predicted]
        scores = sorted(item.get("score", 1) for event in events for item in (event, *event["arguments"]))
        # Most thresholds leave a document as the one before did.
        for _, steps in groupby(enumerate(THRESHOLDS), lambda step: bisect_left(scores, step[1])):  # noqa: B023
            (first, least), *same = steps
            record = above_score({"text": "", "events": events}, least)
            kept = document._replace(predicted=mentions_of(record, document.sentence_ends, False))
            totals[first : first + 1 + len(same)] += [tally(key, kept) for key in keys]
    return [
        {"threshold": least, **{key: Counts(*counts).as_dict() for key, counts in zip(keys, row, strict=True)}}
        for least, row in zip(THRESHOLDS, totals.tolist(), strict=True)
    ]


def confusion(outcomes: Outcomes, error: str, label: Callable[[Side], str]) -> list[dict[str, Any]]:
    """Count the gold labels that were predicted as others, most often first."""
    pairs = Counter(
        (label(outcome.gold), label(outcome.predicted))
        for document in outcomes
        for outcome in document
        if outcome.error == error and outcome.gold and outcome.predicted
    )
    return [{"gold": gold, "predicted": predicted, "count": times} for (gold, predicted), times in pairs.most_common()]


def _bucketed(
    outcomes: Outcomes, measure: Callable[[int, Outcome, Side | None], int | None], starts: Sequence[int]
) -> Scores:
    buckets: defaultdict[int, Counts] = defaultdict(Counts)
    for number, document in enumerate(outcomes):
        for outcome in document:
            whole = count(outcome)
            parts = [(outcome.gold, whole)]
            if outcome.error:  # Its two sides may fall in different buckets.
                parts = [
                    (outcome.gold, Counts(gold=whole.gold)),
                    (outcome.predicted, Counts(predicted=whole.predicted)),
                ]
            for side, part in parts:
                if part != Counts() and (value := measure(number, outcome, side)) is not None:
                    buckets[bisect_right(starts, value) - 1] += part
    return {_name(starts, bucket): counts.as_dict() for bucket, counts in sorted(buckets.items())}


def _name(starts: Sequence[int], bucket: int) -> str:
    if bucket == len(starts) - 1:
        return f"{starts[bucket]}+"
    first, last = starts[bucket], starts[bucket + 1] - 1
    return str(first) if first == last else f"{first}-{last}"
