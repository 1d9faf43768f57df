"""What the demo's model keeps of its answers when text is untidy, or its sentences run together.

    rolecall demo --output-dir DEMO
    python benchmarks/untidy.py DEMO

Each untidy form is scored against the model's own answers for the clean twin, at the same characters. Joined sentences
are the sample's held-out ones, scored against their labels.
"""

import html
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from importlib import resources
from random import Random

from timing import race, report

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall.data.held_out import hold_out
from rolecall.training.edited_records import as_read, concatenated, edited
from rolecall_core.reading import TextReading
from rolecall_core.record import Record

Form = Callable[[list[str], Random], str]
SENTENCES_IN_A_TEXT = 4


def in_words(marks: str) -> Form:
    def form(sentences: list[str], random: Random) -> str:
        return re.sub(r"(?<=[a-z]{3})(?=[a-z]{3})", lambda _: random.choice([*marks, *[""] * 9]), " ".join(sentences))

    return form


def around_names(*patterns: str) -> Form:
    def form(sentences: list[str], random: Random) -> str:
        names = r"(?<![\w'’-])[A-Z][a-z]+(?: [A-Z][a-z]+)*(?![\w'’-])"
        return re.sub(names, lambda name: random.choice(patterns).format(name[0]), " ".join(sentences))

    return form


def wrapped(width: int, prefix: str = "", line_end: str = "\n") -> Form:
    def form(sentences: list[str], _: Random) -> str:
        lines = textwrap.wrap(" ".join(sentences), width, break_on_hyphens=False, break_long_words=False)
        return line_end.join(prefix + line for line in lines)

    return form


def hyphenated(sentences: list[str], _: Random) -> str:
    """Fill lines of 60 characters, breaking long words in the middle."""
    lines = [""]
    for word in " ".join(sentences).split():
        half = len(word) // 2
        if len(lines[-1]) + len(word) <= 60:
            lines[-1] += f"{word} "
        elif re.fullmatch(r"[A-Za-z][a-z]{5,}\W?", word) and len(lines[-1]) + half < 62:
            lines[-1:] = [f"{lines[-1]}{word[:half]}-", f"{word[half:]} "]
        else:
            lines.append(f"{word} ")
    return "\n".join(map(str.rstrip, lines))


def listed(markers: Iterable[str]) -> Form:
    """List items lose their full stops."""
    return lambda sentences, _: "\n".join(
        f"{marker}{sentence.removesuffix('.')}" for marker, sentence in zip(markers, sentences, strict=False)
    )


def between(gap: str) -> Form:
    return lambda sentences, _: gap.join(sentences)


def replaced(table: dict[str, str]) -> Form:
    return lambda sentences, _: re.sub("|".join(table), lambda found: table[found[0]], " ".join(sentences))


def emoji(gap: str) -> Form:
    return lambda sentences, _: re.sub(r"(?<=[a-z]ed)\b", f"{gap}🔥", " ".join(sentences))


def tagged(template: str) -> Form:
    return lambda sentences, _: "".join(template.format(html.escape(sentence)) for sentence in sentences)


