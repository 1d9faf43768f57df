"""What each key of the scorer counts in one document, and which of those things are correct."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from rolecall_core.record import Event, Invalid, Record, Span
from rolecall_core.sentences import sentences_of

from .invalid import extra_predictions
from .pairing import best_pairs

Place = tuple[int, int | str]  # a span as it is compared: its offsets, or its sentence and string


class Item(NamedTuple):
    """One thing that a key counts, in a form where a match is equality. A label that the key ignores is None."""

    place: Hashable
    type: str | None = None
    role: str | None = None
    attribute: str | None = None


class Mention(NamedTuple):
    """An event as it is compared."""

    type: str
    sentence: int
    trigger: Place | None
    arguments: dict[str, list[Item]]  # sorted; without roles under "arg_i", with them under "arg_c"
    event: Event

    @property
    def anchor(self) -> Hashable:
        """What two events must share before their arguments are compared."""
        return self.type, self.sentence, self.trigger


class Comparison(NamedTuple):
    """Both sides of one document, placed in the gold's sentences."""

    gold: list[Mention]
    predicted: list[Mention]
    invalid: list[Invalid]
    sentence_ends: list[int]


class Matches(NamedTuple):
    correct: list[Item]
    predicted: list[Item]
    gold: list[Item]


class _Counted(NamedTuple):
    event: Mention
    items: Counter[Item]


def compare(gold: Record, predicted: Record, by_text: bool) -> Comparison:
    ends = [end for _, end in sentences_of(gold)] if gold["events"] or predicted["events"] else []
    return Comparison(
        mentions_of(gold, ends, by_text), mentions_of(predicted, ends, by_text), predicted.get("invalid", []), ends
    )


def on_labelled_triggers(document: Comparison) -> Comparison:
    """Keep only the predictions that partly labelled gold can judge.

    Where there are no triggers to compare, those are the ones with a gold event's type and sentence.
    """
    triggers = {event.trigger for event in document.gold if event.trigger}
    typed_sentences = {(event.type, event.sentence) for event in document.gold}

    def overlaps(name: str | None, sentence: list[int]) -> bool:
        """A prediction's sentence may come from another splitting than the gold's."""
        first, last = (
            bisect_right(document.sentence_ends, sentence[0]),
            bisect_left(document.sentence_ends, sentence[1]),
        )
        return any((name, number) in typed_sentences for number in range(first, last + 1))

    def is_judged(event: Mention) -> bool:
        if event.trigger is None:
            return overlaps(event.type, event.event["sentence"])
        return event.trigger in triggers if triggers else (event.type, event.sentence) in typed_sentences

    predicted = list(filter(is_judged, document.predicted))
    invalid = [entry for entry in document.invalid if overlaps(entry["type"], entry["sentence"])]
    return document._replace(predicted=predicted, invalid=invalid)


def without_triggers(document: Comparison) -> Comparison:
    """Place the events of both sides by their sentences alone."""
    gold, predicted = ([event._replace(trigger=None) for event in side] for side in (document.gold, document.predicted))
    return document._replace(gold=gold, predicted=predicted)


def match_items(key: str, document: Comparison, by_text: bool) -> Matches:
    expected, found = items_of(key, document.gold), items_of(key, document.predicted)
    if key in ("arg_i", "arg_c"):
        shared = (
            Counter(one.arguments[key]) & Counter(other.arguments[key]) for one, other in attached_pairs(key, document)
        )
        correct = [item for items in shared for item in items.elements()]
    else:
        if not by_text:
            expected, found = _spans_once(expected), _spans_once(found)
        correct = list((Counter(expected) & Counter(found)).elements())
    found += [Item(None, entry["type"], entry["role"]) for entry in extra_predictions(key, document.invalid)]
    return Matches(correct, found, expected)


def mentions_of(record: Record, sentence_ends: list[int], by_text: bool) -> list[Mention]:
    def identify(span: Span, sentence: int) -> Place:
        return (sentence, span["text"]) if by_text else (span["start"], span["end"])

    mentions = []
    for event in record["events"]:
        position = event["trigger"]["start"] if event["trigger"] else event["sentence"][0]
        sentence = bisect_right(sentence_ends, position)
        spans = {(each["start"], each["end"]): identify(each, sentence) for each in event["arguments"]}
        roles = {(each["start"], each["end"], each["role"]) for each in event["arguments"]}
        arguments = {
            "arg_i": sorted(Item(place, event["type"]) for place in spans.values()),
            "arg_c": sorted(Item(spans[start, end], event["type"], role) for start, end, role in roles),
        }
        trigger = identify(event["trigger"], sentence) if event["trigger"] else None
        mentions.append(Mention(event["type"], sentence, trigger, arguments, event))
    return mentions


def items_of(key: str, events: list[Mention]) -> list[Item]:
    if key == "trg_i":
        return [Item(event.trigger) for event in events if event.trigger]
    if key == "trg_c":
        return [Item(event.trigger, event.type) for event in events if event.trigger]
    if key == "evt_c":
        return [Item(event.sentence, event.type) for event in events]
    if key == "attr_c":
        return [
            Item(event.trigger or event.sentence, event.type, attribute=attribute)
            for event in events
            for attribute in dict.fromkeys(event.event.get("attributes", ()))
        ]
    if key.endswith("_in_order"):
        return [
            item._replace(place=(index, item.place))
            for index, event in enumerate(events)
            for item in event.arguments[key.removesuffix("_in_order")]
        ]
    if key.endswith("_pooled"):
        return [
            item._replace(place=(event.anchor, item.place))
            for event in events
            for item in event.arguments[key.removesuffix("_pooled")]
        ]
    return [item for event in events for item in event.arguments[key.removesuffix("_unattached")]]


def attached_pairs(level: str, document: Comparison) -> Iterator[tuple[Mention, Mention]]:
    """Pair the gold and predicted events on each trigger and type, to give the most correct arguments."""
    groups: defaultdict[Hashable, tuple[list[_Counted], ...]] = defaultdict(lambda: ([], []))
    for side, events in enumerate((document.gold, document.predicted)):
        # Equally good pairings can credit different roles. Sorting keeps the events' order from choosing among them.
        for event in sorted(events, key=lambda event: event.arguments[level]):
            if event.arguments[level]:
                groups[event.anchor][side].append(_Counted(event, Counter(event.arguments[level])))
    for expected, found in groups.values():
        for one, other in best_pairs(expected, found, lambda one, other: (one.items & other.items).total(), _clues):
            yield one.event, other.event


def _spans_once(items: list[Item]) -> list[Item]:
    """Drop the repeats of a span. What is placed by a sentence's number counts once per event."""
    by_sentence = [item for item in items if isinstance(item.place, int)]
    return by_sentence + list({item for item in items if not isinstance(item.place, int)})


def _clues(counted: _Counted) -> list[Hashable]:
    return [tuple(counted.items.elements()), *counted.items]
