"""A text's sentences, in training and prediction alike: the lines of its reading, cut at their stops."""

import re
from itertools import pairwise

from .reading import TextReading
from .record import Record
from .stops import cut_at_stops

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_CLOSING_MARKUP = re.compile(r"(?:</[^<>]*>|[^\s<])*")


def read_sentences(reading: TextReading, given: list[list[int]] | None = None) -> list[tuple[int, int]]:
    """Return ranges of the reading. `given` ranges of the original win, and the rule splits what they leave out."""
    text, sentences, covered = reading.text, [], 0
    for start, end in [*sorted(reading.from_original(*own) for own in given or []), (len(text), len(text))]:
        for line in _LINE.finditer(text, covered, start):
            sentences += [(line.start() + left, line.start() + right) for left, right in cut_at_stops(line[0])]
        start = max(start, covered)
        if text[start:end].strip():
            sentences.append((start, end))
        covered = max(covered, end)
    return sentences


def split_sentences(text: str, given: list[list[int]] | None = None) -> list[tuple[int, int]]:
    """Return ranges of the unchanged text, trimmed of white space. Every visible character lies in exactly one."""
    reading = TextReading(text)
    found = read_sentences(reading, given)
    if reading.text == text:
        return found
    cuts = [0]
    for (_, end), (start, _) in pairwise(reading.to_original(*sentence) for sentence in found):
        markup = _CLOSING_MARKUP.match(text, end, start)
        cuts.append(markup.end() if markup else end)
    parts = ((start, text[start:end]) for start, end in pairwise([*cuts, len(text)]))
    return [(at + len(part) - len(part.lstrip()), at + len(part.rstrip())) for at, part in parts if part.strip()]


def sentences_of(record: Record) -> list[tuple[int, int]]:
    return split_sentences(record["text"], record.get("sentences"))
