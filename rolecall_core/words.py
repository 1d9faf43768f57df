"""What counts as a word: a run of letters and digits, or any other visible character, with its combining marks."""

import re
import sys
import unicodedata

MARKS = "".join(mark for mark in map(chr, range(0x300, 0x10000)) if unicodedata.category(mark).startswith("M"))
# Scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_RUN, _WORD = (
    re.compile(rf"{letter}++(?:[{MARKS}]++{letter}*+)*+|\S[{MARKS}]*+") for letter in (r"[^\W_]", rf"[^\W_{UNSPACED}]")
)


def split_words(text: str, start: int = 0, end: int = sys.maxsize) -> list[tuple[int, int]]:
    """Return the (start, end) of each word. `Oslo-based` is three words, and so is `收购了`."""
    return list(map(re.Match.span, _WORD.finditer(text, start, end)))


def split_runs(text: str) -> list[tuple[int, int]]:
    """The same, but the letters of an unspaced script stay together."""
    return [match.span() for match in _RUN.finditer(text)]


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())
