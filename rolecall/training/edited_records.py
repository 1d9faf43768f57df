"""Copies of a training record with another text, and its labels moved along."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rolecall_core.reading import TextReading
from rolecall_core.record import Event, Record, Span, span_at
from rolecall_core.rewriting import Edit, Rewrite
from rolecall_core.sentences import read_sentences

Move = Callable[[int, int], tuple[int, int]]


def as_read(record: Record) -> Record:
    """Return the record as a model reads it, with its sentences listed."""
    reading = TextReading(record["text"])
    copy = _moved(record, reading.text, reading.from_original, record.get("words", []))
    copy["sentences"] = list(map(list, read_sentences(reading, record.get("sentences"))))
    return copy


def edited(record: Record, edits: Iterable[Edit]) -> Record:
    """Apply edits that leave every sentence's edges in place. What they put in gets the usual words."""
    old, rewrite = record["text"], Rewrite(record["text"], edits)
    words = (
        (start, end)
        for start, end in record.get("words", [])
        for moved in [rewrite.forward(start, end)]
        if rewrite.backward(*moved) == (start, end) and rewrite.text[slice(*moved)].lower() == old[start:end].lower()
    )
    copy = _moved(record, rewrite.text, rewrite.forward, words)
    copy["sentences"] = [list(rewrite.forward(*sentence)) for sentence in record["sentences"]]
    return copy


def concatenated(records: Sequence[Record]) -> Record:
    """Return the records as one, with a space between their texts."""
    whole: Record = {"text": " ".join(record["text"] for record in records), "events": [], "sentences": []}
    shift = 0

    def move(start: int, end: int) -> tuple[int, int]:
        return start + shift, end + shift

    for record in records:
        part = _moved(record, whole["text"], move, record.get("words", []))
        whole["events"] += part["events"]
        whole["sentences"] += [list(move(*sentence)) for sentence in record["sentences"]]
        whole["meta"] = part["meta"]
        if "words" in part:
            whole.setdefault("words", []).extend(part["words"])
        shift += len(record["text"]) + 1
    return whole


def labelled_spans(record: Record) -> Iterator[Span]:
    for event in record["events"]:
        yield from filter(None, [event["trigger"], *event["arguments"]])


def _moved(record: Record, text: str, move: Move, words: Iterable[Sequence[int]]) -> Record:
    """Labels of which nothing is left, as on an address inside a tag, are out of any model's reach, and go."""

    def spans(items: Iterable[Any]) -> list[Any]:
        moved = ({**item, **span_at(text, *move(item["start"], item["end"]))} for item in items)
        return [item for item in moved if item["text"]]

    events: list[Event] = []
    for event in record["events"]:
        for trigger in spans([event["trigger"]]) if event["trigger"] else [None]:
            events.append({**event, "trigger": trigger, "arguments": spans(event["arguments"])})
            if "sentence" in event:
                start, end = move(*event["sentence"])
                events[-1]["sentence"] = [start, end]
                if start == end:
                    events.pop()
    copy: Record = {"text": text, "events": events, "meta": record.get("meta", {})}
    if "words" in record:
        copy["words"], reached = [], 0
        for start, end in (move(*word) for word in words):
            if max(start, reached) < end:  # the letters of a ligature may have been several words
                copy["words"].append([max(start, reached), reached := end])
    return copy
