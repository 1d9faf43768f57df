"""Tie spans to their text: check the offsets that are given, and find those that are not."""

from collections.abc import Mapping
from typing import Any

from .errors import RolecallError
from .quoted_events import unplaced
from .quotes import MOST_FOUND, Quotes, Range
from .record import Span, span_at
from .values import check_integer, check_list, check_string, show

_HOW_OFFSETS_COUNT = "Offsets count characters from 0, and the end is exclusive."


class SpanFinder:
    """Turns the spans of one text, as people write them, into complete ones.

    If `lenient`, a span without offsets stays unplaced, to be placed along with the rest of its event.
    """

    def __init__(self, text: str, *, lenient: bool = False) -> None:
        self.text, self.lenient = text, lenient and text != ""
        self.left_unplaced = False
        self.quotes = Quotes(text)

    def span(self, fields: Mapping[str, Any], what: str) -> Span:
        """Complete a span that has `start` and `end`, or `text`, or all three."""
        start, end, quote = fields.get("start"), fields.get("end"), fields.get("text")
        if quote is not None and type(quote) is not str:
            check_string(quote, f'the "text" of the {what}')
        if start is None and end is None and quote is not None:
            if self.lenient:
                self.left_unplaced = True
                return unplaced(check_string(quote, f'the "text" of the {what}'))
            return span_at(self.text, *self._find(quote.strip(), what))
        if type(start) is not int or type(end) is not int:
            start, end = _check_offsets(start, end, quote, what)
        span = span_at(self.text, start, end)
        inside = 0 <= start <= end <= len(self.text)
        if quote is not None and not (inside and quote == span["text"]):
            if inside and (confirmed := self.quotes.confirm(quote, start, end)):
                return span_at(self.text, *confirmed)
            raise RolecallError(describe_mismatch(self.text, start, end, quote, what))
        if not inside:
            raise RolecallError(f"{what} {_describe_outside(self.text, start, end)}")
        if start == end or span["text"].isspace():
            raise RolecallError(f"{what} at {start}-{end} is empty or blank. {_HOW_OFFSETS_COUNT}")
        return span

    def _find(self, quote: str, what: str) -> Range:
        if not quote:
            raise RolecallError(f'the "text" of the {what} is empty or blank. Quote its words, or leave it out.')
        places = self.quotes.find(quote)
        if len(places) == 1:
            return places[0]
        if places:
            cause = f"occurs {len(places)} times{' or more' * (len(places) == MOST_FOUND)}, at {_list(places)}"
        elif places := _first_places(self.text, quote):
            cause = f"occurs only inside longer words, at {_list(places)}"
        else:
            raise RolecallError(f"{what} {show(quote)} does not occur in the text. Copy it, with its letter case.")
        raise RolecallError(f'{what} {show(quote)} {cause}.\nAdd the "start" and "end" of the one you mean.')


def _check_offsets(start: object, end: object, quote: str | None, what: str) -> Range:
    if start is None and end is None:
        raise RolecallError(f'{what} has no "text", and no "start" and "end". Quote its words, or leave it out.')
    if start is None or end is None:
        named = what if quote is None else f"{what} {show(quote)}"
        missing = "start" if start is None else "end"
        raise RolecallError(f'{named} has no "{missing}". Give both "start" and "end", or "text" alone.')
    return check_integer(start, f'"start" of the {what}'), check_integer(end, f'"end" of the {what}')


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
    if quote.strip() and (places := _first_places(text, quote, max(0, start - 1000)) or _first_places(text, quote)):
        found = f"occurs at {_list(places)}"
    else:
        found = "does not occur in the text" if quote.strip() else "is blank"
    return f"{what} {show(quote)} is given as {start}-{end}, but {there}.\n{show(quote)} {found}. {_HOW_OFFSETS_COUNT}"


def _describe_outside(text: str, start: int, end: int) -> str:
    cause = "its end must come after its start" if end <= start else f"the text has {len(text)} characters"
    return f"is given as {start}-{end}, but {cause}. {_HOW_OFFSETS_COUNT}"


def _first_places(text: str, quote: str, position: int = 0) -> list[Range]:
    places: list[Range] = []
    while len(places) < MOST_FOUND and (position := text.find(quote, position)) >= 0:
        places.append((position, position + len(quote)))
        position += 1
    return places


def _list(places: list[Range]) -> str:
    listed = ", ".join(f"{start}-{end}" for start, end in places[: MOST_FOUND - 1])
    return listed + (" and further on" if len(places) == MOST_FOUND else "")
