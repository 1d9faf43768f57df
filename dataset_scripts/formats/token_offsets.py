"""A tokenised document as text: its tokens joined by spaces, and token offsets as character offsets."""

from collections.abc import Sequence
from typing import Any

from dataset_scripts.io.reading import Reading
from rolecall_core.checks import MAX_CHARACTERS, check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, Span, span_at
from rolecall_core.values import check_integer, check_list, check_string, show

_PARTLY_QUOTED = "Spans read at their offsets, although their text is longer or shorter than the tokens there"


class Tokens:
    def __init__(self, sentences: Sequence[object], place: str, reading: Reading, *, first: int = 0) -> None:
        """`first` is the number that the file gives the first token."""
        self._place, self._reading, self._first = place, reading, first
        self.tokens: list[str] = []
        self._words: list[list[int] | None] = []  # None for a token of white space, as spaCy makes them
        self._sentences: list[list[int]] = []
        position = 0
        for sentence in sentences:
            before = len(self.tokens)
            for token in check_list(sentence, "a sentence's tokens"):
                end = position + len(token if type(token) is str else check_string(token, "a token"))
                if end > MAX_CHARACTERS:
                    raise RolecallError(f"the text is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
                self.tokens.append(token)
                self._words.append(
                    [end - len(token.lstrip()), position + len(token.rstrip())] if token.strip() else None
                )
                position = end + 1
            if covered := self._cover(before, len(self.tokens)):
                self._sentences.append(list(covered))
        self.text = " ".join(self.tokens)

    def span(self, start: object, end: object, what: str, *, inclusive: bool = False, quote: object = None) -> Span:
        """Return the span of some tokens, checked against the file's own `quote` of it."""
        start, end = check_integer(start, f"the start of the {what}"), check_integer(end, f"the end of the {what}")
        low, high = start - self._first, end - self._first + inclusive
        if not (0 <= low < high <= len(self.tokens) and (covered := self._cover(low, high))):
            cause = f"those are no words of the {len(self.tokens)} tokens"
        elif quote is None or self._fits(check_string(quote, f"the text of the {what}"), self.tokens[low:high]):
            return span_at(self.text, *covered)
        else:
            what, cause = f"{what} {show(quote)}", f"those are {show(' '.join(self.tokens[low:high]))}"
        raise RolecallError(
            f"{what} is given as tokens {start}-{end}, but {cause}.\n"
            f"Offsets count tokens from {self._first}, and the end is {'inclusive' if inclusive else 'exclusive'}."
        )

    def nearby_span(self, start: object, end: object, what: str, quote: object) -> Span:
        """The same, but the quotation may stand one token before or after its offsets."""
        try:
            return self.span(start, end, what, quote=quote)
        except RolecallError:
            if not (type(start) is int and type(end) is int and isinstance(quote, str) and quote.strip()):
                raise
            near = [(start + by, end + by) for by in (-1, 1) if start + by >= 0]
            found = [(low, high) for low, high in near if " ".join(self.tokens[low:high]).split() == quote.split()]
            if len(found) != 1:
                raise
        self._reading.note("Spans read one token from their offsets, where their text stands", self._place)
        return self.span(*found[0], what)

    def record(
        self,
        identifier: object,
        events: Sequence[object],
        meta: dict[str, Any] | None = None,
        *,
        has_sentences: bool = True,
    ) -> Record:
        """Without `has_sentences`, the file does not say where its sentences end."""
        record = check_record({"id": identifier, "text": self.text, "events": events, "meta": meta}, self._place)
        if has_sentences:
            record["sentences"] = self._sentences
        record["words"] = [word for word in self._words if word]
        return record

    def _cover(self, start: int, end: int) -> tuple[int, int] | None:
        first = next(filter(None, (self._words[index] for index in range(start, end))), None)
        last = next(filter(None, (self._words[index] for index in reversed(range(start, end)))), None)
        return (first[0], last[1]) if first and last else None

    def _fits(self, quote: str, tokens: list[str]) -> bool:
        """Tokenisers move spaces. A quote may also be a whole mention whose head is labelled, or part of a token."""
        quoted, found = "".join(quote.split()), "".join("".join(tokens).split())
        if quoted == found:
            return True
        overlaps = bool(quoted) and (found in quoted or (quoted in found and len(tokens) == 1))
        self._reading.note(_PARTLY_QUOTED, self._place, overlaps)
        return overlaps
