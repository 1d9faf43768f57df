"""Which stops end a sentence, in English, Norwegian and biomedical text.

A doubtful stop is not cut: a wrong cut parts a trigger from its arguments, and a missed one only makes a sentence
longer.
"""

import re
from collections.abc import Iterator

from .words import word_set

# Abbreviations that lead into the next word, and so end no sentence. Case matters: `Ms.` is a title and `ms.` a unit.
_LEADING = word_set("""
    Adm Amb Brig Capt Cmdr Col Cpl Det Dr Drs Fr Ft Gen Gov Hon Hr Insp Lt Maj Messrs Mr Mrs Ms Mt Pres Prof Pvt Rep
    Rev Sen Sgt Spc St Supt Cdr Comdr Mgr Mlle Mme Msgr Sec Sra mr mrs
    Cf E.g I.e approx cf e.g eg i.e ie v viz vs
    Bl.a Dvs F.eks Iflg Jf Jfr Pga adm bl.a ca d.v.s dr dvs ekskl evt f.eks f.o.m fhv frk hhv iflg ifm iht inkl jf jfr
    kgl mht pga pr prof t.o.m vedr
""")
# Abbreviations that may also end a sentence. Others are known by their shape: `J.`, `U.S.`, or no vowel (`Acme Mfg.`).
_ABBREVIATIONS = word_set("""
    admin al assn assoc asst atty ave blvd bros calif cie co corp dept dir dist div esq exec fla govt hosp inc inst
    internat intl jr ltd mfg mill mrd natl pte pty secy sp spp sr ssp st subsp supt treas univ
""")
_IN_NAMES = word_set(
    "Ariz Colo Conn Ill Ind Mass Mich Minn Okla Penn Tech Tenn Wash"
)  # abbreviations only with a capital
_NAME_ENDINGS = word_set("Bhd Co Corp Inc Ltd Pty")
# Abbreviations only before a number, as many of them are also words: `No. 5`, but `He said no. Police left.`
_BEFORE_NUMBER = word_set("""
    art c ca ch chap eq eqs ext fig figs kap kl kr maks max meld min no nos nr p para pkt pp prop ref refs s sec sect
    str suppl tab tel tlf vol jan feb mar apr jun jul aug sep sept oct okt nov dec des
""")
# Words that show a new sentence after an abbreviation: `in the U.S. The ...`, but `the U.S. Army`.
OPENERS = word_set("""
    A According After Also Although An And As At Because Before Both But By During For From Furthermore He Her Here His
    However I If In It Its Many Meanwhile Moreover Most Now On One Our She Since Some Such That The Their Then There
    Therefore These They This Those Thus To We What When While With Yet You
    Da De Den Denne Der Deretter Det Dette Disse Du En Et Etter Han Hun Hva Hvis Ifølge Jeg Men Nå Når Og På Så Vi
""")
MONTHS = word_set("januar februar mars april mai juni juli august september oktober november desember")
# What follows a dot in a name: `Amazon.Com`, `ASP.NET`, `report.PDF`.
_SUFFIXES = word_set("co com csv doc docx edu exe gov htm html io jpg js net org pdf png txt uk xls xlsx zip")

_REACH = 40  # characters read on each side of a stop, which keeps the time linear

