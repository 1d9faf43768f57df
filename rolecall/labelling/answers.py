"""A language model's answer, as events that hold only the schema's labels and slices of the text."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rolecall.data.schema_file import Guide
from rolecall_core.quoted_events import QuotedEvents, unplaced
from rolecall_core.record import Argument, Event, Record
from rolecall_core.schema import one_value_each, spelt

from .pieces import Piece

_FENCE = re.compile(r"\A```(?:json)?|```\Z", re.IGNORECASE)


def read_answer(answer: str, given: Sequence[Event]) -> list[Event] | None:
    """Return the events as they were written, or None if any part of the answer has another shape than was asked."""
    try:
        value = json.loads(_FENCE.sub("", answer.strip()))
        if given:
            return [{**event, "arguments": _arguments(value[str(number)])} for number, event in enumerate(given, 1)]
        return [_event(each) for each in _list(value["events"])]
    except ValueError, LookupError, TypeError, RecursionError:
        return None


def _event(fields: Any) -> Event:
    name, trigger = _string(fields["type"]), unplaced(_string(fields["trigger"]))
    marks = [_string(mark) for mark in _list(fields.get("attributes") or [])]
    return Event(type=name, trigger=trigger, arguments=_arguments(fields["arguments"]), attributes=marks)


def _arguments(items: Any) -> list[Argument]:
    filled = (item for item in _list(items) if item["text"] is not None)
    return [Argument(role=_string(item["role"]), **unplaced(_string(item["text"]))) for item in filled]


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value.encode(errors="replace").decode()  # JSON can spell half a character, which no file can hold.


def add_events(record: Record, answers: Iterable[tuple[Piece, list[Event]]], guide: Guide) -> None:
    """Add each piece's events to the record. Those of its own that were given get their arguments."""
    quoted = QuotedEvents(record)
    for piece, written in answers:
        if piece.events:
            for event, answer in zip(piece.events, written, strict=True):
                event["arguments"] = _known_roles(answer, guide, quoted, piece)
                event["arguments"] = quoted.place([event], piece.place)[0]["arguments"]
        else:
            known = list(filter(None, (_known_labels(answer, guide, quoted, piece) for answer in written)))
            placed = quoted.place(known, piece.place, needs_triggers=True)
            record["events"] += {repr(event): event for event in placed}.values()


def _known_labels(written: Event, guide: Guide, quoted: QuotedEvents, piece: Piece) -> Event | None:
    near = quoted.near(written, piece.place)
    if (name := spelt(written["type"], guide.types)) is None:
        quoted.leave_out(written, "type", written["type"], near)
        return None
    event = Event(type=name, trigger=written["trigger"], arguments=written["arguments"])
    event["arguments"] = _known_roles(event, guide, quoted, piece)
    marks = {mark: spelt(mark, guide.attributes) for mark in written["attributes"]}
    for mark in (mark for mark, known in marks.items() if known is None):
        quoted.reject("attribute", mark, near, name)
    if attributes := one_value_each(filter(None, marks.values())):
        event["attributes"] = attributes
    return event


def _known_roles(event: Event, guide: Guide, quoted: QuotedEvents, piece: Piece) -> list[Argument]:
    arguments: list[Argument] = []
    for argument in event["arguments"]:
        if role := spelt(argument["role"], guide.roles[event["type"]]):
            arguments.append({**argument, "role": role})
        else:
            quoted.reject(
                "role", f"{argument['role']} {argument['text']}", quoted.near(event, piece.place), event["type"]
            )
    return arguments
