"""The pieces in which a language model is shown a document: whole sentences of its reading."""

import re
from bisect import bisect_right
from typing import NamedTuple

from rolecall_core.quotes import Range
from rolecall_core.reading import TextReading
from rolecall_core.record import Event, Record, Span
from rolecall_core.sentences import read_sentences

PIECE_CHARACTERS = 2000
_CONTEXT_CHARACTERS = 40
# A sentence that is too long is cut at a space, if it has one.
_PART = re.compile(rf"\S.{{0,{PIECE_CHARACTERS - 1}}}(?!\S)|\S{{{PIECE_CHARACTERS}}}", re.DOTALL)


class Piece(NamedTuple):
    reading: TextReading  # of the whole document
    start: int  # in the reading
    end: int
    events: list[Event]  # those of the record whose triggers start here

    @property
    def text(self) -> str:
        return self.reading.text[self.start : self.end]

    @property
    def place(self) -> Range:
        """The piece's range in the unchanged text."""
        return self.reading.to_original(self.start, self.end)

    def words(self, span: Span | None) -> str:
        """Return as much of a span as the piece shows."""
        start, end = self._range(span)
        return self.reading.text[max(start, self.start) : min(end, self.end)]

    def context(self, span: Span | None) -> str:
        """Return a span in brackets, among the words around it."""
        (start, end), text = self._range(span), self.reading.text
        before = text[max(start - _CONTEXT_CHARACTERS, self.start) : start]
        return f"{before}[[{text[start:end]}]]{text[end : min(end + _CONTEXT_CHARACTERS, self.end)]}"

    def _range(self, span: Span | None) -> Range:
        return self.reading.from_original(span["start"], span["end"]) if span else (0, 0)


def pieces_of(record: Record) -> list[Piece]:
    """Every event of the record must have a trigger."""
    reading = TextReading(record["text"])
    pieces = [Piece(reading, start, end, []) for start, end in _ranges(reading, record)]
    for event in record["events"]:
        if pieces and (trigger := event["trigger"]):
            start, _ = reading.from_original(trigger["start"], trigger["end"])
            pieces[max(bisect_right(pieces, start, key=lambda piece: piece.start) - 1, 0)].events.append(event)
    return pieces


def _ranges(reading: TextReading, record: Record) -> list[Range]:
    ranges: list[Range] = []
    for sentence in read_sentences(reading, record.get("sentences")):
        for start, end in (part.span() for part in _PART.finditer(reading.text, *sentence)):
            if ranges and end - ranges[-1][0] <= PIECE_CHARACTERS:
                start = ranges.pop()[0]
            ranges.append((start, end))
    return ranges
