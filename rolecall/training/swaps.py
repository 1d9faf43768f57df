"""Training text in which arguments are swapped for other fillers of their role, so that a model learns from context."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from rolecall_core.record import Record, Span
from rolecall_core.words import split_words

from .edited_records import edited

# An event type, one of its roles, and the event's attributes: "hackers" in place of a name makes an event generic.
Node = tuple[str, ...]


class FillerSwapper:
    """Takes records as `as_read` gives them."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.fillers = list(map(_swappable, records))
        texts = defaultdict(set)
        for record, fillers in zip(records, self.fillers, strict=True):
            for (start, end), nodes in fillers.items():
                for node in nodes:
                    texts[node].add(record["text"][start:end])
        self.texts = {node: sorted(own) for node, own in texts.items()}

    def swap(self, index: int, share: float, random: Random) -> Record:
        """Return a copy with about this share of its fillers replaced, each from those of its rarest role."""
        record, fillers = self.records[index], self.fillers[index]
        places = [place for place in fillers if random.random() < share]
        swapped = [random.choice(min(map(self.texts.__getitem__, fillers[place]), key=len)) for place in places]
        return edited(record, ((*place, text) for place, text in zip(places, swapped, strict=True)))


def _swappable(record: Record) -> dict[tuple[int, int], list[Node]]:
    """Return in order the arguments that touch no trigger and hold no edge of a span or sentence, with their roles."""
    fillers: dict[tuple[int, int], list[Node]] = defaultdict(list)
    triggers: list[Span] = [event["trigger"] for event in record["events"] if event["trigger"]]
    in_trigger = {offset for trigger in triggers for offset in range(trigger["start"], trigger["end"])}
    for event in record["events"]:
        marks = sorted(event.get("attributes", ()))
        for argument in event["arguments"]:
            fillers[argument["start"], argument["end"]].append((event["type"], argument["role"], *marks))
    edges = sorted({edge for span in (*fillers, *record["sentences"]) for edge in span})
    return {
        (start, end): nodes
        for (start, end), nodes in sorted(fillers.items())
        if edges[bisect_right(edges, start)] == end
        and in_trigger.isdisjoint(range(start, end))
        and _stands_alone(record["text"], start, end)
    }


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Say whether any other words could stand in a span's place without running into their neighbours."""
    neighbours = text[start - 1 : start] + text[end : end + 1]
    return text[start:end] == text[start:end].strip() and all(len(split_words(f"x{c}x")) > 1 for c in neighbours)
