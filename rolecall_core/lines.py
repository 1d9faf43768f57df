"""The reading of lines: quote marks and list markers go, and wrapped lines become running text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from .characters import EMOJI, SOFT_HYPHEN
from .hyphens import CONJUNCTIONS, Hyphens
from .markup import BLOCK_END
from .rewriting import Edit
from .stops import MONTHS, OPENERS, ends_in_stop, first_word, leads_on, starts_in_lower_case
from .words import UNSPACED, word_set

# Words on which no headline ends.
_UNFINISHED = word_set("""
    a against an and as at between but by for from had has have her his in into its near of on or than that the their to
    was were when which while who whose with av eller en et fra har i med mot og på som til ved å
""")
_BEFORE_NO_ITEM = _UNFINISHED - CONJUNCTIONS  # an item may end in `and`
_NARROWEST_WRAP, _WIDEST_WRAP = 24, 200  # characters in a line, if only its length speaks for wrapping
_FULL = 0.9  # a line is full if the next word would take it past this share of the width
_LIST_REACH = 8  # the lines within which a list's next item is expected

_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_BULLETS = "•‣⁃\u25a0-\u25ff\u2600-\u27bf\ue000-\uf8ff\U0001f536-\U0001f53d"  # with Word's, from symbol fonts
_BREAK = re.compile(rf"\r\n|[{_BREAKS}]")
_LINE = re.compile(rf"\S(?:[^{_BREAKS}•]*(?:(?:(?<=\S)•|•(?! ?[A-ZÀ-Þ]))[^{_BREAKS}•]*)*\S)?")
_QUOTE = re.compile(r"(?:(?:[A-Z]{2,3}(?=> ))?>[ \t]*)+|(?:\|[ \t]+)+(?=[^|]*\Z)")
_RULE = re.compile(r"(?:[-=_*~][ \t]*){3,}|--|```\w*")
_MARKER = re.compile(
    rf"""(?:(?P<sure>[{_BULLETS}]\ufe0f?\s*+|(?:\#{{1,6}}|[·∙→⇒»①-⑳]|[-=]>)\s+)
          | (?P<dash>--?|[‒–—―−*+]|o(?=\s+[A-Z]))(?:\s+|(?<=-)(?=[A-Z][a-z]))
          | (?P<open>[(\[]?)(?P<count>(?:\d{{1,2}}\.){{0,3}}\d{{1,3}}|[a-zA-Z]|[ivx]{{2,5}}|[IVX]{{2,5}})
            (?P<close>\.?\)|\]|\.)(?:\s+|(?=[A-Z][a-z]))
        )(?:\[[ xX]\]\s+)?(?=\S)""",
    re.VERBOSE,
)
_ROMAN = [tens + ones for tens in ("", "x", "xx") for ones in ",i,ii,iii,iv,v,vi,vii,viii,ix".split(",")]  # noqa: SIM905
_OPENS_ANEW = re.compile(rf"[|{EMOJI}]|(?:From|To|Cc|Date|Sent|Subject): ")
_CLOSED_LINE = re.compile(rf"#{{1,6}} |[{_BULLETS}]\Z")  # nothing runs into it, or on from it
_NEVER_WRAPPED = re.compile(r"://|:\Z")  # an address, or what a mail program writes above a quotation
_UNSPACED = re.compile(f"[{UNSPACED}，、。]")


@dataclass
class _Line:
    start: int  # after its quote marks
    text: str
    depth: int  # of quotation
    gap: int  # the line breaks before it, or 0 where nothing can run on into it
    marker: re.Match[str] | None  # what may be a list marker
    is_joined: bool = False  # to the line before
    is_item: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def running_text(text: str) -> Iterator[Edit]:
    """Leave a line break only where a sentence must end."""
    lines = list(_lines(text))
    _find_items(lines)
    for paragraph in _paragraphs(lines):
        _join_wrapped(paragraph)
    hyphens, reached, previous = Hyphens(text), 0, None
    for line in lines:
        if previous and line.gap and not line.is_item and _crosses_page(previous.text, line.text):
            line.is_joined = True
        start = line.start
        if line.marker and (line.is_item or not (line.is_joined or _may_be_words(line.marker))):
            start += line.marker.end()
        if previous and line.is_joined:
            removed, between = hyphens.across(previous.text, line.text)
            is_unspaced = _UNSPACED.match(previous.text[-1]) and _UNSPACED.match(line.text)
            yield reached - removed, start, "" if is_unspaced else between
        elif (gap := text[reached:start]).strip(" \t\r\n") or (previous and "\n" not in gap):
            yield reached, start, "\n" if previous else ""
        reached, previous = line.end, line
    if text[reached:].strip(" \t\r\n"):
        yield reached, len(text), ""


def _lines(text: str) -> Iterator[_Line]:
    """Yield the lines that hold words. A bullet before a capital starts a line wherever it stands."""
    found = [(match, _QUOTE.match(match[0])) for match in _LINE.finditer(text)]
    # `>50% of them` is quoted only if a line without a number is.
    has_quotes = any(quote and not match[0][quote.end() :][:1].isdigit() for match, quote in found)
    reached, is_apart = 0, True
    for match, quote in found:
        skipped = quote.end() if quote and has_quotes else 0
        if _RULE.fullmatch(words := match[0][skipped:]) or words == SOFT_HYPHEN:
            is_apart = True
        elif words:
            between = text[reached : match.start()]
            is_closed = _CLOSED_LINE.match(words) is not None
            is_apart = is_apart or is_closed or BLOCK_END in between or _OPENS_ANEW.match(words) is not None
            gap = 0 if is_apart else len(_BREAK.findall(between))
            depth = sum(map(match[0][:skipped].count, ">|"))
            yield _Line(match.start() + skipped, words, depth, gap, _MARKER.match(words))
            reached, is_apart = match.end(), is_closed


def _find_items(lines: list[_Line]) -> None:
    """A dash or a number may head a line by chance, so it takes a second one to show a list."""
    latest: dict[object, int] = {}
    for index, line in enumerate(lines):
        if (marker := line.marker) and marker["sure"]:
            line.is_item = True
        elif marker and not (line.gap and _final_word(lines[index - 1].text) in _BEFORE_NO_ITEM):
            style = marker["dash"], marker["open"], marker["close"]
            counts = _counts(marker)
            for count in counts:
                earlier = latest.get((style, count and count - 1))
                if earlier is not None and index - earlier <= _LIST_REACH:
                    line.is_item = lines[earlier].is_item = True
            latest |= {(style, count): index for count in counts}


def _counts(marker: re.Match[str]) -> list[int]:
    """Return the places in a list that a marker may stand for: `i)` is the first or the ninth, and a dash is 0."""
    if not (count := (marker["count"] or "").rpartition(".")[2].lower()):
        return [0]
    if marker["close"] == "." and not marker["count"].islower() and starts_in_lower_case(marker.string[marker.end() :]):
        return []  # `E. coli`, `17. mai`
    if count.isdigit():
        return [int(count) + 1]
    return [ord(count[0]) - ord("a") + 2] * (len(count) == 1) + ([_ROMAN.index(count) + 1] if count in _ROMAN else [])


def _may_be_words(marker: re.Match[str]) -> bool:
    """Whether a marker on its own is more likely a part of the text: `A. Berg`, `17. mai`, `(R) and (S)`."""
    after = marker.string[marker.end() :]
    is_number = (
        (marker["count"] or "")[:1].isdigit() and not after[0].islower() and first_word(after).lower() not in MONTHS
    )
    return (
        marker["dash"] == "o"
        or bool(marker["count"] and after[0].islower())
        or (marker["close"] == "." and not is_number)
    )


def _paragraphs(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Group lines that follow each other directly or, where each stands alone, at the text's least spacing."""
    direct: list[list[_Line]] = []
    for line in lines:
        if line.gap == 1 and (line.depth == direct[-1][-1].depth or _runs_on(direct[-1][-1].text, line.text)):
            direct[-1].append(line)
        else:
            direct.append([line])
    for is_single, run in groupby(direct, lambda paragraph: len(paragraph) == 1):
        if not is_single:
            yield from run
            continue
        singles = [line for (line,) in run]
        spacing = min((line.gap for line in singles[1:] if line.gap > 1), default=None)
        breaks = [
            n for n, line in enumerate(singles) if n and (line.gap, line.depth) != (spacing, singles[n - 1].depth)
        ]
        yield from (singles[start:end] for start, end in pairwise([0, *breaks, len(singles)]))


def _join_wrapped(lines: list[_Line]) -> None:
    """Join each line of a paragraph to the one before, if its words say so or that one is full."""
    if len(lines) == 1:
        return
    runs_on = [not after.is_item and _runs_on(line.text, after.text) for line, after in pairwise(lines)]
    width = _wrapped_width(lines, runs_on)
    for (line, after), does in zip(pairwise(lines), runs_on, strict=True):
        word = after.text[:1] if _UNSPACED.match(after.text) else after.text.split(maxsplit=1)[0]
        is_full = len(line.text) <= width and len(line.text) + 1 + len(word) > _FULL * width
        if after.gap > 1:  # a blank line is wrapping only inside a sentence
            is_full = is_full and (does or not ends_in_stop(line.text))
            does = does and (is_full or starts_in_lower_case(after.text)) and not _is_finished(line.text)
        is_new = after.is_item or word in OPENERS or line.text.endswith(":")
        after.is_joined = does or (is_full and not is_new)


def _wrapped_width(lines: list[_Line], runs_on: list[bool]) -> int:
    """Return the width at which a paragraph was wrapped, or 0 if it was not."""
    *_, second, known = sorted([0, 0, *(len(line.text) for line, does in zip(lines, runs_on, strict=False) if does)])
    lengths = [len(line.text) for line in lines if not _NEVER_WRAPPED.search(line.text)]
    # Two lines that are known to be wrapped show which others are too long to have been.
    width = max((length for length in lengths if second < _NARROWEST_WRAP or length <= 1.5 * known), default=0)
    if width > _WIDEST_WRAP:  # such lines are mostly whole paragraphs
        return width * (second > _FULL * width)
    # With no words to show it, wrapping is believed only of what looks like one sentence.
    stops = sum(_is_finished(line.text) for line in lines)
    is_sentence = width >= _NARROWEST_WRAP and stops == 1 and sum(length > width / 2 for length in lengths) <= 3
    return width * (known > width / 2 or is_sentence)


def _runs_on(line: str, following: str) -> bool:
    """Whether the words alone show that a line break falls inside a sentence."""
    last = _final_word(line)
    if last.endswith((",", SOFT_HYPHEN)) or last in _UNFINISHED or leads_on(last):
        return True
    return (last.endswith("-") and last[-2:-1].isalnum()) or starts_in_lower_case(following.removeprefix("("))


def _is_finished(line: str) -> bool:
    return ends_in_stop(line) and not leads_on(_final_word(line))


def _crosses_page(line: str, following: str) -> bool:
    """Whether a sentence goes on after a gap that is wider than its paragraph's, as at the end of a page."""
    goes_on = starts_in_lower_case(following) or (
        _final_word(line) in _UNFINISHED and following.split(maxsplit=1)[0] not in OPENERS
    )
    return (goes_on and len(line) >= _NARROWEST_WRAP and not ends_in_stop(line)) or line.endswith(SOFT_HYPHEN)


def _final_word(line: str) -> str:
    return line.rsplit(maxsplit=1)[-1]
