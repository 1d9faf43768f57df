"""What counts as a word: a run of letters and digits, or any other visible character, with its combining marks."""

import re
import unicodedata

_MARKS = "".join(mark for mark in map(chr, range(0x300, 0x10000)) if unicodedata.category(mark).startswith("M"))
_WORD = re.compile(rf"[^\W_]+(?:[{_MARKS}]+[^\W_]*)*|\S[{_MARKS}]*")


def split_words(text: str) -> list[tuple[int, int]]:
    """Return the (start, end) of each word. `Oslo-based` is three words."""
    return [match.span() for match in _WORD.finditer(text)]
