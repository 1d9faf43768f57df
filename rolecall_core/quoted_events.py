"""Give offsets to predicted events whose spans are strings. What is not in the text goes to `invalid`."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from .occurrences import Candidates, around, distance_between, place_in_any_order
from .quotes import Quotes, Range
from .record import Event, Invalid, Record, Span, span_at
from .sentences import sentences_of


def unplaced(quote: str) -> Span:
    return {"start": -1, "end": -1, "text": quote.strip()}


def is_unplaced(span: Span | None) -> bool:
    return span is not None and span["start"] < 0


class QuotedEvents:
    """Completes the events of one record, and adds to its `invalid`."""

    def __init__(self, record: Record) -> None:
        self._record, self._quotes = record, Quotes(record["text"], most=None)

    def place(
        self, events: Sequence[Event], within: Range | None = None, *, needs_triggers: bool = False
    ) -> list[Event]:
        """Return the events with offsets for their `unplaced` spans, from the part of the text that the model saw.

        An event whose trigger is not there stays, with no trigger. With `needs_triggers`, it is left out.
        """
        found = [self._candidates(event, within) for event in events]
        placed = []
        for event, candidates, trigger in zip(events, found, place_in_any_order(found), strict=True):
            own = [at[0] for at in sorted(candidates.arguments, key=len) if at]
            anchor = trigger or _sentence_of(event) or next(iter(own), within or (0, 0))
            if needs_triggers and event["trigger"] and trigger is None:
                self.leave_out(event, "event", event["trigger"]["text"], anchor)
            else:
                placed.append(self._event(event, candidates, trigger, anchor))
        return placed

    def near(self, event: Event, within: Range) -> Range:
        """Return a place for what is invalid about an event that has not been placed."""
        return place_in_any_order([self._candidates(event, within)])[0] or within

    def leave_out(self, event: Event, kind: str, text: str, near: Range) -> None:
        """List a whole event as invalid, with its arguments and attributes."""
        name = None if kind == "type" else event["type"]
        self.reject(kind, text, near, name)
        for argument in event["arguments"]:
            self.reject("orphan", argument["text"], near, name, argument["role"] if name else None)
        for mark in event.get("attributes", ()):
            self.reject("attribute", mark, near, name)

    def reject(self, kind: str, text: str, near: Range, name: str | None = None, role: str | None = None) -> None:
        entry = Invalid(kind=kind, type=name, role=role, text=text, sentence=self._sentence_at(near))
        self._record.setdefault("invalid", []).append(entry)

    def _event(self, quoted: Event, candidates: Candidates, trigger: Range | None, anchor: Range) -> Event:
        text, name = self._record["text"], quoted["type"]
        event: Event = {**quoted, "trigger": trigger and span_at(text, *trigger), "arguments": []}
        if quoted["trigger"] and trigger is None:
            event.setdefault("sentence", self._sentence_at(anchor))
            self.reject("trigger", quoted["trigger"]["text"], anchor, name)
        taken = {(each["role"], (each["start"], each["end"])) for each in quoted["arguments"]}
        for argument, places in zip(quoted["arguments"], candidates.arguments, strict=True):
            role = argument["role"]
            if not is_unplaced(argument):
                event["arguments"].append(argument)
            elif not places:
                self.reject("argument", argument["text"], anchor, name, role)
            elif free := [at for at in around(places, anchor, len(taken) + 1) if (role, at) not in taken]:
                nearest = min(free, key=lambda at: 0 if at == anchor != trigger else distance_between(at, anchor))
                taken.add((role, nearest))
                event["arguments"].append({**argument, **span_at(text, *nearest)})
        return event

    def _candidates(self, event: Event, within: Range | None) -> Candidates:
        triggers = self._find(event["trigger"], _sentence_of(event) or within) or self._find(event["trigger"], within)
        written = repr((event["type"], event["trigger"], event["arguments"], event.get("sentence")))
        return Candidates(triggers, [self._find(argument, within) for argument in event["arguments"]], written)

    def _find(self, span: Span | None, within: Range | None) -> list[Range]:
        if span is None:
            return []
        return self._quotes.find(span["text"], within) if is_unplaced(span) else [(span["start"], span["end"])]

    def _sentence_at(self, place: Range) -> list[int]:
        return list(self._sentences[max(bisect_right(self._sentences, place[0], key=lambda at: at[0]) - 1, 0)])

    @cached_property
    def _sentences(self) -> list[Range]:
        return sentences_of(self._record) or [(0, len(self._record["text"]))]


def _sentence_of(event: Event) -> Range | None:
    return (event["sentence"][0], event["sentence"][1]) if "sentence" in event else None
