"""The record: one document and its events, the same for gold and predictions, in files and in Python.

Offsets are Python string indices into the unchanged text, end exclusive.
"""

import json
from typing import Any, NotRequired, TypedDict


class Span(TypedDict):
    start: int
    end: int
    text: str


class Argument(Span):
    role: str
    score: NotRequired[float]


class Event(TypedDict):
    type: str
    trigger: Span | None
    arguments: list[Argument]
    score: NotRequired[float]
    attributes: NotRequired[list[str]]
    sentence: NotRequired[list[int]]  # [start, end], which places an event that has no trigger


# Keys of `meta`: the language model that drafted a record's labels, and whether a person has checked them since.
LABELLED_BY, CHECKED = "labelled_by_model", "labels_checked"
PASSAGE_OF = "passage_of"  # and where a suggested passage was cut from


class Invalid(TypedDict):
    """Something that a generator wrote but that could not be placed, or that it could not finish."""

    kind: str
    type: str | None
    role: str | None
    text: str
    sentence: list[int]


class Record(TypedDict):
    id: NotRequired[str]
    text: str
    events: list[Event]
    meta: NotRequired[dict[str, Any]]
    sentences: NotRequired[list[list[int]]]
    words: NotRequired[list[list[int]]]
    invalid: NotRequired[list[Invalid]]


def to_row(record: Record) -> dict[str, Any]:
    """Return a record as a table holds it: with null for what is absent, and `meta` as JSON."""
    meta = json.dumps(record["meta"], ensure_ascii=False) if "meta" in record else None
    return {**dict.fromkeys(Record.__annotations__), **record, "meta": meta}


def span_at(text: str, start: int, end: int) -> Span:
    return {"start": start, "end": end, "text": text[start:end]}


def has_partial_triggers(record: Record) -> bool:
    """Whether only some of the text's events are labelled, so that a word without a label may still be a trigger."""
    return record.get("meta", {}).get("partial_triggers") is True


def is_checked(record: Record) -> bool:
    return record.get("meta", {}).get(CHECKED) is True


def credits_a_model(meta: dict[str, Any]) -> bool:
    """Whether a record's `meta` says that its labels began as a draft or a suggestion, or await checking."""
    return bool(meta.get(LABELLED_BY)) or PASSAGE_OF in meta or meta.get(CHECKED) is False


def is_unchecked_prediction(record: Record) -> bool:
    """Whether the labels are a model's, by its scores or `meta`, and nobody has marked them as checked."""
    is_marked = credits_a_model(record.get("meta", {}))
    return not is_checked(record) and (is_marked or any("score" in event for event in record["events"]))


def likely_events(record: Record, least: float) -> list[Event]:
    return [event for event in record["events"] if event.get("score", 1) >= least]


def above_score(record: Record, least: float) -> Record:
    """Return a copy without the events and arguments that score less. Those without a score stay."""
    events: list[Event] = [
        {**event, "arguments": [argument for argument in event["arguments"] if argument.get("score", 1) >= least]}
        for event in likely_events(record, least)
    ]
    return {**record, "events": events}
