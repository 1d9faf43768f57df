"""A mention that a file gives as quoted pieces of the text, with character offsets."""

from collections.abc import Sequence

from dataset_scripts.reading import DISCONTINUOUS, Reading
from rolecall_core.errors import RolecallError
from rolecall_core.offsets import describe_mismatch
from rolecall_core.record import Span, span_at


def cover_pieces(text: str, pieces: Sequence[tuple[int, int, str]], what: str, place: str, reading: Reading) -> Span:
    """Check each (start, end, quote), and return the span that covers them all."""
    if not pieces:
        raise RolecallError(f"the {what} has no offsets. Give them, or remove it.")
    for start, end, quote in pieces:
        if not 0 <= start <= end <= len(text) or text[start:end] != quote:
            raise RolecallError(describe_mismatch(text, start, end, quote, what))
    reading.note(DISCONTINUOUS, place, len(pieces) > 1)
    return span_at(text, min(start for start, _, _ in pieces), max(end for _, end, _ in pieces))
