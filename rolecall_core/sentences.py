"""One rule that splits English, Norwegian and biomedical text into sentences, in training and prediction alike.

Lines are first joined into passages, which undoes hard wrapping and leaves headlines on their own. Passages are then
cut at their stops. A doubtful stop is not cut: a wrong cut parts a trigger from its arguments, and a missed one only
makes a sentence longer.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from .record import Record


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# Abbreviations that lead into the next word, and so end no sentence. Case matters: `Ms.` is a title and `ms.` a unit.
_LEADING = _words("""
    Adm Amb Brig Capt Cmdr Col Cpl Det Dr Drs Fr Ft Gen Gov Hon Hr Insp Lt Maj Messrs Mr Mrs Ms Mt Pres Prof Pvt Rep
    Rev Sen Sgt Spc St Supt Cf E.g I.e approx cf e.g eg i.e ie v viz vs
    Bl.a Dvs F.eks Iflg Jf Jfr Pga adm bl.a ca d.v.s dr dvs ekskl evt f.eks f.o.m fhv frk hhv iflg ifm iht inkl jf jfr
    kgl mht pga pr prof t.o.m vedr
""")
# Abbreviations that may also end a sentence. Initials and dotted forms such as `U.S.` are known by their shape.
_ABBREVIATIONS = _words("""
    al assn ave blvd bros calif co corp dept dir esq fla inc jr ltd mill mrd sp spp sr ssp st subsp univ
""")
# Abbreviations only before a number, as many of them are also words: `No. 5`, but `He said no. Police left.`
_BEFORE_NUMBER = _words("""
    art c ca ch chap eq eqs ext fig figs kap kl kr maks max meld min no nos nr p para pkt pp prop ref refs s sec sect
    str suppl tab tel tlf vol jan feb mar apr jun jul aug sep sept oct okt nov dec des
""")
# Words that show a new sentence after an abbreviation: `in the U.S. The ...`, but `the U.S. Army`.
_OPENERS = _words("""
    A According After Also Although An And As At Because Before Both But By During For From Furthermore He Her Here His
    However I If In It Its Many Meanwhile Moreover Most Now On One Our She Since Some Such That The Their Then There
    Therefore These They This Those Thus To We What When While With Yet You
    Da De Den Denne Der Deretter Det Dette Disse Du En Et Etter Han Hun Hva Hvis Ifølge Jeg Men Nå Når Og På Så Vi
""")
# Words on which no headline ends.
_UNFINISHED = _words("a an and as at by for from of or that the to with av eller en et fra i med og som til å")
_MONTHS = _words("januar februar mars april mai juni juli august september oktober november desember")

_NARROWEST_WRAP, _WIDEST_WRAP = 60, 132  # characters a line
_REACH = 40  # characters read on each side of a stop, which keeps the time linear

_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_BULLET = re.compile(r"(?:[-–—*•·▪#>]+|\(?\d{1,2}\)|\d{1,2}\.(?=\s+[A-ZÆØÅ]))\s")
_STOP = re.compile(
    r"""(?<![.!?…؟।])(?P<mark>[.!?…؟।]+)(?:["'”’“»«)\]*_]|[ ][”»)](?!\w)|\[\d{1,3}\])*(?!\S)"""
    r"|[。！？｡]+[」』”’）》]*"
)
_LAST_WORD = re.compile(r"(?<![\w.'’°/-])[\w.'’°/-]*\Z")
_NEXT_WORD = re.compile(rf"""\s*(?:[-–—"'“‘„«»(\[*_]\s*){{0,4}}(\S{{0,{_REACH}}})""")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}")
_ITEM_NUMBER = re.compile(r"\(?\d{1,2}(?:\.\d{1,2})*\)?")
_WORD = re.compile(r"[\w-]*")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return the (start, end) of each sentence, trimmed of white space. Every visible character lies in exactly one."""
    return [
        sentence
        for lines in _paragraphs(text)
        for start, end in _passages(text, lines)
        for sentence in _cut_at_stops(text, start, end)
    ]


def sentences_of(record: Record) -> list[tuple[int, int]]:
    """Return the record's own sentences in order, with the rule applied to any text that they leave out."""
    text = record["text"]
    sentences: list[tuple[int, int]] = []
    covered = 0
    for start, end in [*sorted(record.get("sentences") or []), [len(text), len(text)]]:
        sentences += [(covered + left, covered + right) for left, right in split_sentences(text[covered:start])]
        start = max(start, covered)
        if text[start:end].strip():
            sentences.append((start, end))
        covered = max(covered, end)
    return sentences


