"""Triggers of one type that overlap are rival readings of one event, unless the training data has such pairs."""

from collections.abc import Sequence

from .record import Event


def without_overlaps(events: Sequence[Event]) -> list[Event]:
    """Keep the likeliest of each set of rivals. Events on the very same trigger are no rivals."""
    owners: dict[tuple[str, int], range] = {}
    losers = set()
    for index, event in sorted(enumerate(events), key=lambda item: -item[1].get("score", 1)):
        place = range(event["trigger"]["start"], event["trigger"]["end"]) if event["trigger"] else range(0)
        if any(owners.get((event["type"], offset), place) != place for offset in place):
            losers.add(index)
        else:
            owners.update(((event["type"], offset), place) for offset in place)
    return [event for index, event in enumerate(events) if index not in losers]
