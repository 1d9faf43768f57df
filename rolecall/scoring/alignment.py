"""Which predicted event stands for which gold one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from rolecall_core.record import Span

from .matching import Comparison, Mention
from .pairing import best_pairs


class Pair(NamedTuple):
    gold: Mention | None
    predicted: Mention | None
    fault: str | None = None  # None where the scorer compares the two events' arguments


def align(document: Comparison) -> list[Pair]:
    """Pair the events on one trigger and type as the scorer does, and then the rest by what they share."""
    gold, predicted = list(document.gold), list(document.predicted)
    stages: list[tuple[str | None, Callable[[Mention], Hashable]]] = [
        (None, lambda event: event.anchor),
        ("wrong type", lambda event: event.trigger),
        ("wrong trigger", lambda event: (event.type, event.sentence)),
    ]
    pairs = [
        Pair(one, other, fault)
        for fault, key in stages
        for one, other in take_pairs(gold, predicted, key, _likeness if fault is None else _nearness, _clues)
    ]
    pairs += (Pair(event, None, "missed event") for event in gold)
    return pairs + [Pair(None, event, "spurious event") for event in predicted]


def take_pairs[Thing](
    gold: list[Thing],
    predicted: list[Thing],
    key: Callable[[Thing], Hashable],
    gain: Callable[[Thing, Thing], int],
    clues: Callable[[Thing], Iterable[Hashable]],
) -> Iterator[tuple[Thing, Thing]]:
    """Take out of both lists the pairs that share a key other than None, so that their gains have the largest sum."""
    groups: defaultdict[Hashable, tuple[list[Thing], list[Thing]]] = defaultdict(lambda: ([], []))
    for side, things in enumerate((gold, predicted)):
        for thing in things:
            groups[key(thing)][side].append(thing)
    groups.pop(None, None)
    pairs = [pair for ones, others in groups.values() for pair in best_pairs(ones, others, gain, clues)]
    for side, things in enumerate((gold, predicted)):
        taken = {id(pair[side]) for pair in pairs}
        things[:] = [thing for thing in things if id(thing) not in taken]
    return iter(pairs)


def first_offsets(span: Span | None) -> range:
    """Return clues that spans share if they overlap near their starts."""
    return range(span["start"], span["end"])[:100] if span else range(0)


def _clues(event: Mention) -> list[Hashable]:
    with_roles = event.arguments["arg_c"]
    whole = [tuple(with_roles)] if with_roles else []
    return [*whole, *first_offsets(event.event["trigger"]), *with_roles, *event.arguments["arg_i"]]


def _shared(one: Mention, other: Mention, level: str) -> int:
    return (Counter(one.arguments[level]) & Counter(other.arguments[level])).total()


def _likeness(one: Mention, other: Mention) -> int:
    """Correct arguments outweigh all else, so the pairing finds as many as the scorer's."""
    is_marked_alike = set(one.event.get("attributes", ())) == set(other.event.get("attributes", ()))
    return 10**9 * _shared(one, other, "arg_c") + 100 * _shared(one, other, "arg_i") + is_marked_alike + 1


def _nearness(one: Mention, other: Mention) -> int:
    """Two events of a type in one sentence are the same only if their triggers overlap, or they share an argument."""
    first, second = one.event["trigger"], other.event["trigger"]
    overlap = not (first and second) or (first["start"] < second["end"] and second["start"] < first["end"])
    return 10**6 * overlap + _shared(one, other, "arg_i")
