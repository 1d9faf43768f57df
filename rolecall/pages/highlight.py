"""Cut a text at the edges of its spans, so that any nesting or overlap can be shown with flat markup."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

CONTEXT = 120  # the characters that an excerpt keeps on each side of a span


class Mark(NamedTuple):
    start: int
    end: int
    event: int
    is_trigger: bool
    label: str
    status: str
    score: float | None  # an argument's


class Piece(NamedTuple):
    text: str
    opens: list[Mark]  # the outermost first
    closes: list[Mark]  # the innermost first
    triggers: list[int]  # the events whose trigger covers it
    arguments: dict[int, float]  # the events whose arguments cover it, and the highest of their scores


def pieces(text: str, events: Sequence[Mapping[str, Any]], *, excerpt: bool = False) -> Iterator[Piece]:
    """Events and arguments may have a `status`. An excerpt leaves out what is far from every span."""
    opening, closing = defaultdict(list), defaultdict(list)
    for mark in sorted(_marks(events), key=lambda mark: (mark.start, -mark.end, mark.is_trigger)):
        opening[mark.start].append(mark)
        closing[mark.end].append(mark)
    covering: set[Mark] = set()
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        covering.update(opening[start])
        part = text[start:end]
        if excerpt and not covering:
            part = _shortened(part, keep_start=start > 0, keep_end=end < len(text) or start == 0)
        closes = sorted(closing[end], key=lambda mark: (-mark.start, mark.is_trigger))
        triggers = sorted({mark.event for mark in covering if mark.is_trigger})
        arguments = dict(sorted((m.event, 1 if m.score is None else m.score) for m in covering if not m.is_trigger))
        yield Piece(part, opening[start], closes, triggers, arguments)
        covering.difference_update(closes)


def cut_out(text: str, event: Mapping[str, Any], start: int, end: int) -> tuple[str, dict[str, Any]]:
    """Return a stretch of the text, widened to hold all of the event, and the event with offsets into that."""
    spans = [span for span in (event["trigger"], *event["arguments"]) if span]
    start, end = min([start, *(span["start"] for span in spans)]), max([end, *(span["end"] for span in spans)])

    def moved(span: Mapping[str, Any]) -> dict[str, Any]:
        return {**span, "start": span["start"] - start, "end": span["end"] - start}

    trigger, arguments = event["trigger"] and moved(event["trigger"]), list(map(moved, event["arguments"]))
    return text[start:end], {**event, "trigger": trigger, "arguments": arguments}


def _marks(events: Sequence[Mapping[str, Any]]) -> Iterator[Mark]:
    for number, event in enumerate(events):
        if trigger := event["trigger"]:
            yield Mark(trigger["start"], trigger["end"], number, True, event["type"], event.get("status", ""), None)
        for span in event["arguments"]:
            yield Mark(
                span["start"], span["end"], number, False, span["role"], span.get("status", ""), span.get("score")
            )


def _shortened(text: str, *, keep_start: bool, keep_end: bool) -> str:
    if len(text) <= 2 * CONTEXT + 20:
        return text
    return f"{text[:CONTEXT] * keep_start} […] {text[-CONTEXT:] * keep_end}"
