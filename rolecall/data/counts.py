"""What one split holds: its labels, how long its spans are, and how far arguments lie from their triggers."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from rolecall_core.record import Record, Span
from rolecall_core.sentences import sentences_of
from rolecall_core.words import split_words


@dataclass
class Counts:
    types: Counter[str] = field(default_factory=Counter)
    roles: Counter[tuple[str, str]] = field(default_factory=Counter)  # by (type, role)
    attributes: Counter[str] = field(default_factory=Counter)
    trigger_words: list[int] = field(default_factory=list)
    argument_words: list[int] = field(default_factory=list)
    words_between: list[int] = field(default_factory=list)
    sentences_away: list[int] = field(default_factory=list)


def count_labels(records: Iterable[Record]) -> Counts:
    counts = Counts()
    for record in records:
        if record["events"]:
            _add_record(counts, record)
    return counts


def _add_record(counts: Counts, record: Record) -> None:
    words = record.get("words") or split_words(record["text"])
    starts, ends = [word[0] for word in words], [word[1] for word in words]
    sentences = [start for start, _ in sentences_of(record)]

    def word_range(span: Span) -> range:
        return range(bisect_right(ends, span["start"]), bisect_left(starts, span["end"]))

    for event in record["events"]:
        counts.types[event["type"]] += 1
        counts.attributes.update(set(event.get("attributes", ())))
        if trigger := event["trigger"]:
            counts.trigger_words.append(len(word_range(trigger)))
        for argument in event["arguments"]:
            counts.roles[event["type"], argument["role"]] += 1
            counts.argument_words.append(len(filler := word_range(argument)))
            if trigger:
                anchor = word_range(trigger)
                counts.words_between.append(max(filler.start - anchor.stop, anchor.start - filler.stop, 0))
                home, own = (bisect_right(sentences, span["start"]) for span in (trigger, argument))
                counts.sentences_away.append(abs(own - home))
