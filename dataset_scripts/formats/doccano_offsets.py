"""How a doccano project counts characters. Its export does not say, and quotes no span."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable

import regex  # type: ignore[import-untyped]

from rolecall_core.words import UNSPACED

Counting = Callable[[int], int]  # from the editor's offset to the text's

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_LETTERS = re.compile(rf"[^\W{UNSPACED}]{{2}}")


def as_units(text: str) -> Counting:
    """By default the editor counts as JavaScript does, where most emoji are two units long."""
    wide = [match.start() + earlier for earlier, match in enumerate(_TWO_UNITS.finditer(text))]
    return lambda offset: offset - bisect_left(wide, offset)


def as_graphemes(text: str) -> Counting:
    """With a project's option, all that looks like one character counts as one, and so does CRLF."""
    if text.isascii() and "\r" not in text:
        return lambda offset: offset
    plain = _FLAG.sub("a\u0301", text)  # as long, and as much one grapheme; `regex` is quadratic in a run of flags
    starts = [match.start() for match in regex.finditer(r"\X", plain)]
    return lambda offset: (
        starts[offset] if 0 <= offset < len(starts) else offset + (offset > 0) * (len(text) - len(starts))
    )


def cuts_word(text: str, offset: int) -> bool:
    if not 0 < offset < len(text):
        return False
    return unicodedata.category(text[offset]).startswith("M") or _LETTERS.match(text, offset - 1) is not None


def count_misfits(text: str, start: int, end: int) -> int:
    """Count the edges of a span that a person would hardly have chosen."""
    if not 0 <= start < end <= len(text):
        return 2
    return (cuts_word(text, start) or text[start].isspace()) + (cuts_word(text, end) or text[end - 1].isspace())
