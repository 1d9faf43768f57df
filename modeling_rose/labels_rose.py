"""Gold events as training targets, with a count of the gold that the model's limits put out of reach."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from rolecall_core.document import Document
from rolecall_core.padding import IGNORE
from rolecall_core.record import Event, Span
from rolecall_core.schema import label_key

from .configuration_rose import RoseConfig
from .rows_rose import Features, Row

# How many gold arguments and events were REACHED, and how many each limit put out of reach.
Reach = defaultdict[str, Counter[str]]
REACHED = "reached"


def training_order(events: Sequence[Event]) -> list[Event]:
    """Sort by the arguments' offsets, so that the n-th event on a trigger is learnable. This reads the labels."""
    return sorted(events, key=lambda event: sorted((item["start"], item["end"]) for item in event["arguments"]))


def label_arguments(row: Row, config: RoseConfig, reach: Reach) -> Features:
    window, document = row.window, row.window.document
    labels = []
    for mention in window.mentions:
        distinct = {(item["role"], item["start"], item["end"]): item for item in mention.event["arguments"]}
        for role, slots in Counter(slot.role for slot in mention.prompt.slots).items():
            spans: list[tuple[int, int]] = []
            for argument in (item for key, item in sorted(distinct.items()) if key[0] == role):
                start, end = document.word_range(argument)
                if start < window.start or end > window.end:
                    outcome = "outside the window"
                elif len(spans) == slots:
                    outcome = "beyond the role's slots"
                else:
                    outcome = _span_outcome(document, argument, config.max_span_words)
                    spans.append((start - window.start + 1, end - window.start))
                reach["arguments"][outcome] += 1
            labels += spans + [(0, 0)] * (slots - len(spans))
    features = _blank(row, config) | row.features | ({"labels": np.array(labels)} if labels else {})
    if config.attributes:
        own = ({label_key(mark) for mark in mention.event.get("attributes", ())} for mention in window.mentions)
        features["event_marks"] = np.array([[label_key(name) in marks for name in config.attributes] for marks in own])
    return features


def label_triggers(rows: Sequence[Row], config: RoseConfig, reach: Reach) -> Iterator[Features]:
    """Label one document's trigger rows, which are its pieces."""
    if not rows:
        return
    document, width = rows[0].window.document, config.max_trigger_words
    types = {entry["type"]: index for index, entry in enumerate(config.schema)}
    gold: list[dict[int, Counter[int]]] = [defaultdict(Counter) for _ in rows]
    for event in document.record["events"]:
        if (trigger := event["trigger"]) is None:
            continue
        start, end = document.word_range(trigger)
        index = document.piece_of(start)
        piece, outcome = document.pieces[index], _span_outcome(document, trigger, width)
        if end > piece.end:
            outcome = "outside the window"
        elif end - start <= width:
            counts = gold[index][(start - piece.start + 1) * width + end - start - 1]
            counts[types[event["type"]]] += 1
            if counts[types[event["type"]]] > config.max_events_per_trigger:
                outcome = "beyond the most on one trigger"
        reach["events, from raw text,"][outcome] += 1
    for row, piece, spans in zip(rows, document.pieces, gold, strict=True):
        features = _blank(row, config) | row.features
        labels = features["trigger_labels"]
        for extra in range(width):
            labels[
                piece.own_start - piece.start + 1 : max(min(piece.own_end, piece.end - extra) - piece.start + 1, 0),
                extra,
            ] = 0
        if spans:
            labels.flat[list(spans)] = 1
            features["trigger_spans"] = list(spans)
            features["trigger_counts"] = np.array([[counts[i] for i in types.values()] for counts in spans.values()])
        yield features


def _span_outcome(document: Document, span: Span, max_words: int) -> str:
    start, end = document.word_range(span)
    if end - start > max_words:
        return "too long"
    if not document.is_on_words(span):
        return "cutting a word"
    return REACHED if document.span(start, end)["text"] == span["text"] else "with white space or markup at an edge"


def _blank(row: Row, config: RoseConfig) -> Features:
    """Return features that teach nothing. With them both kinds of row share a batch, and use every weight."""
    features: Features = {name: [0] * len(row) for name in ("prompt_ids", "slot_ranks", "event_ranks")}
    features |= {name: [0] for name in ("trigger_positions", "slot_positions", "slot_events", "slot_nodes")}
    features |= {"position_ids": list(range(len(row))), "labels": np.full((1, 2), IGNORE)}
    if config.attributes:
        features |= {"event_positions": [0], "event_marks": np.zeros((1, len(config.attributes)), dtype=np.int8)}
    if config.trigger_head:
        features["trigger_labels"] = np.full(
            (len(row.features["word_starts"]), config.max_trigger_words), IGNORE, np.int8
        )
        features["trigger_spans"] = [0]
        features["trigger_counts"] = np.zeros((1, len(config.schema)), dtype=np.int8)
    return features
