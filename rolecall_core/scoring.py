"""Precision, recall and F1 of predicted events, micro-averaged against untouched gold."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .checks import check_record
from .errors import RolecallError
from .invalid import count_invalid, extra_predictions
from .pairing import best_total, pair_documents
from .record import Record, Span
from .sentences import sentences_of

_TRIGGERLESS_KEYS = ("evt_c", "arg_i_unattached", "arg_c_unattached")
_IN_ORDER_KEYS = ("arg_i_in_order", "arg_c_in_order")
_KEYS = ("trg_i", "trg_c", "evt_c", "arg_i", "arg_c", *_IN_ORDER_KEYS, "arg_i_unattached", "arg_c_unattached")


@dataclass(frozen=True)
class Counts:
    """The three numbers behind a score. They add up over events and documents."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold)

    def as_dict(self) -> dict[str, float]:
        return {
            "precision": self.correct / self.predicted if self.correct else 0.0,
            "recall": self.correct / self.gold if self.correct else 0.0,
            "f1": 2 * self.correct / (self.predicted + self.gold) if self.correct else 0.0,
            "correct": self.correct,
            "predicted": self.predicted,
            "gold": self.gold,
        }


class _Mention(NamedTuple):
    """An event as it is compared: each span is its offsets, or its sentence and string."""

    type: str
    sentence: int
    trigger: Hashable | None
    arguments: dict[str, list[Hashable]]  # spans under "arg_i", (span, role) under "arg_c"

    @property
    def anchor(self) -> Hashable:
        """What two events must share before their arguments are compared."""
        return self.type, self.sentence, self.trigger


def score(
    gold: Iterable[Mapping[str, Any]], predictions: Iterable[Mapping[str, Any]], *, match: str = "offsets"
) -> dict[str, dict[str, float]]:
    """Score predicted records against gold ones, which they match by `id`, or else by position.

    Each key (`trg_c`, `arg_c`, ...) holds `precision`, `recall` and `f1`, from 0 to 1, and the counts `correct`,
    `predicted` and `gold`. Keys that need a trigger are absent if either side has events but no triggers, and the
    `_in_order` keys unless the predicted triggers and types are the gold's, in order. `match="text"` compares
    multisets of strings in each sentence instead of offsets.
    """
    if match not in ("offsets", "text"):
        raise RolecallError(f'match must be "offsets" or "text", not {match!r}.')
    by_text = match == "text"
    pairs = pair_documents(_checked(gold, "gold document"), _checked(predictions, "prediction"))
    invalid = count_invalid(predicted for _, predicted in pairs)
    documents = []
    for expected, predicted in pairs:
        has_events = expected["events"] or predicted["events"]
        ends = [end for _, end in sentences_of(expected)] if has_events else []
        documents.append((_mentions(expected, ends, by_text), _mentions(predicted, ends, by_text)))

    totals = {key: Counts(predicted=extra_predictions(key, invalid)) for key in _applicable_keys(documents, invalid)}
    for gold_events, predicted_events in documents:
        for key in totals:
            totals[key] += _count(key, gold_events, predicted_events, by_text)
    return {key: counts.as_dict() for key, counts in totals.items()}


def _checked(records: Iterable[Mapping[str, Any]], side: str) -> list[Record]:
    if isinstance(records, str | Mapping) or not isinstance(records, Iterable):
        raise RolecallError(
            f"Expected a list of {side}s, but got a {type(records).__name__}. "
            'Pass records, such as [record] or load_dataset(path)["test"].'
        )
    return [check_record(record, f"{side} {number}") for number, record in enumerate(records, 1)]


def _mentions(record: Record, sentence_ends: list[int], by_text: bool) -> list[_Mention]:
    def identify(span: Span, sentence: int) -> Hashable:
        return (sentence, span["text"]) if by_text else (span["start"], span["end"])

    mentions = []
    for event in record["events"]:
        position = event["trigger"]["start"] if event["trigger"] else event["sentence"][0]
        sentence = bisect_right(sentence_ends, position)
        spans = {(each["start"], each["end"]): identify(each, sentence) for each in event["arguments"]}
        roles = {(each["start"], each["end"], each["role"]) for each in event["arguments"]}
        arguments: dict[str, list[Hashable]] = {
            "arg_i": list(spans.values()),
            "arg_c": [(spans[start, end], role) for start, end, role in roles],
        }
        trigger = identify(event["trigger"], sentence) if event["trigger"] else None
        mentions.append(_Mention(event["type"], sentence, trigger, arguments))
    return mentions


def _applicable_keys(documents: list[tuple[list[_Mention], list[_Mention]]], invalid: Counter[str]) -> Iterable[str]:
    for side, tried_triggers in zip(zip(*documents, strict=True), (False, invalid["trigger"]), strict=False):
        if any(side) and not tried_triggers and all(event.trigger is None for events in side for event in events):
            return _TRIGGERLESS_KEYS
    if all([each.anchor for each in gold] == [each.anchor for each in predicted] for gold, predicted in documents):
        return _KEYS
    return [key for key in _KEYS if key not in _IN_ORDER_KEYS]


def _count(key: str, gold: list[_Mention], predicted: list[_Mention], by_text: bool) -> Counts:
    """Count one key in one document."""
    if key in ("arg_i", "arg_c"):
        return _count_attached(key, gold, predicted)
    expected, found = _items(key, gold), _items(key, predicted)
    if not by_text and key != "evt_c":
        expected, found = list(set(expected)), list(set(found))
    return Counts((Counter(expected) & Counter(found)).total(), len(found), len(expected))


def _items(key: str, events: list[_Mention]) -> list[Hashable]:
    """List what a key counts, in a form where a match is equality."""
    if key == "trg_i":
        return [event.trigger for event in events if event.trigger]
    if key == "trg_c":
        return [(event.trigger, event.type) for event in events if event.trigger]
    if key == "evt_c":
        return [(event.sentence, event.type) for event in events]
    if key in _IN_ORDER_KEYS:
        level = key.removesuffix("_in_order")
        return [(index, argument) for index, event in enumerate(events) for argument in event.arguments[level]]
    level = key.removesuffix("_unattached")
    return [(event.type, argument) for event in events for argument in event.arguments[level]]


def _count_attached(level: str, gold: list[_Mention], predicted: list[_Mention]) -> Counts:
    """Count arguments, with the events on each trigger and type paired to give the most matches."""
    groups: defaultdict[Hashable, tuple[list[Counter[Hashable]], ...]] = defaultdict(lambda: ([], []))
    for side, events in enumerate((gold, predicted)):
        for event in events:
            if event.arguments[level]:
                groups[event.anchor][side].append(Counter(event.arguments[level]))
    correct = sum(
        best_total([[(one & other).total() for other in found] for one in expected])
        for expected, found in groups.values()
    )
    return Counts(
        correct,
        sum(len(event.arguments[level]) for event in predicted),
        sum(len(event.arguments[level]) for event in gold),
    )
