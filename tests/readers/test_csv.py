import csv
import io

import pytest
from format_samples import EVENT, TEXT, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st

from rolecall.data.corpus import read_corpus
from rolecall.data.writing import write_records
from rolecall.extraction.documents import Documents
from rolecall_core.errors import RolecallError
from rolecall_core.record import span_at

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
HEADER = "text,type,trigger,role,argument"
CLEAN = f"{HEADER}\n{TEXT},Hire,hired,Person,Ann Lee\nHi.,,,,\n"
TWICE = "Acme hired Bo. Zeta hired Cy."


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / "a.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(tmp_path / "a.csv", **options).split("train")

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        'Labels, "spring\n\n,,,,\n' + CLEAN.replace("\n", "\n\n,,,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(HEADER, "Sentence,Event Type,TRIGGER ,Role,argumentText"),
        CLEAN.replace("Hi.,,,,", f"{HEADER}\nHi."),
    ],
)
def test_tables_as_people_save_them_give_the_same_records(read, content):
    assert read(content) == [{"text": TEXT, "events": [EVENT]}, {"text": "Hi.", "events": []}]


def test_other_encodings_are_named_and_never_guessed(read):
    content = CLEAN.replace("Hi.", "Blå.").encode("cp1252")
    with pytest.raises(RolecallError, match=r"a\.csv, line 3: the text is not UTF-8.*--encoding"):
        read(content)
    assert read(content, encoding="cp1252")[1]["text"] == "Blå."
    with pytest.raises(RolecallError, match='no text encoding "ansi-ish"'):
        read(content, encoding="ansi-ish")


@pytest.mark.parametrize("sentence", ["2", "Zeta hired Cy.", "Zeta hired", '"[15, 29]"'])
def test_sentence_settles_a_repeated_word_and_blank_cells_continue_the_row_above(read, sentence):
    [record] = read(f"{HEADER},sentence\n{TWICE},Hire,hired,Person,Cy,{sentence}\n,,,Rival,Acme,{sentence}\n")
    [event] = record["events"]
    assert [span["start"] for span in (event["trigger"], *event["arguments"])] == [20, 26, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}\n{TWICE},Hire,hired,,", '(?s)line 2: trigger "hired" occurs 2 times.*under "sentence"'),
        (f"{HEADER},sentence\n{TWICE},Hire,Acme,,,2", "not a word of the row's sentence"),
        (f"{HEADER},sentence\n{TWICE},Hire,hired,,,3", "there is no sentence 3"),
        (f"{HEADER},start,end\n{TEXT},Hire,hired,Person,Ann,0,4", "(?s)given as 0-4.*empty both cells"),
        (f'{HEADER}\n"Hi\nthere",,,,\nWell, hi,Hire,hi,Person,hi', "line 4: the row has 6 cells"),
        (f'{HEADER}\n"Hi,,,,\nHo,,,,', "line 2: this is not valid CSV"),
        (f"{HEADER}\n{TEXT},,,Person,Ann", "an argument, but no event"),
        (f"{HEADER}\n{TEXT},Hire,hired,Person,", 'has no "argument"'),
        (f"id,{HEADER}\na,Hi.\na,Ho.", "line 3: the text differs"),
        (f"event_id,{HEADER}\n1,{TEXT},Hire,hired\n1,{TEXT},Fire,hired", "line 3: another row of event_id"),
        (f"id,{HEADER}\na,Hi.\nTotal", 'line 3: the row has no "text"'),
        (f"{HEADER},trigger_start\nHi.,,,,,0", "for no event also empty trigger_start"),
        (f"{HEADER},Type\n", 'several columns hold "type"'),
        ("words,label\nHi.,Hire", "no header row"),
    ],
)
def test_faulty_table_is_refused_with_the_remedy(read, content, message):
    with pytest.raises(RolecallError, match=message):
        read(content)


def test_line_breaks_that_became_crlf_keep_their_offsets(read):
    [record] = read('text,type,trigger,trigger_start,trigger_end\r\n"A\r\nhired",Hire,hired,2.0,7.0\r\n')
    assert record["text"] == "A\nhired"


def test_line_breaks_that_lost_their_carriage_return_keep_their_offsets(read):
    [record] = read('text,type,trigger,trigger_start,trigger_end\n"A\nlaid\noff",Fire,"laid\noff",3,12\n')
    assert (record["text"], record["events"][0]["trigger"]["text"]) == ("A\r\nlaid\r\noff", "laid\r\noff")


@pytest.mark.parametrize("delimiter", [",", "semicolon", "tab"])
def test_records_survive_the_round_trip(cli, tmp_path, delimiter):
    scored = EVENT | {"score": 0.25, "attributes": ["Negation", "Level=Low"]}
    loose = {
        "type": "Hire",
        "trigger": None,
        "arguments": [EVENT["arguments"][0] | {"score": 1e-07}],
        "sentence": [0, 10],
    }
    records = [
        {
            "id": "007",
            "text": TEXT,
            "meta": {"tags": ["a"]},
            "events": [scored, EVENT, EVENT | {"arguments": []}, loose],
        },
        {"id": "7", "text": TEXT + " Long." * 30_000, "events": [EVENT, EVENT | {"attributes": ["a|b"]}]},
        *({"text": text, "events": []} for text in ("=1+1", "=1+1", "", " ", "'Tis", "'-", "5 May")),
    ]
    result = cli(
        "convert", write_rows(tmp_path / "a.jsonl", records), "-o", tmp_path / "a.csv", "--delimiter", delimiter
    )
    assert "over Excel's limit" in result.err
    written = (tmp_path / "a.csv").read_text(encoding="utf-8")
    assert written.startswith("\ufeff") and "'007" in written and "'5 May" in written and "''Tis" not in written
    assert read_corpus(tmp_path / "a.csv").split("train") == records