_CLOSERS = r"""(?:["'”’“»«)\]*_]|[ ][”»)](?!\w)|\[(?:[\d, –-]{1,12}|citation[ ]needed)\]|[¹²³⁰⁴-⁹])*+"""
_MARKS, _WIDE_MARKS = ".!?…؟।", "。！？｡"
# `re` skips fast to a pattern that starts with a set of characters, so it is the second step that tells the two apart.
_STOP = re.compile(
    rf"""[{_MARKS}{_WIDE_MARKS}]
    (?: (?<=[{_MARKS}])(?<![{_MARKS}].)(?P<narrow>[{_MARKS}]*+){_CLOSERS}(?=\s|\Z|(?P<glued>\w))
      | (?<=[{_WIDE_MARKS}])[{_WIDE_MARKS}]*[」』”’）》]*)""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?<![\w.'’°/-])[\w.'’°/-]*\Z")
_NEXT_WORD = re.compile(rf"""\s*(?:[-–—"'“‘„«»(\[*_]\s*){{0,4}}(\S{{0,{_REACH}}})""")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}")
_ITEM_NUMBER = re.compile(r"\(?\d{1,2}(?:\.\d{1,2})*\)?")
_WORD = re.compile(r"[\w-]*")
_VOWELLESS = re.compile(r"[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]+y?")
_WORDS_IN_Y = word_set("Cry Dry Fly Fry Shy Sky Spy Try Why")
_CODE = re.compile(r"[a-z]\.[a-z]+\.|\.[A-Z][a-z]{2,}[A-Z]")  # `java.util.List`, `Console.WriteLine`
_GLUED_WORD = re.compile(r"(?:[^\W\d_]+(?:[-'’]\w+)*[,:]?|(?:[A-Z][a-z]{0,3}\.)+)(?!\S)|\d[\d,]*(?= )")


def cut_at_stops(line: str) -> Iterator[tuple[int, int]]:
    """Yield the sentences of a line that has no white space at its edges."""
    has_capitals = not line.islower()
    opened = 0
    for stop in _STOP.finditer(line):
        if stop.end() == len(line):
            break
        before, after = line[max(opened, stop.start() - _REACH) : stop.start()], _word_after(line, stop.end())
        if stop["glued"] and not _lacks_only_a_space(before, line[stop.end() : stop.end() + _REACH]):
            continue
        if stop["narrow"] is None or _ends_sentence(before, stop[0], after, has_capitals):
            last = stop[0][-1]
            opens_next = stop["glued"] and (last in "“«" or (last == '"' and line.count('"', opened, stop.end()) % 2))
            yield opened, (opened := stop.end() - bool(opens_next))
            while line[opened].isspace():
                opened += 1
    yield opened, len(line)


def ends_in_stop(line: str) -> bool:
    return any(stop.end() == len(line) for stop in _STOP.finditer(line, max(len(line) - _REACH, 0)))


def leads_on(word: str) -> bool:
    """Whether a word is a title or an initial with its dot."""
    return word.endswith(".") and (word[:-1] in _LEADING or (len(word) == 2 and word.isupper()))


def starts_in_lower_case(text: str) -> bool:
    """Whether a text starts with a word that would have had a capital at the head of a sentence."""
    first = first_word(text)
    return first[:1].islower() and not _is_symbol(first)


def _lacks_only_a_space(before: str, after: str) -> bool:
    """Tell `on Monday.Police came` from addresses, file names, numbers and code."""
    last, word = before.rpartition(" ")[2], _GLUED_WORD.match(after)
    if (
        not word
        or len(last.rpartition("-")[2]) < 2
        or any(sign in last for sign in "/@\\_=")
        or first_word(after).lower() in _SUFFIXES
    ):
        return False
    if last.isupper() and word[0].isupper() and not before.isupper():
        return False
    if after[0].isdigit():
        return last.isalpha() and len(last) > 3 and (last.islower() or len(word[0]) > 1)
    if _CODE.search(f"{last}.{word[0]}"):
        return False
    return after[0].isupper() and (len(word[0]) > 1 or (word[0] in "AI" and (len(last) > 3 or last == last.lower())))


def _is_abbreviation(word: str, before: str) -> bool:
    """Whether a word is one that may also end a sentence. In capitals a title may: `DR. LEE`, but `She has MS.`"""
    if word.isupper() and (len(word) == 1 or word.title() in _LEADING):
        return True
    is_in_name = not "".join(before.split()[-2:-1]).islower()
    is_contracted = is_in_name and _VOWELLESS.fullmatch(word) and word not in _WORDS_IN_Y and word[1:] != "y"
    return word.lower() in _ABBREVIATIONS or word in _IN_NAMES or bool(is_contracted or _DOTTED.fullmatch(word))


def _ends_sentence(before: str, stop: str, after: str, has_capitals: bool) -> bool:
    """Decide on a stop (with its closing quotes), from the sentence's text before it and the word after it."""
    if not after or after[0] in ".,;:!?…)]”":
        return False
    last, first = _last_word(before), first_word(after)
    is_lower = first[:1].islower()
    if stop not in (".", ".)", ".]"):
        return not is_lower
    if last in _LEADING or (last.lower() in _BEFORE_NUMBER and any(map(str.isdigit, first[:2]))):
        return False
    if _is_abbreviation(last, before):
        return (first.title() if before.isupper() else first) in OPENERS and not after.startswith(f"{first}.")
    if _ITEM_NUMBER.fullmatch(before) or first.title() in _NAME_ENDINGS:
        return False
    if len(last) <= 2 and last.isdigit():  # perhaps an ordinal, as in `17. mai`
        return first.lower() not in MONTHS and (not is_lower or _is_symbol(first))
    return not is_lower or _is_symbol(first) or (len(last) > 3 and "-" in first) or not has_capitals


def _word_after(text: str, position: int) -> str:
    """Return the next run of visible characters, less any opening quotes, brackets and dashes."""
    return match[1] if (match := _NEXT_WORD.match(text, position)) else ""


def _last_word(text: str) -> str:
    """Return the word before a stop: all of `VEGF-A`, but only the abbreviation in `ex-Gov` or `anti-U.S`."""
    word = match[0].lstrip("'’-") if (match := _LAST_WORD.search(text)) else ""
    tail = word.rpartition("-")[2]
    return tail if "." in tail or tail in _LEADING else word


def first_word(text: str) -> str:
    return match[0] if (match := _WORD.match(text)) else ""


def _is_symbol(word: str) -> bool:
    """Whether a word keeps its lower-case start at the head of a sentence: `p53`, `mRNA`, `β-catenin`, `iPhone`."""
    return any(letter.isdigit() or letter.isupper() for letter in word) or ("α" <= word[:1] <= "ω" and word[1:2] == "-")
