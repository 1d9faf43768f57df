"""The reading of single characters: invisible marks, other forms of letters and spaces, and emoji."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from .rewriting import Edit
from .words import MARKS, UNSPACED

SOFT_HYPHEN = "\xad"
EMOJI = "\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"

_UNUSUAL_RUN = re.compile(r"[^\t-\r -~][^\t-\r -~]*")  # `re` finds this form faster than one with a plus
_UNUSUAL = re.compile(rf"[^\W\d_](?P<marks>[{MARKS}]{{1,8}})|[^\t-\r -~]")
_UNSEEN = re.compile(
    "[\u034f\u115f\u1160\u3164\uffa0\ufffe\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)  # though not format marks
_JOINERS = "\u180e\u200b\u200c\u200d\ufe0e\ufe0f"
_WORD_BREAKS = SOFT_HYPHEN + "¬\x02\ufffe"  # also as OCR and PDF readers write it
_NEEDS_JOINERS = re.compile(f"[\u0600-\u109f\u1780-\u18af\ufe0f{EMOJI}]")  # Arabic to Burmese, Khmer and Mongolian
_LINE_END = re.compile(r"[ \t]{0,8}[\n\r\f]")
_LETTER_FORMS = ("<wide>", "<narrow>", "<font>", "<initial>", "<medial>", "<final>", "<isolated>")
_EMOJI_RUN = re.compile(f"[{EMOJI}][{EMOJI}{_JOINERS}]*")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def plain_characters(text: str) -> Iterator[Edit]:
    if text.isascii() and text.isprintable():
        return
    runs = list(_UNUSUAL_RUN.finditer(text))
    keeps_wide_stops = any(_UNSPACED.search(run[0]) for run in runs)
    for match in (match for run in runs for match in _UNUSUAL.finditer(text, run.start() - 1, run.end())):
        found, (start, end) = match[0], match.span()
        plain = _plain(found[0], keeps_wide_stops)
        if match["marks"]:
            plain = unicodedata.normalize("NFC", plain + _UNSEEN.sub("", match["marks"]))
        if found in _WORD_BREAKS and text[start - 1 : start].isalpha() and _LINE_END.match(text, end):
            plain = SOFT_HYPHEN  # it shows that the word goes on
        is_needed = found in _JOINERS and start and _NEEDS_JOINERS.match(text, start - 1)
        if plain != found and not is_needed:
            yield start, end, plain


def apart_from_emoji(text: str) -> Iterator[Edit]:
    for run in () if text.isascii() else _EMOJI_RUN.finditer(text):
        start, end = run.span()
        if text[start - 1 : start].strip():
            yield start, start, " "
        if text[end : end + 1].isalnum():
            yield end, end, " "


@cache
def _plain(character: str, keeps_wide_stops: bool) -> str:
    """Superscripts, fractions and signs such as µ mean something else than their plain forms, and stay."""
    category = unicodedata.category(character)
    if character.isspace():
        return " " if category == "Zs" or character == "\x1f" else character
    if category in ("Cc", "Cf") or _UNSEEN.match(character):
        return ""
    if character in "\u2010\u2011":
        return "-"
    is_other_form = unicodedata.decomposition(character).startswith(_LETTER_FORMS)
    if is_other_form and not character.isalnum() and keeps_wide_stops:
        return character
    if is_other_form or "LIGATURE" in unicodedata.name(character, "") or character == "ſ":
        return unicodedata.normalize("NFKC", character).strip()
    return character