def test_corrections_in_a_written_table_are_read(cli, read, tmp_path):
    written = cli("convert", write_rows(tmp_path / "a.jsonl", [{"text": TEXT, "events": [EVENT]}]), "--to", "csv").out
    [row] = csv.DictReader(io.StringIO(written.removeprefix("\ufeff")))
    edited = io.StringIO()
    writer = csv.DictWriter(edited, list(row))
    writer.writeheader()
    writer.writerow(row | {"argument": "Ann", "argument_start": "", "argument_end": ""})
    writer.writerow({"text": TEXT, "type": "Hire", "trigger": "hired", "role": "Agent", "argument": "Acme"})
    [record] = read(edited.getvalue())
    [event] = record["events"]
    assert [(item["role"], item["end"]) for item in event["arguments"]] == [("Person", 14), ("Agent", 4)]


def test_texts_to_predict_on_need_no_labels(tmp_path):
    (tmp_path / "a.csv").write_text("Text,Source\nHi.,web\nHi.,\n")
    assert list(Documents([tmp_path / "a.csv"])) == [
        {"text": "Hi.", "events": [], "meta": {"Source": "web"}},
        {"text": "Hi.", "events": []},
    ]


@SEEDED
@given(st.text("a0=+-@'\",;. \t\r\n\x00ø🚨\ufeff", max_size=8), st.sampled_from(",;\t"), st.data())
def test_any_text_comes_back_exactly_and_is_never_a_formula(tmp_path_factory, text, delimiter, data):
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    span = span_at(text, start, end)
    events = [{"type": "=A", "trigger": span, "arguments": [{"role": "-b", **span}]}] if span["text"].strip() else []
    path, records = tmp_path_factory.getbasetemp() / "any.csv", [{"text": text, "events": events}]
    write_records(records, path, delimiter=delimiter)
    assert read_corpus(path).split("train") == records
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


@SEEDED
@given(st.lists(st.lists(st.sampled_from(["", "a", "a b", "1", "[", '"', "²", "[0, 1]"]), max_size=10), max_size=3))
def test_any_cells_give_records_or_faults(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    header = f"{HEADER},sentence,attributes,start,end"
    path.write_text("\n".join([header, "Hi.", *map(",".join, rows)]), encoding="utf-8")
    assert all(fault.startswith(f"{path}, line ") for fault in read_corpus(path, keep_faults=True).faults)


def test_columns_named_like_labels_are_kept_in_texts_to_predict_on(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,type,start,document\n1,Hi.,news,2020,a.pdf\n")
    assert list(Documents([tmp_path / "a.csv"])) == [
        {"id": "1", "text": "Hi.", "events": [], "meta": {"type": "news", "start": "2020", "document": "a.pdf"}}
    ]


def test_labels_of_texts_to_predict_on_are_not_checked(tmp_path):
    (tmp_path / "a.csv").write_text(f"{HEADER}\nHi.,Hire,hired\nHi.,Fire,fired\n")
    assert list(Documents([tmp_path / "a.csv"])) == [{"text": "Hi.", "events": []}]


@pytest.mark.parametrize("added", [f"1,,{TEXT}", "1,,", ",a,", f",,{TEXT}", f",,{TEXT} "])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_added_row_joins_its_document_wherever_it_stands(read, added, place):
    rows = [f"1,a,{TEXT},Hire,hired,Person,Ann Lee", "2,b,Hi."]
    rows.insert(place, f"{added},Hire,hired,Agent,Acme")
    first, second = read("\n".join([f"document,id,{HEADER}", *rows]))
    [event] = first["events"]
    assert (first["id"], {item["role"] for item in event["arguments"]}) == ("a", {"Person", "Agent"})
    assert second == {"id": "b", "text": "Hi.", "events": []}


def test_stray_space_after_a_text_does_not_split_its_labels(read):
    [record] = read(f"{HEADER}\n{TEXT},Hire,hired,Person,Ann Lee\n{TEXT} ,Hire,hired,Agent,Acme\n")
    assert len(record["events"][0]["arguments"]) == 2


@pytest.mark.parametrize("sentence", ["2", "Zeta fired Bo Lund."])
def test_labels_and_their_sentence_are_found_in_untidy_text(read, sentence):
    text = "> Acme fired Bo Lund. Zeta ﬁred Bo\n> Lund."
    [record] = read(f'{HEADER},sentence\n"{text}",Fire,fired,Person,Bo Lund,{sentence}\n')
    [event] = record["events"]
    assert (event["trigger"]["text"], event["arguments"][0]["text"]) == ("ﬁred", "Bo\n> Lund")


def test_sentence_that_occurs_twice_as_read_is_refused(read):
    with pytest.raises(RolecallError, match="occurs more than once"):
        read(f"{HEADER},sentence\nAcme ﬁred Bo. Acme ﬁred Bo.,Fire,fired,,,Acme fired Bo.\n")
