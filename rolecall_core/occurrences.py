"""Which occurrence of a repeated string is meant, when a model names an event's parts by their words alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from .quotes import Range

# In characters of distance from arguments: what it costs two events to share one occurrence of a repeated trigger,
# and what it costs to do what is all but ruled out.
SHARING_COST, LAST_RESORT_COST = 30, 10_000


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
            distance = sum(_least_distance(found, place) for found in arguments if found)
            steps[place] = cost + distance, (index, place, paths[best][1])
        paths, previous = steps, written
    places: list[Range | None] = [None] * len(events)
    path = min(paths.values(), key=lambda path: path[0])[1]
    while path:
        index, places[index], path = path
    return places


def _least_distance(found: Sequence[Range], trigger: Range) -> int:
    index = bisect_left(found, trigger)
    return min(distance_between(span, trigger) for span in found[max(index - 1, 0) : index + 2])


def distance_between(span: Range, trigger: Range | None) -> int:
    """Count the characters between two spans. The trigger itself is the last choice for its own argument."""
    if trigger is None:
        return 0
    return LAST_RESORT_COST // 10 if span == trigger else max(span[0] - trigger[1], trigger[0] - span[1], 0)
