"""Windows and span limits, set by how far and how long the training data's spans are."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence

from modeling_rose import RoseConfig
from rolecall_core.document import Document
from rolecall_core.overlaps import without_overlaps
from rolecall_core.record import Record, Span
from rolecall_core.schema import covering
from rolecall_core.sentences import sentences_of

# The share of the training data that each limit admits.
WINDOW_COVERAGE, SPAN_COVERAGE, WHOLE_WORD_COVERAGE, REPEAT_COVERAGE = 0.95, 0.995, 0.98, 0.995
MOST_CONTEXT_SENTENCES = 8
LEAST_PIECE_TOKENS, SHORT_SENTENCE_TOKENS = 64, 24


def _spans(record: Record) -> tuple[list[Span], list[Span]]:
    """Return a record's triggers, and its arguments."""
    triggers = [event["trigger"] for event in record["events"] if event["trigger"]]
    return triggers, [argument for event in record["events"] for argument in event["arguments"]]


def spans_keep_words_whole(documents: Iterable[Document]) -> bool:
    documents = (document for document in documents if document.pieces)
    cuts = [not doc.is_on_words(span) for doc in documents for spans in _spans(doc.record) for span in spans]
    return not covering(cuts, WHOLE_WORD_COVERAGE)


def has_overlapping_triggers(records: Sequence[Record]) -> bool:
    """Whether triggers of one type overlap more often than slips in the labels would explain."""
    kept = sum(len(without_overlaps(record["events"])) for record in records)
    return kept < REPEAT_COVERAGE * sum(len(record["events"]) for record in records)


def joined_share(documents: Sequence[Document]) -> float:
    """Short sentences show little of how clauses keep their roles apart, and joining them costs little."""
    tokens, sentences = sum(len(doc.ids) for doc in documents), sum(len(doc.pieces) for doc in documents)
    return 0.5 if tokens < SHORT_SENTENCE_TOKENS * sentences else 0.3


def rose_limits(documents: Iterable[Document]) -> dict[str, int]:
    distances: list[int] = []
    repeats: list[int] = []
    trigger_words: list[int] = []
    argument_words: list[int] = []
    longest_piece = LEAST_PIECE_TOKENS
    for document in documents:
        if not document.pieces:
            continue
        for lengths, spans in zip((trigger_words, argument_words), _spans(document.record), strict=True):
            lengths += (end - start for start, end in map(document.word_range, spans))
        longest_piece = max(longest_piece, *(document.token_count(*piece[:2]) for piece in document.pieces))
        starts = [start for start, _ in sentences_of(document.record)]
        on_trigger: Counter[tuple[int, int, str]] = Counter()
        for event in document.record["events"]:
            assert event["trigger"] is not None
            on_trigger[event["trigger"]["start"], event["trigger"]["end"], event["type"]] += 1
            home = bisect_right(starts, event["trigger"]["start"])
            for span in event["arguments"]:
                distances.append(max(abs(bisect_right(starts, at) - home) for at in (span["start"], span["end"] - 1)))
        repeats += on_trigger.values()
    return {
        "context_sentences": min(covering(distances, WINDOW_COVERAGE), MOST_CONTEXT_SENTENCES),
        "max_sentence_tokens": longest_piece,
        "max_span_words": max(covering(argument_words, SPAN_COVERAGE), RoseConfig.max_span_words),
        "max_trigger_words": max(covering(trigger_words, SPAN_COVERAGE), RoseConfig.max_trigger_words),
        "max_events_per_trigger": max(covering(repeats, REPEAT_COVERAGE), 1),
    }
