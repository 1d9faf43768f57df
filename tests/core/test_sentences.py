import textwrap
from bisect import bisect_right

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rolecall.data.corpus import read_corpus
from rolecall_core.sentences import sentences_of, split_sentences

PIECES = [*'aZ7 \n\t.!?…«»"()-。\u00a0\u2028\u0301🚨', "\n\n", ". ", "Dr.", "U.S.", "The", "p53", "word " * 7]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


def visible(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    "marked",
    [
        "Acme hired Bo.|Zeta hired Cy!|Why?|Nobody knows…|Ask them.",
        "Dr. Lee met Mr. J. A. Berg and ex-Gov. Dahl in St. Louis.|They left.",
        "The U.S. Army left the U.S.|The war ended.",
        "Anti-U.S. Protesters met at 5 p.m. on Jan. 6 at Acme Inc. in Ohio.|Police came.",
        "Rivals (e.g. Zeta) of Acme Ltd. (ACM) lost 3.5 million.|20 people left.",
        "She wore No. 5.|He said no.|Police left.",
        '"Stop!" she said.|"We are done."|He left (for good.)|Bo stayed.',
        "He waited . . . and left.|See example.org for more.",
        "The mine closed.[3]|Bo left.",
        "1. Acme hired Bo.|2. Zeta hired Cy.|(3). Both left.",
        "acme hired bo.|zeta hired cy.",
    ],
)
def test_english_is_cut_at_the_ends_of_sentences_only(marked):
    assert sentences(marked.replace("|", " ")) == marked.split("|")


@pytest.mark.parametrize(
    "marked",
    [
        "Han kom 17. mai kl. 12.30 til 17. mai-toget.|Åse kom 1. Mai.",
        "De besøkte bl.a. Bergen, f.eks. Bryggen, og ca. 20 andre steder.|Så dro de.",
        "Hun sa: «Vi gir oss.»|«Hvorfor?» spurte han.",
        "Det er over.|- Vi tapte, sier adm. dir. Ola K. Berg.|– Ja.",
        "De solgte sko, luer osv.|Butikken lå i huset de bodde i.|Kari eide det.",
    ],
)
def test_norwegian_is_cut_at_the_ends_of_sentences_only(marked):
    assert sentences(marked.replace("|", " ")) == marked.split("|")


@pytest.mark.parametrize(
    "marked",
    [
        "Berg et al. (2004) grew E. coli (Fig. 2) as in Fig. S1.|Growth stopped.",
        "Cells died by day 7.|p53 rose.|mRNA fell.|β-catenin moved.|c-myc did not.",
        "Mice were dosed i.p. with VEGF-A.|Tumours grew (12 vs. 30 mm, P < 0.05).",
        "It lasted 5 ms.|Cells were kept at 37 °C.|Rats lacked vitamin D.|These died.",
    ],
)
def test_biomedical_text_is_cut_at_the_ends_of_sentences_only(marked):
    assert sentences(marked.replace("|", " ")) == marked.split("|")


def test_cjk_stops_need_no_space():
    assert sentences("他来了。「好！」她走了？") == ["他来了。", "「好！」", "她走了？"]


@pytest.mark.parametrize("text", ["", " ", "\r\n\t\u00a0"])
def test_blank_text_has_no_sentences(text):
    assert split_sentences(text) == []


def test_offsets_count_carriage_returns():
    assert split_sentences("Update\r\n\r\nRebels shelled Oslo.\r\n") == [(0, 6), (10, 30)]


@pytest.mark.parametrize(
    "lines",
    [
        ["Rebels shell Oslo", "Police arrested Bo."],
        ["Results", "p53 rose."],
        ["Acme did this:", "- hired Bo", "- fired Cy"],
        ["Bo moved to the U.S.", "Police followed."],
        [
            "Acme closes its last mine in the north after ninety years of digging",
            "Zeta hires two hundred miners as the price of copper reaches a record",
        ],
    ],
)
def test_headlines_and_list_items_end_with_their_line(lines):
    assert sentences("\n".join(lines)) == lines


@pytest.mark.parametrize("width", range(30, 101, 7))
def test_hard_wrapping_does_not_cut_a_sentence(width):
    body = [
        "Police in Oslo said on Monday that Dr. Ann Lee, the head of Acme Mining, was arrested on 3 May with Bo Berg.",
        "Both were released by Judge Cy Dahl on Tuesday after 14 hours in the cells of Oslo District Court.",
    ]
    text = "Two held\n" + textwrap.fill(" ".join(body), width)
    assert [" ".join(sentence.split()) for sentence in sentences(text)] == ["Two held", *body]


def test_one_wrap_inside_a_name_does_not_cut_a_sentence():
    text = "The police said on Monday that they had arrested a woman named Ann\nLee in Oslo."
    assert sentences(text) == [text]


@pytest.mark.parametrize("piece", [".", " ", "a", "\n", ".)", "a.", "word ", "Dr. ", "( "])
def test_very_long_runs_are_read_whole(piece):
    text = "Go" + piece * 30_000 + "x"
    assert visible("".join(sentences(text))) == visible(text)


@quick
@given(texts | st.text())
def test_every_visible_character_lies_in_exactly_one_trimmed_sentence(text):
    found = sentences(text)
    assert visible("".join(found)) == visible(text)
    assert all(sentence and sentence == sentence.strip() for sentence in found)


@quick
@given(texts)
def test_crlf_splits_like_lf(text):
    assert [sentence.replace("\r", "") for sentence in sentences(text.replace("\n", "\r\n"))] == sentences(text)


def test_a_record_keeps_its_own_sentences():
    assert sentences_of({"text": "Bo left. Cy came", "events": [], "sentences": [[0, 2], [3, 16]]}) == [(0, 2), (3, 16)]


def test_a_record_without_sentences_is_split_by_the_rule():
    assert sentences_of({"text": "Bo left. Cy came", "events": []}) == [(0, 8), (9, 16)]


def test_text_that_given_sentences_leave_out_is_split_by_the_rule():
    record = {"text": "Hi. Bo left. Cy came. Go. Run.", "events": [], "sentences": [[4, 21]]}
    assert sentences_of(record) == [(0, 3), (4, 21), (22, 25), (26, 30)]


@quick
@given(texts, st.data())
def test_given_sentences_never_lose_or_repeat_text(text, data):
    spans = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    found = sentences_of({"text": text, "events": [], "sentences": data.draw(st.lists(spans, max_size=4))})
    assert visible("".join(text[start:end] for start, end in found)) == visible(text)


def test_few_mlee_arguments_lie_outside_their_triggers_sentence(corpora):
    apart = []
    for record in read_corpus("mlee", corpora / "mlee").splits["train"]:
        ends = [end for _, end in sentences_of(record)]
        for event in record["events"]:
            home = bisect_right(ends, event["trigger"]["start"])
            apart += [bisect_right(ends, argument["start"]) != home for argument in event["arguments"]]
    assert sum(apart) / len(apart) < 0.03