def _paragraphs(text: str) -> Iterator[list[tuple[int, int]]]:
    """Yield the trimmed lines of each stretch between blank lines."""
    lines: list[tuple[int, int]] = []
    for line in _LINE.finditer(text):
        if lines and len(text[lines[-1][1] : line.start() + 1].splitlines()) > 2:
            yield lines
            lines = []
        lines.append(line.span())
    if lines:
        yield lines


def _passages(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Join each line of a paragraph to the next where the break between them is only wrapping."""
    lines = [text[start:end] for start, end in spans]
    runs_on = [_runs_on(line, following) for line, following in pairwise(lines)]
    width = max(map(len, lines))
    is_prose = _STOP.search(lines[-1]) is not None
    is_wrapped = width <= _WIDEST_WRAP and (any(runs_on) or (is_prose and width >= _NARROWEST_WRAP))
    start = spans[0][0]
    for index, (line, following) in enumerate(pairwise(lines)):
        is_full = is_wrapped and len(line) + 1 + len(following.split(maxsplit=1)[0]) > 0.9 * width
        if _BULLET.match(following) or not (runs_on[index] or is_full):
            yield start, spans[index][1]
            start = spans[index + 1][0]
    yield start, spans[-1][1]


def _runs_on(line: str, following: str) -> bool:
    """Whether the words alone show that a line break falls inside a sentence."""
    last = line.rsplit(maxsplit=1)[-1]
    if last.endswith(",") or last in _UNFINISHED or (last.endswith(".") and last[:-1] in _LEADING):
        return True
    first = _first_word(following.removeprefix("("))
    return first[:1].islower() and not _is_symbol(first)


def _cut_at_stops(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    passage = text[start:end]
    has_capitals = not passage.islower()
    opened = 0
    for stop in _STOP.finditer(passage):
        if stop.end() == len(passage):
            break
        before = passage[max(opened, stop.start() - _REACH) : stop.start()]
        if stop["mark"] is None or _ends_sentence(before, stop[0], _word_after(passage, stop.end()), has_capitals):
            yield start + opened, start + stop.end()
            opened = stop.end()
            while passage[opened].isspace():
                opened += 1
    yield start + opened, end


def _ends_sentence(before: str, stop: str, after: str, has_capitals: bool) -> bool:
    """Decide on a stop (with its closing quotes), from the sentence's text before it and the word after it."""
    if not after or after[0] in ".,;:!?…)]”":
        return False
    last, first = _last_word(before), _first_word(after)
    is_lower = first[:1].islower()
    if stop not in (".", ".)", ".]"):
        return not is_lower
    if last in _LEADING or (last.lower() in _BEFORE_NUMBER and any(map(str.isdigit, first[:2]))):
        return False
    if last.lower() in _ABBREVIATIONS or _DOTTED.fullmatch(last) or (len(last) == 1 and last.isupper()):
        return first in _OPENERS and not after.startswith(f"{first}.")
    if _ITEM_NUMBER.fullmatch(before):
        return False
    if len(last) <= 2 and last.isdigit():  # perhaps an ordinal, as in `17. mai`
        return first.lower() not in _MONTHS and (not is_lower or _is_symbol(first))
    return not is_lower or _is_symbol(first) or (len(last) > 3 and "-" in first) or not has_capitals


def _word_after(text: str, position: int) -> str:
    """Return the next run of visible characters, less any opening quotes, brackets and dashes."""
    return match[1] if (match := _NEXT_WORD.match(text, position)) else ""


def _last_word(text: str) -> str:
    """Return the word before a stop: all of `VEGF-A`, but only the abbreviation in `ex-Gov` or `anti-U.S`."""
    word = match[0].lstrip("'’-") if (match := _LAST_WORD.search(text)) else ""
    tail = word.rpartition("-")[2]
    return tail if "." in tail or tail in _LEADING else word


def _first_word(text: str) -> str:
    return match[0] if (match := _WORD.match(text)) else ""


def _is_symbol(word: str) -> bool:
    """Whether a word keeps its lower-case start at the head of a sentence: `p53`, `mRNA`, `β-catenin`, `iPhone`."""
    return any(letter.isdigit() or letter.isupper() for letter in word) or ("α" <= word[:1] <= "ω" and word[1:2] == "-")
