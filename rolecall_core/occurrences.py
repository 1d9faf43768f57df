"""Which occurrence of a repeated string is meant, when a model names an event's parts by their words alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, cycle
from typing import Any, NamedTuple

from .quotes import Range

# In characters of distance from arguments: what it costs two events to share one occurrence of a repeated trigger,
# and what it costs to do what is all but ruled out.
SHARING_COST, LAST_RESORT_COST = 30, 10_000
_NEIGHBOURS = (
    3  # How many occurrences of a trigger are tried on each side of an argument, beyond those that are needed.
)


class Candidates(NamedTuple):
    """Where an event's strings occur, in order. Its anchor is its trigger or, if it has none, one of its arguments."""

    anchor: Sequence[Range]
    arguments: Sequence[Sequence[Range]]
    written: object  # equal for events that were written alike


def place_anchors(events: Sequence[Candidates], reordering_cost: int = LAST_RESORT_COST) -> list[Range | None]:
    """Choose each anchor's occurrence: in the order written, and near its arguments (a Viterbi search)."""
    # For each place of the latest anchor, in order: the least cost, and the places that give it, as a linked list.
    paths: dict[Range, tuple[float, Any]] = {(-1, -1): (0, None)}
    previous = None
    for index, (candidates, arguments, written) in enumerate(events):
        if not candidates:
            continue
        sharing = LAST_RESORT_COST if written == previous else SHARING_COST
        ends, costs = list(paths), [(cost, at) for at, (cost, _) in paths.items()]
        cheapest_until, cheapest_from = list(accumulate(costs, min)), list(accumulate(reversed(costs), min))[::-1]
        steps = {}
        for place in sorted(candidates):
            low, high = bisect_left(ends, place), bisect_right(ends, place)
            cost, best = min(
                cheapest_until[max(low - 1, 0) : low]
                + [(cost + sharing, at) for cost, at in costs[low:high]]
                + [(cost + reordering_cost, at) for cost, at in cheapest_from[high : high + 1]]
            )
            steps[place] = cost + _distance_from(arguments, place), (index, place, paths[best][1])
        paths, previous = steps, written
    places: list[Range | None] = [None] * len(events)
    path = min(paths.values(), key=lambda path: path[0])[1]
    while path:
        index, places[index], path = path
    return places


def place_in_any_order(events: Sequence[Candidates]) -> list[Range | None]:
    """Choose the occurrences for a model that was not trained to keep the text's order, which then only breaks ties.

    Of events that are written alike, the first is placed among the rest, and the others take the next best places.
    """
    alike: dict[object, list[int]] = {}
    for index, event in enumerate(events):
        alike.setdefault(event.written, []).append(index)
    firsts = [_narrowed(events[group[0]], len(group)) for group in alike.values()]
    chosen = place_anchors(firsts, reordering_cost=1)
    used = set(chosen)
    places: dict[int, Range] = {}
    for group, (anchor, arguments, _), first in zip(alike.values(), firsts, chosen, strict=True):
        if first is not None:
            others = [at for at in anchor if at != first] if group[1:] else []
            others.sort(key=lambda at: (_distance_from(arguments, at) + SHARING_COST * (at in used), at < first))
            own = sorted([first, *others[: len(group) - 1]])
            used.update(own)
            places.update(zip(group, cycle(own)))
    return [places.get(index) for index in range(len(events))]


def _narrowed(event: Candidates, needed: int) -> Candidates:
    """Keep the anchor's occurrences around the rarest argument, so that an event does not cost a pass over all."""
    rarest, reach = min(filter(None, event.arguments), key=len, default=()), needed + _NEIGHBOURS
    if not 0 < 2 * reach * len(rarest) < len(event.anchor):
        return event
    return event._replace(anchor=sorted(set(chain.from_iterable(around(event.anchor, at, reach) for at in rarest))))


def around(found: Sequence[Range], place: Range, reach: int) -> Sequence[Range]:
    """Return up to `reach` occurrences before a place, and as many from it on."""
    index = bisect_left(found, place)
    return found[max(index - reach, 0) : index + reach]


def _distance_from(arguments: Sequence[Sequence[Range]], trigger: Range) -> int:
    return sum(_least_distance(found, trigger) for found in arguments if found)


def _least_distance(found: Sequence[Range], trigger: Range) -> int:
    index = bisect_left(found, trigger)
    return min(distance_between(span, trigger) for span in found[max(index - 1, 0) : index + 2])


def distance_between(span: Range, trigger: Range | None) -> int:
    """Count the characters between two spans. The trigger itself is the last choice for its own argument."""
    if trigger is None:
        return 0
    return LAST_RESORT_COST // 10 if span == trigger else max(span[0] - trigger[1], trigger[0] - span[1], 0)
