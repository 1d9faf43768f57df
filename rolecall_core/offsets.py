"""Tie spans to their text: check the offsets that are given, and find those that are not."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any
from unicodedata import normalize

from .errors import RolecallError
from .record import Span, span_at
from .values import check_integer, check_list, check_string, show
from .words import split_words

_HOW_OFFSETS_COUNT = "Offsets count characters from 0, and the end is exclusive."
_CANDIDATES_SHOWN = 8


class SpanFinder:
    """Turns the spans of one text, as people write them, into complete ones."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, tuple[int, int]] = {}

    def span(self, fields: Mapping[str, Any], what: str) -> Span:
        """Complete a span that has `start` and `end`, or `text`, or all three."""
        start, end, quote = fields.get("start"), fields.get("end"), fields.get("text")
        if quote is not None and type(quote) is not str:
            check_string(quote, f'the "text" of the {what}')
        if type(start) is not int or type(end) is not int:
            start, end = self._offsets(start, end, quote, what)
        span = span_at(self.text, start, end)
        inside = 0 <= start <= end <= len(self.text)
        if quote is not None and not (inside and quote == span["text"]):
            raise RolecallError(describe_mismatch(self.text, start, end, quote, what))
        if not inside:
            raise RolecallError(f"{what} {_describe_outside(self.text, start, end)}")
        if start == end or span["text"].isspace():
            raise RolecallError(f"{what} at {start}-{end} is empty or blank. {_HOW_OFFSETS_COUNT}")
        return span

    def _offsets(self, start: object, end: object, quote: str | None, what: str) -> tuple[int, int]:
        if start is not None and end is not None:
            return check_integer(start, f'"start" of the {what}'), check_integer(end, f'"end" of the {what}')
        if start is not None or end is not None or quote is None:
            missing = "start" if start is None else "end"
            named = what if quote is None else f"{what} {show(quote)}"
            raise RolecallError(f'{named} has no "{missing}". Give both "start" and "end", or "text" alone.')
        if quote not in self._found:
            self._found[quote] = self._find(quote.strip(), what)
        return self._found[quote]

    def _find(self, quote: str, what: str) -> tuple[int, int]:
        if not quote:
            raise RolecallError(f'the "text" of the {what} is empty or blank. Quote its words, or leave it out.')
        starts = self.whole_word_starts(quote)
        if len(starts) == 1:
            return starts[0], starts[0] + len(quote)
        if starts:
            cause = f"occurs {len(starts)} times, at {_list_candidates(starts, quote)}"
        elif starts := _first_starts(self.text, quote):
            cause = f"occurs only inside longer words, at {_list_candidates(starts, quote)}"
        else:
            raise RolecallError(
                f"{what} {show(quote)} does not occur in the text. Copy it exactly, with its letter case and spaces."
                + _lookalike_hint(self.text, quote)
            )
        raise RolecallError(f'{what} {show(quote)} {cause}.\nAdd the "start" and "end" of the one you mean.')

    def whole_word_starts(self, quote: str) -> list[int]:
        """Try only the places of the quote's rarest word, so that no span costs a pass over the text."""
        index, boundaries = self._words
        places, offset = min(
            ((index.get(quote[start:end], []), start) for start, end in split_words(quote)),
            key=lambda word: len(word[0]),
        )
        return [
            start
            for start in (place - offset for place in places)
            if start in boundaries and start + len(quote) in boundaries and self.text.startswith(quote, start)
        ]

    @cached_property
    def _words(self) -> tuple[dict[str, list[int]], set[int]]:
        """Where each word starts, and the offsets at which any word starts or ends."""
        index: dict[str, list[int]] = {}
        boundaries: set[int] = set()
        for start, end in split_words(self.text):
            index.setdefault(self.text[start:end], []).append(start)
            boundaries.update((start, end))
        return index, boundaries


def check_range(raw: object, text: str, what: str) -> list[int]:
    """Check one [start, end]."""
    if not isinstance(raw, list | tuple) or len(raw) != 2:
        given = f"a list of {len(raw)}" if isinstance(raw, list | tuple) else show(raw)
        raise RolecallError(f"{what} must be [start, end], but it is {given}.")
    start, end = raw
    if type(start) is not int or type(end) is not int:
        start, end = check_integer(start, f"the start of {what}"), check_integer(end, f"the end of {what}")
    if not 0 <= start < end <= len(text):
        raise RolecallError(f"{what} {_describe_outside(text, start, end)}")
    return [start, end]


def check_ranges(raw: object, text: str, key: str) -> list[list[int]]:
    """Check a list of [start, end] that are in order and do not overlap."""
    ranges: list[list[int]] = []
    what, previous_end = f'an item of "{key}"', 0
    for item in check_list(raw, f'"{key}"'):
        start, end = checked = check_range(item, text, what)
        if start < previous_end:
            raise RolecallError(
                f'"{key}" has {start}-{end} after {ranges[-1][0]}-{previous_end}. List them in order, without overlap.'
            )
        ranges.append(checked)
        previous_end = end
    return ranges


def describe_mismatch(text: str, start: int, end: int, quote: str, what: str) -> str:
    """Say that a quote is not at its offsets, and where it is."""
    if 0 <= start <= end <= len(text):
        there = f"the text there is {show(text[start:end])}"
    else:
        there = f"that is no stretch of the text, which has {len(text)} characters"
    if quote.strip() and (starts := _first_starts(text, quote, max(0, start - 1000)) or _first_starts(text, quote)):
        found = f"occurs at {_list_candidates(starts, quote)}"
    else:
        found = "does not occur in the text" if quote.strip() else "is blank"
    return (
        f"{what} {show(quote)} is given as {start}-{end}, but {there}.\n"
        f"{show(quote)} {found}. {_HOW_OFFSETS_COUNT}{_lookalike_hint(text, quote, start)}"
    )


def _lookalike_hint(text: str, quote: str, start: int | None = None) -> str:
    """Name a difference that cannot be seen on a screen."""
    plain_text, plain_quote = _plain(text), normalize("NFKC", quote)
    fits = plain_quote in plain_text if start is None else plain_text.startswith(plain_quote, start)
    if not fits or (plain_text, plain_quote) == (text, quote):
        return ""
    return "\nIt would fit but for characters that look alike, such as no-break spaces or accents stored separately."


@lru_cache(maxsize=1)
def _plain(text: str) -> str:
    """A text with shifted offsets has a fault for each span, and is normalised once for all of them."""
    return normalize("NFKC", text)


def _describe_outside(text: str, start: int, end: int) -> str:
    cause = "its end must come after its start" if end <= start else f"the text has {len(text)} characters"
    return f"is given as {start}-{end}, but {cause}. {_HOW_OFFSETS_COUNT}"


def _first_starts(text: str, quote: str, position: int = 0) -> list[int]:
    starts: list[int] = []
    while len(starts) <= _CANDIDATES_SHOWN and (position := text.find(quote, position)) >= 0:
        starts.append(position)
        position += 1
    return starts


def _list_candidates(starts: list[int], quote: str) -> str:
    listed = ", ".join(f"{start}-{start + len(quote)}" for start in starts[:_CANDIDATES_SHOWN])
    return listed + (" and further on" if len(starts) > _CANDIDATES_SHOWN else "")
