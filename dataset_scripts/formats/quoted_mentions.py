"""A mention that a file gives as quoted pieces of the text, with character offsets."""

from collections.abc import Sequence

from dataset_scripts.io.reading import DISCONTINUOUS, Reading
from rolecall_core.errors import RolecallError
from rolecall_core.offsets import describe_mismatch
from rolecall_core.record import Span, span_at


def cover_pieces(text: str, pieces: Sequence[tuple[int, int, str]], what: str, place: str, reading: Reading) -> Span:
    """Check each (start, end, quote), and return the span that covers them all."""
    if not pieces:
        raise RolecallError(f"the {what} has no offsets. Give them, or remove it.")
    spans = [quoted_span(text, *piece, what) for piece in pieces]
    reading.note(DISCONTINUOUS, place, len(pieces) > 1)
    return span_at(text, min(span["start"] for span in spans), max(span["end"] for span in spans))


def quoted_span(text: str, start: int, end: int, quote: str, what: str) -> Span:
    """White space at the edges of a quotation may be in the text, or in the offsets, or in neither."""
    if 0 <= start <= end <= len(text) and text[start:end].split() == quote.split():
        return trimmed_span(text, start, end)
    slack = len(quote) - len(words := quote.strip())
    has_slack = words and slack and start >= 0 and end - start <= len(quote)
    if has_slack and (found := text.find(words, max(start - slack, 0), end + slack)) >= 0:
        return span_at(text, found, found + len(words))
    raise RolecallError(describe_mismatch(text, start, end, quote, what))


def trimmed_span(text: str, start: int, end: int) -> Span:
    """A span of white space alone stays as it is."""
    words = text[start:end]
    return span_at(text, *((end - len(words.lstrip()), start + len(words.rstrip())) if words.strip() else (start, end)))
