"""Untidy text reads as its clean twin, and every span still is a slice of the unchanged text."""

import json
from random import Random

import cases
import pytest
import tiny
from conftest import ROOT

from rolecall_core.reading import TextReading
from rolecall_core.sentences import read_sentences, split_sentences
from rolecall_core.words import split_words

SEARCH = "After a long search that began in the spring, Norda Shipping hired"
TWO = ["Rebels shelled Orrin on Monday.", "Police arrested Bo Lund."]
ITEMS = ["Acme hired Bo", "Zeta sued Cy"]


def read(text):
    reading = TextReading(text)
    return [" ".join(reading.text[start:end].split()) for start, end in read_sentences(reading)]


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        *(
            (f"Police arres{mark}ted Bo.", "Police arrested Bo.")
            for mark in "\xad\u200b\u200c\u200d\u200f\u2060\ufeff\x00"
        ),
        *(
            (f"Police arres{entity}ted Bo.", "Police arrested Bo.")
            for entity in ("&shy;", "&#173;", "&#x200B;", "<wbr>")
        ),
        ("Acme ﬁred the oﬃce staﬀ.", "Acme fired the office staff."),
        ("Ａｃｍｅ hired 𝐁𝐨 for １２ days.", "Acme hired Bo for 12 days."),
        ("Bla\u030abær kjøpte Sørlie.", "Blåbær kjøpte Sørlie."),
        *(
            (f"Acme ac{end}quired Zeta.", "Acme acquired Zeta.")
            for end in ("-\n", "-\r\n", "- \n  ", "\xad\n", "‐\n", "-\n\n")
        ),
        ("> Acme ac-\n> quired Zeta.", "Acme acquired Zeta."),
        (
            "A well-\nknown firm makes IL-\n2 in Oslo-\nbased plants.",
            "A well-known firm makes IL-2 in Oslo-based plants.",
        ),
        ("It covers pre-\nand post-war years.", "It covers pre- and post-war years."),
        ("Police arrested🔥Ann Lee.", "Police arrested 🔥 Ann Lee."),
        *(
            (f"{quote}{SEARCH}{end}{quote}Ida Marsh on Monday.", f"{SEARCH} Ida Marsh on Monday.")
            for quote in ("", "> ", ">> ", "> > > ", ">", "&gt; ", "    ")
            for end in ("\n", "\r\n", "\r", "<br>")
        ),
        (f"{SEARCH}\n\nIda Marsh on Monday.", f"{SEARCH} Ida Marsh on Monday."),
        (f"{SEARCH}, {SEARCH}\nIda Marsh.", f"{SEARCH}, {SEARCH} Ida Marsh."),
        *(
            (f"Acme hired {name} on Monday.", "Acme hired Bo Lund on Monday.")
            for name in (
                *("**Bo Lund**", "*Bo* _Lund_", "***Bo Lund***", "`Bo Lund`", "[Bo Lund](https://example.org/a_(b))"),
                *("<B>Bo</B>&nbsp;<i>Lund</i>", '<a href="/x?a>b">Bo Lund</a>', "Bo<!-- the boss --> Lund"),
                *("&lt;b&gt;Bo Lund&lt;/b&gt;", "Bo <script>if (a < b) go();</script>Lund"),
            )
        ),
        *(
            (f"It was {start}-\n{end}.", f"It was {start}{end}.")
            for start, end in [("post", "poned"), ("with", "held")]
        ),
        ("Acme ac¬\nquired Zeta.", "Acme acquired Zeta."),
        ("JD> Acme hired\nJD> the man.", "Acme hired the man."),
        ("**Update:**Acme hired **Bo **today.", "Update:Acme hired Bo today."),
        ('<td nowrap><a href="x"class="y">Acme</a><span>Foods</span> hired Bo.', "Acme Foods hired Bo."),
        ("<p>Acme hired\nBo Lund.</p>", "Acme hired Bo Lund."),
    ],
)
def test_an_untidy_sentence_reads_as_its_clean_twin(text, clean):
    assert read(text) == [clean]


@pytest.mark.parametrize(
    "gap", ["", "\u200b", "\u200b ", "\u200e\xa0", "&nbsp;", "&#160;", "</p><p>", "<br/>", "</li>\n<li>"]
)
def test_a_sentence_ends_at_its_stop_whatever_follows(gap):
    assert read(gap.join(TWO)) == TWO


def test_a_quote_that_is_glued_to_a_stop_goes_with_its_own_words():
    assert read('Bo left."We regret it," Cy said.') == ["Bo left.", '"We regret it," Cy said.']
    assert read('Cy said: "Bo left."Nobody knows why.') == ['Cy said: "Bo left."', "Nobody knows why."]


@pytest.mark.parametrize(
    "markers",
    [
        "- |- ",
        "* |* ",
        "+ |+ ",
        "– |– ",
        "•|•",
        "\uf0b7\t|\uf0b7\t",
        "a) |b) ",
        "A. |B. ",
        "1. |2. ",
        "(iv) |(v) ",
        "> - |> - ",
        "o |o ",
        "★ |★ ",
        "1.|2.",
        "-> |-> ",
    ],
)
def test_a_list_marker_starts_a_sentence_and_is_no_part_of_it(markers):
    assert read("\n".join(marker + item for marker, item in zip(markers.split("|"), ITEMS, strict=True))) == ITEMS


