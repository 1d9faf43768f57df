"""The spans in a row of labelled CSV: at their offsets, or found by their words and the row's sentence."""

import re
from collections.abc import Mapping
from functools import cached_property

from rolecall_core.errors import RolecallError
from rolecall_core.offsets import SpanFinder, check_range
from rolecall_core.quoted_events import unplaced
from rolecall_core.record import Span, span_at
from rolecall_core.sentences import split_sentences
from rolecall_core.values import show

# A `sentence` cell that is not a quotation: the sentence's number, or its [start, end].
NUMBER_OR_RANGE = re.compile(r"(\d{1,9})(?:[.,]0)?|\[(\d{1,9}), ?(\d{1,9})\]")


class RowSpans:
    """Places the spans that rows give for one text. If `lenient`, those without one clear place stay unplaced."""

    def __init__(self, text: str, *, lenient: bool = False) -> None:
        self.text, self._lenient = text, lenient
        self._finder = SpanFinder(text)

    def span(self, cells: Mapping[str, str], what: str) -> Span | None:
        """Return the row's `trigger` or `argument`, if it has one."""
        quote, (start, end) = cells.get(what), offsets(cells, what)
        if start is None and end is None:
            return None if quote is None else self._find(quote.strip(), cells.get("sentence"), what)
        try:
            span = self._finder.span({"start": start, "end": end}, what)
            if quote is None or quote.strip() == span["text"].strip():
                return span
            return self._finder.span({"start": start, "end": end, "text": quote}, what)
        except RolecallError as error:
            raise RolecallError(f"{error}\nCorrect {what}_start and {what}_end, or empty both cells.") from None

    def sentence(self, cell: str) -> tuple[int, int]:
        """Return the range of a sentence that is given by its number from 1, its [start, end], or its words."""
        quote = cell.strip()
        if match := NUMBER_OR_RANGE.fullmatch(quote):
            if match[1] is None:
                start, end = check_range([int(match[2]), int(match[3])], self.text, "the sentence")
                return start, end
            if 1 <= int(match[1]) <= len(self.sentences):
                return self.sentences[int(match[1]) - 1]
            raise RolecallError(
                f"there is no sentence {match[1]}: the text has {len(self.sentences)}, counted from 1. "
                "Correct the number, or quote the sentence."
            )
        if len(ranges := self.by_words.get(quote) or self._finder.quotes.find(quote)) == 1:
            return ranges[0]
        if (start := self.text.find(quote)) < 0 and not ranges:
            raise RolecallError(f"the sentence {show(quote)} does not occur in the text. Copy it exactly.")
        if start < 0 or self.text.find(quote, start + 1) >= 0:
            raise RolecallError(f"the sentence {show(quote)} occurs more than once. Give its number instead, from 1.")
        return start, start + len(quote)

    @cached_property
    def sentences(self) -> list[tuple[int, int]]:
        return split_sentences(self.text)

    @cached_property
    def by_words(self) -> dict[str, list[tuple[int, int]]]:
        ranges: dict[str, list[tuple[int, int]]] = {}
        for start, end in self.sentences:
            ranges.setdefault(self.text[start:end], []).append((start, end))
        return ranges

    def _find(self, quote: str, sentence: str | None, what: str) -> Span:
        """An argument may lie outside its trigger's sentence."""
        scope = None if sentence is None else self.sentence(sentence)
        places = self._finder.quotes.find(quote, scope)
        if len(places) == 1:
            return span_at(self.text, *places[0])
        if self._lenient:
            return unplaced(quote)
        if not places and what == "trigger" and scope not in (None, (0, len(self.text))):
            raise RolecallError(f"trigger {show(quote)} is not a word of the row's sentence. Correct either cell.")
        try:
            return self._finder.span({"text": quote}, what)
        except RolecallError as error:
            if not places and quote not in self.text:
                raise
            or_sentence = ', or its sentence under "sentence"' * (sentence is None)
            raise RolecallError(f"{error} Put them under {what}_start and {what}_end{or_sentence}.") from None


def offsets(cells: Mapping[str, str], what: str) -> list[str | None]:
    """A data frame writes 7 as 7.0 in a column that has empty cells."""
    found = (cells.get(f"{what}_{side}") for side in ("start", "end"))
    return [cell and re.sub(r"[.,]00?$", "", cell.strip()) for cell in found]
