"""Whether scores mean what they say: of the predictions that score 0.8, about 80% should be right."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, TypedDict

import numpy as np

from .matching import Comparison, Item, Mention, attached_pairs, items_of, match_items
from .pairing import pair_documents
from .scorer import Counts, check_predictions, check_side, compare_all, main_keys

BINS = 10

Judged = tuple[float, bool]  # a prediction's score, and whether it is correct
_UNSCORED = inf  # What has no score passes every threshold.


class JudgedScores(TypedDict):
    events: list[Judged]
    arguments: list[Judged]
    # These two have the keys "events" and "arguments".
    gold: dict[str, int]
    unscored: dict[str, Counts]  # the predictions that no threshold removes, such as invalid generations


class Bin(TypedDict):
    score: float  # the mean
    precision: float
    count: int


class Calibration(TypedDict):
    error: float  # from 0 to 1
    bins: list[Bin]  # the lowest scores first


def judged_scores(gold: Iterable[Mapping[str, Any]], predictions: Iterable[Mapping[str, Any]]) -> JudgedScores:
    """Return (score, is correct) for each event that `trg_c` counts, and for each argument that `arg_c` counts.

    Without triggers, the keys are `evt_c` and `arg_c_unattached`. What a key counts once has its highest score, and
    where predictions compete for one gold event, the highest wins. So the events at or above any threshold are those
    that the scorer counts after that `--min-score`. Gold that labels only some triggers judges no events.
    """
    pairs = pair_documents(check_side(gold, "gold document"), check_predictions(predictions))
    return judge_documents(*compare_all(pairs))


def judge_documents(documents: Sequence[Comparison], keys: Collection[str]) -> JudgedScores:
    result: JudgedScores = {"events": [], "arguments": [], "gold": {}, "unscored": {}}
    levels = zip(("events", "arguments"), main_keys(keys), (result["events"], result["arguments"]), strict=True)
    for level, key, judged in levels:
        total = Counts()
        if key is not None:
            for document in documents:
                total += Counts(*map(len, match_items(key, document, False)))
                judged += (pair for pair in _judge(key, document) if pair[0] != _UNSCORED)
        result["gold"][level] = total.gold
        result["unscored"][level] = Counts(total.correct - sum(hit for _, hit in judged), total.predicted - len(judged))
    return result


def calibration_error(pairs: Sequence[Judged]) -> Calibration:
    """Return the expected calibration error: the mean gap between score and precision, in ten bins of equal counts.

    Fewer than ten pairs get a bin each, and none give no bins and an error of 0.
    """
    if not pairs:
        return {"error": 0.0, "bins": []}
    scores, hits = np.array(sorted(pairs), dtype=float).T
    # Equal scores share their precision, or a bin's edge among them would part the wrong from the right.
    _, group, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    hits = (np.bincount(group, hits) / sizes)[group]
    bins: list[Bin] = [
        {"score": float(scores[part].mean()), "precision": float(hits[part].mean()), "count": len(part)}
        for part in np.array_split(np.arange(len(pairs)), min(BINS, len(pairs)))
    ]
    gaps = (each["count"] * abs(each["score"] - each["precision"]) for each in bins)
    return {"error": sum(gaps) / len(pairs), "bins": bins}


def _judge(key: str, document: Comparison) -> Iterator[Judged]:
    events = sorted(document.predicted, key=lambda event: -event.event.get("score", _UNSCORED))
    if key == "arg_c":
        partners = {id(found): gold for gold, found in attached_pairs(key, document._replace(predicted=events))}
        for event in events:
            expected = partners[id(event)].arguments[key] if id(event) in partners else []
            yield from _credit(_scored_arguments([event]), expected)
    elif key == "arg_c_unattached":
        yield from _credit(_scored_arguments(events), items_of(key, document.gold))
    else:
        scored = [(event.event.get("score", _UNSCORED), item) for event in events for item in items_of(key, [event])]
        yield from _credit(scored, items_of(key, document.gold), once=key != "evt_c")


def _scored_arguments(events: Iterable[Mention]) -> list[tuple[float, Item]]:
    return [
        (each.get("score", _UNSCORED), Item((each["start"], each["end"]), event.type, each["role"]))
        for event in events
        for each in event.event["arguments"]
    ]


def _credit(scored: list[tuple[float, Item]], gold: list[Item], *, once: bool = True) -> Iterator[Judged]:
    """Give the gold's items to the predictions with the highest scores. With `once`, repeats do not count."""
    expected, seen = Counter(gold), Counter[Item]()
    for score, item in sorted(scored, key=lambda pair: -pair[0]):
        seen[item] += 1
        if seen[item] == 1 or not once:
            yield score, seen[item] <= expected[item]