@pytest.mark.parametrize(
    "text",
    [
        "We found p<0.05 and n>3 in CD4+ cells, with a<b and c>d.",
        "It is 5*3 or 2*4, as a_b and snake_case_name show.",
        "Acme </s> <extra_id_0> <t0> hired Bo.",
        "AT&T and R&D cost 5 µg per m² or ½ of it; see x.org/?a=1&copy=2.",
        "They removed the <form> tag from Amazon.Com and report.PDF in 3.5 days.",
        ">50% of them had [3H]thymidine, as shown [1][2].",
        "A. Berg met E. coli.",
        "Levels were <LOQ in 12 patients with n=3 and in two >ULN, if i<n and k = 2 or j>0.",
        "(R) and (S) forms of [BMIM][PF6] and [Co(NH3)6](NO3.H2O) gave (a+b)*(c+d)*(e+f) at 5 mg • kg−1.",
        "Console.WriteLine and java.util.List are in Table.2 of *.* here.",
        "Acme Pty. Ltd. sued Zeta Intl. Holdings and Orr Mfg. Group over DR. LEE.",
        "می\u200cخواهم بروم",
        "क्\u200dष आया",
    ],
)
def test_clean_text_reads_as_itself_and_as_one_sentence(text):
    assert read(text) == [text] == [TextReading(text).text]


def test_headlines_and_paragraphs_stay_apart():
    parts = [
        "Acme hires a new chief",
        "Bo Lund starts on Monday, the firm said in a statement.",
        "Calls for calm",
        TWO[0],
    ]
    assert read("\n".join(parts)) == read("\n\n".join(parts)) == parts


@pytest.mark.parametrize("after", ["-- \nAnn Lee", "Regards\nAnn Lee", f"https://example.org/{'a' * 99}"])
def test_what_follows_wrapped_lines_does_not_part_them(after):
    assert read(f"{SEARCH}\nIda Marsh on Monday.\n{after}")[0].startswith(f"{SEARCH} Ida Marsh on Monday.")


@pytest.mark.parametrize(
    "text",
    [
        "B. subtilis grew.\nC. albicans died.",
        "The toll rose to\n12. The injured rose to\n13. None fled.",
        "It held with counts\n> 500 cells and in those aged\n> 65 years.",
    ],
)
def test_words_that_look_like_markers_stay(text):
    assert " ".join(read(text)) == " ".join(text.split())


def test_each_shared_case_reads_as_its_clean_twin():
    if not (file := ROOT.parent / "shared/cases/texts.jsonl").exists():
        pytest.skip("needs the shared cases")
    lines = list(map(json.loads, file.read_text(encoding="utf-8").splitlines()))
    assert {line["kind"]: read(line["text"]) for line in lines} == {line["kind"]: read(line["clean"]) for line in lines}


LETTERS = "Acme hired Bo the well ac quired DR 12 聘用 ﬁ ＡＢ e\u0301 \u0301 🔥 👩\u200d🔬 \xad \u200b \ufeff \x00 ﷺ"
SIGNS = '. ! , - * ** _ ` \\ [ ] ( ) ](x.y) > < a) b) 1. 2. • # | --- " “ 。'
MARKUP = "<p> </p> <b> </b> <br> <script> </script> <!-- --> &amp; &nbsp; &#10; &lt; &gt; &#0;"
PARTS = [
    *f"{LETTERS} {SIGNS} {MARKUP} \x1f".split(" "),
    *[" "] * 20,
    *["\n"] * 6,
    *("\r\n", "\n\n", "\n> ", "-\n", "\t", "\xa0", "\f", "\u2028", "\x85"),
]


@pytest.mark.parametrize("seed", range(20))
def test_every_span_of_any_reading_is_a_slice_of_the_unchanged_text_in_order(seed):
    random = Random(seed)
    for _ in range(150):
        text = "".join(random.choices(PARTS, k=random.randrange(40)))
        reading = TextReading(text)
        words = split_words(reading.text)
        slices = [reading.to_original(*word) for word in words]
        assert [start for start, _ in slices] == sorted(start for start, _ in slices), text
        assert [end for _, end in slices] == sorted(end for _, end in slices), text
        for (start, end), (left, right) in zip(words, slices, strict=True):
            assert 0 <= left < right <= len(text) and text[left:right].strip(), text
            first, last = reading.from_original(left, right)
            assert first <= start and end <= last, text
        assert [c for start, end in read_sentences(reading) for c in reading.text[start:end] if not c.isspace()] == [
            c for c in reading.text if not c.isspace()
        ], text
        assert "".join("".join(text[start:end].split()) for start, end in split_sentences(text)) == "".join(
            text.split()
        )


UNTIDY = {
    "Acme hi\xadred **Bo**.": ("hi\xadred", "Acme", "Bo"),
    "<p>Ａｃｍｅ hi-\nred&nbsp;<b>B</b>o.</p>": ("hi-\nred", "Ａｃｍｅ", "B</b>o"),
    "> After long talks,\n> Acme hired Bo.": ("hired", "Acme", "Bo"),
    "a) The weather was calm all day.\nb) Acme hired [Bo](https://example.org/Cy).": ("hired", "Acme", "Bo"),
}


@pytest.mark.parametrize("model", ["rose", "noreventgen"])
def test_both_models_give_slices_of_untidy_text_and_train_on_it_as_on_its_clean_twin(model, request):
    pipeline = request.getfixturevalue(model)
    gold = [tiny.record(text, ("Hire", on, ("Employer", by), ("Person", of))) for text, (on, by, of) in UNTIDY.items()]
    assert [*map(tiny.spans, pipeline(list(UNTIDY)))] == [*map(tiny.spans, gold)]
    around_markup = tiny.record(
        "Acme <i>hired</i> **Bo**.", ("Hire", "<i>hired</i>", *cases.HIRE[2:3], ("Person", "**Bo**"))
    )
    clean = pipeline.processor(cases.CASES["plain"])
    for record in *gold[:2], around_markup:
        batch = pipeline.processor(record)
        assert batch.keys() == clean.keys() and all(batch[name].equal(clean[name]) for name in clean)
