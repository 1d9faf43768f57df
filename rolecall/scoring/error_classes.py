"""Every thing that a key of the scorer counts, as a correct one or as an error of exactly one class."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate, groupby
from math import inf
from typing import NamedTuple

from rolecall_core.record import Argument, Invalid, Span

from .alignment import align, first_offsets, take_pairs
from .invalid import extra_predictions
from .matching import Comparison, Mention

CLASSES = {
    "wrong role": "the right span, in another role",
    "partial-less": "the right role, with only a part of the gold span",
    "partial-more": "the right role, with more than the gold span",
    "overlap": "the right role, with a span that crosses the gold's",
    "wrong span": "the right role, with a span somewhere else",
    "nested argument": "a missed argument that lies within or around another gold argument of its event",
    "miss": "any other gold argument that a found event lacks",
    "over-extraction": "an argument that stands for no gold one",
    "wrong type": "the event has another type, on the right trigger or, with no triggers, in the right sentence",
    "wrong trigger": "the event has the right type, and overlaps the gold's trigger or shares an argument with it",
    "missed event": "no predicted event stands for the gold one",
    "spurious event": "no gold event stands for the predicted one",
    "invalid generation": "what a generator wrote is not in the schema, or not in the text",
}


class Side(NamedTuple):
    mention: Mention
    argument: Argument | None = None
    counterpart: Mention | None = None  # the event on the other side that stands for this one


class Outcome(NamedTuple):
    """One gold thing, one predicted thing, or one of each."""

    error: str | None
    gold: Side | None = None
    predicted: Side | None = None
    invalid: Invalid | None = None


def classify(key: str, document: Comparison) -> list[Outcome]:
    """`key` is trg_c, evt_c, arg_c or arg_c_unattached."""
    outcomes = list({"arg_c": _attached, "arg_c_unattached": _unattached}.get(key, _events)(key, document))
    return outcomes + [Outcome("invalid generation", invalid=item) for item in extra_predictions(key, document.invalid)]


def _events(key: str, document: Comparison) -> Iterator[Outcome]:
    gold, predicted = document.gold, document.predicted
    if key == "trg_c":  # each distinct trigger and type counts once
        gold, predicted = _one_for_each_trigger(gold), _one_for_each_trigger(predicted)
    else:  # the sentence stands in the trigger's place
        gold, predicted = ([e._replace(trigger=(e.sentence, "")) for e in side] for side in (gold, predicted))
    for one, other, fault in align(document._replace(gold=gold, predicted=predicted)):
        yield Outcome(fault, one and Side(one), other and Side(other))


def _one_for_each_trigger(events: list[Mention]) -> list[Mention]:
    """Each stands for all the events on its trigger and type, and has all their arguments."""
    groups: dict[Hashable, list[Mention]] = {}
    for event in events:
        groups.setdefault(event.anchor, []).append(event)
    return [
        first._replace(
            arguments={"arg_i": [item for event in (first, *rest) for item in event.arguments["arg_i"]], "arg_c": []}
        )
        for first, *rest in groups.values()
        if first.trigger
    ]


def _attached(_: str, document: Comparison) -> Iterator[Outcome]:
    for one, other, fault in align(document):
        gold, predicted = _distinct([one] if one else [], other), _distinct([other] if other else [], one)
        if fault is None:
            yield from _arguments(gold, predicted)
        else:
            yield from (Outcome(fault, *pair) for pair in take_pairs(gold, predicted, _place, lambda *_: 1, _clues))
            yield from (Outcome(fault, gold=side) for side in gold)
            yield from (Outcome(fault, predicted=side) for side in predicted)


def _unattached(_: str, document: Comparison) -> Iterator[Outcome]:
    yield from _arguments(_distinct(document.gold), _distinct(document.predicted), lambda side: side.mention.sentence)


def _arguments(
    gold: list[Side], predicted: list[Side], scope: Callable[[Side], Hashable] = lambda _: 0
) -> Iterator[Outcome]:
    """Only arguments in the same `scope` can be taken for each other's wrong spans."""
    nested = _nested(gold)
    stages: list[tuple[Callable[[Side], Hashable], Callable[[Side, Side], str | None]]] = [
        (lambda side: (side.mention.type, _place(side), _role(side)), lambda *_: None),
        (lambda side: (side.mention.type, _place(side)), lambda *_: "wrong role"),
        (_place, lambda *_: "wrong type"),
        (lambda side: (side.mention.type, _role(side), scope(side)), _span_error),
    ]
    for key, name in stages:
        for one, other in take_pairs(gold, predicted, key, lambda one, other: 1 + 1000 * _overlap(one, other), _clues):
            yield Outcome(name(one, other), one, other)
    for side in gold:
        yield Outcome("nested argument" if (id(side.mention), *_place(side)) in nested else "miss", gold=side)
    yield from (Outcome("over-extraction", predicted=side) for side in predicted)


def _nested(sides: list[Side]) -> set[tuple[int, int, int]]:
    """Return the event, start and end of each span that lies within or around another of its event."""
    spans = sorted({(id(side.mention), *_place(side)) for side in sides}, key=lambda span: (*span[:2], -span[2]))
    nested = set()
    for _, group in groupby(spans, key=lambda span: span[0]):
        own = list(group)
        ends = [end for *_, end in own]
        # In this order, a span lies within an earlier one that ends no sooner.
        latest_before = [-1, *accumulate(ends, max)]
        soonest_after = [*reversed(list(accumulate(reversed(ends), min))), inf][1:]
        for span, latest, soonest in zip(own, latest_before, soonest_after, strict=False):
            if not latest < span[2] < soonest:
                nested.add(span)
    return nested


def _clues(side: Side) -> range:
    return first_offsets(side.argument)


def _distinct(events: Iterable[Mention], counterpart: Mention | None = None) -> list[Side]:
    sides = (Side(event, argument, counterpart) for event in events for argument in event.event["arguments"])
    return list({(side.mention.type, _place(side), _role(side)): side for side in sides}.values())


def _span_error(gold: Side, predicted: Side) -> str:
    (start, end), (other_start, other_end) = _place(gold), _place(predicted)
    if not _overlap(gold, predicted):
        return "wrong span"
    if start <= other_start and other_end <= end:
        return "partial-less"
    return "partial-more" if other_start <= start and end <= other_end else "overlap"


def _overlap(one: Side, other: Side) -> bool:
    (start, end), (other_start, other_end) = _place(one), _place(other)
    return start < other_end and other_start < end


def _place(side: Side) -> tuple[int, int]:
    span: Span | None = side.argument
    assert span is not None
    return span["start"], span["end"]


def _role(side: Side) -> str:
    assert side.argument is not None
    return side.argument["role"]