PLAIN, LINES = between(" "), listed([""] * SENTENCES_IN_A_TEXT)
FORMS: dict[str, tuple[Form, Form]] = {  # each with its clean twin
    "soft hyphens": (in_words("\xad"), PLAIN),
    "zero-width and direction marks": (in_words("\u200b\u200c\u200d\u200e\u202c\u2060\ufeff"), PLAIN),
    "ligatures": (replaced({"ffi": "ﬃ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "st": "ﬆ"}), PLAIN),
    "full-width letters": (replaced({letter: chr(ord(letter) + 0xFEE0) for letter in "ABCMSaeo0123"}), PLAIN),
    "no-break spaces": (replaced({" ": "\xa0"}), PLAIN),
    "words broken at line ends": (hyphenated, PLAIN),
    "wrapped at 30 columns": (wrapped(30), PLAIN),
    "wrapped at 72 columns, CRLF": (wrapped(72, line_end="\r\n"), PLAIN),
    "wrapped at 140 columns": (wrapped(140), PLAIN),
    "double-spaced": (wrapped(70, line_end="\n\n"), PLAIN),
    "quoted": (wrapped(70, "> "), PLAIN),
    "quoted three deep": (wrapped(50, "> >> ", "\r\n"), PLAIN),
    "wrapped with <br>": (wrapped(70, line_end="<br>\n"), PLAIN),
    "no space after stops": (between(""), PLAIN),
    "a zero-width mark after stops": (between("\u200b "), PLAIN),
    "&nbsp; after stops": (between("&nbsp;"), PLAIN),
    "HTML paragraphs": (tagged('<p class="body">{}</p>'), PLAIN),
    "HTML table cells": (tagged("<tr><td>{}</td></tr>\n"), PLAIN),
    "inline HTML": (around_names("<b>{}</b>", '<a href="/wiki/x?a=1&amp;b=2">{}</a>', "<em>{}</em>"), PLAIN),
    "Markdown emphasis": (around_names("**{}**", "*{}*", "_{}_", "__{}__", "***{}***", "`{}`"), PLAIN),
    "Markdown links": (around_names("[{}](https://example.org/a_b)", "{}"), PLAIN),
    "emoji against words": (emoji(""), emoji(" ")),
    "dashed list": (listed(["- "] * SENTENCES_IN_A_TEXT), LINES),
    "bulleted list": (listed(["  •\t"] * SENTENCES_IN_A_TEXT), LINES),
    "numbered list": (listed(["1. ", "2. ", "3. ", "4. "]), LINES),
    "lettered list": (listed(["a) ", "b) ", "c) ", "d) "]), LINES),
    "list in Roman numerals": (listed(["(i) ", "(ii) ", "(iii) ", "(iv) "]), LINES),
}


def single_sentences(records: Sequence[Record]) -> list[Record]:
    """Return each sentence that ends in a full stop as a record."""
    singles = []
    for record in map(as_read, records):
        for start, end in record["sentences"]:
            events = [event for event in record["events"] if start <= event["trigger"]["start"] < end]
            own: Record = {**record, "events": events, "sentences": [[start, end]]}
            singles.append(edited(own, [(0, start, ""), (end, len(record["text"]), "")]))
    return [single for single in singles if single["text"].endswith(".")]


def answers(record: Record, clean: str) -> Counter[object]:
    """Return a record's arguments, at the offsets in the clean text that their characters line up with."""
    text, places = record["text"], {}
    reading = TextReading(text)
    for block in SequenceMatcher(None, reading.text, clean, autojunk=False).get_matching_blocks():
        places |= {block.a + step: block.b + step for step in range(block.size)}

    def place(span: object) -> tuple[int | None, int | None]:
        start, end = reading.from_original(span["start"], span["end"])
        return places.get(start), places.get(end - 1)

    return Counter(
        (event["type"], place(event["trigger"]), argument["role"], place(argument))
        for event in record["events"]
        for argument in event["arguments"]
    )


def kept(untidy: Sequence[Record], clean: Sequence[Record]) -> float:
    shared = total = 0
    for record, twin in zip(untidy, clean, strict=True):
        found, wanted = answers(record, twin["text"]), answers(twin, twin["text"])
        shared, total = shared + 2 * (found & wanted).total(), total + found.total() + wanted.total()
    return 100 * shared / total


def joined(sentences: Sequence[Record], common_words: set[str]) -> Record:
    record = concatenated(sentences)
    text, edits = record["text"], []
    for start, _ in record["sentences"][1:]:
        edits.append((start - 2, start, ", and "))
        if text[start:].split()[0].lower() in common_words:
            edits.append((start, start + 1, text[start].lower()))
    return {key: value for key, value in edited(record, edits).items() if key != "sentences"}


def main() -> None:
    extract, random = rolecall.load(sys.argv[1]), Random(0)
    with resources.as_file(resources.files("rolecall")) as package:
        records = read_corpus(package / "samples/news_en.jsonl").split("train")
    sentences = [record["text"] for record in single_sentences(records)]
    texts = [sentences[at : at + SENTENCES_IN_A_TEXT] for at in range(0, len(sentences), SENTENCES_IN_A_TEXT)]
    twins = {twin: extract([twin(text, random) for text in texts]) for twin in {twin for _, twin in FORMS.values()}}
    for name, (form, twin) in FORMS.items() if "--joined" not in sys.argv else ():
        report(f"arguments kept, {name}", kept(extract([form(text, random) for text in texts]), twins[twin]), least=97)

    def arg_c(gold: list[Record]) -> float:
        return 100 * rolecall.score(gold, extract([record["text"] for record in gold]))["arg_c"]["f1"]

    held_out = single_sentences([records[index] for index in hold_out(records)])
    words = {word for sentence in sentences for word in sentence.split()}
    report(f"arg_c of {len(held_out)} held-out sentences, apart", apart := arg_c(held_out))
    for size, most in (2, 5), (3, 5), (30, 15):
        stream = [sentence for _ in range(30) for sentence in random.sample(held_out, len(held_out))][
            : 6 * len(held_out)
        ]
        gold = [joined(stream[at : at + size], words) for at in range(0, len(stream), size)]
        report(f"points lost with {size} of them joined", apart - arg_c(gold), most=most)

    for name, inputs in ("sentences", sentences), ("long documents", ["\n\n".join(sentences[n::4]) for n in range(4)]):
        times = race({"all": lambda i=inputs: extract(i), "reading": lambda i=inputs: list(map(TextReading, i))})
        report(f"the reading's share of the time, clean {name}", times["reading"] / times["all"], most=0.03)


if __name__ == "__main__":
    main()
