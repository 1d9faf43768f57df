"""What `extract` reads."""

import gzip
import io
import json
from datetime import date

import cases
import mock_hub
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tiny

PLAIN = cases.CASES["plain"]
ROWS = [{"ID": "007", "Text": PLAIN["text"], "Pub Date": "2024-03-05"}, {"ID": "8", "Text": 'Blå, "b";\nc'}]
EXPECTED = [
    {"id": "007", "text": PLAIN["text"], "meta": {"Pub Date": "2024-03-05"}},
    {"id": "8", "text": 'Blå, "b";\nc'},
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
TABLE = f'ID,Text,Pub Date\n007,{PLAIN["text"]},2024-03-05\n8,"Blå, ""b"";\nc",\n'
SAVED = f'\ufeffExport;;\r\n\r\nID;Text;Pub Date\r\n007;{PLAIN["text"]};2024-03-05\r\n;;\r\n8;"Blå, ""b"";\nc";\r\n'


@pytest.fixture
def extract(cli, rose_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *flags, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = cli(
            "extract", rose_checkpoint, *dict.fromkeys(name.split("/")[0] for name in files), *flags, **options
        )
        records = map(json.loads, result.out.splitlines())
        result.documents = [{key: value for key, value in item.items() if key != "events"} for item in records]
        result.texts = [item["text"] for item in result.documents]
        return result

    return run


def workbook(*sheets):
    book, sink = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(sink)
    return sink.getvalue()


HEADER, FIRST, SECOND = list(ROWS[0]), ["007", PLAIN["text"], date(2024, 3, 5)], [8, ROWS[1]["Text"]]


def parquet(rows):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(rows), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": LINES},
        {"a.JSONL.gz": gzip.compress(LINES)},
        {"a.json": json.dumps(ROWS, indent=1)},
        {"a.csv": TABLE},
        {"a.csv": SAVED},
        {"a.tsv.gz": gzip.compress(SAVED.replace(";", "\t").replace('""\t', '"";').encode())},
        {"a.parquet": parquet(ROWS)},
        {"a.xlsx": workbook([["Export"], [], HEADER, FIRST, [], SECOND])},
        {"in/a.XLSX": workbook([["Notes"], ["None"]], [HEADER, FIRST], [HEADER, SECOND]), "in/~$a.xlsx": "lock"},
        {"in/a.parquet": parquet(ROWS[:1]), "in/b.jsonl": json.dumps(ROWS[1])},
    ],
    ids=lambda files: "+".join(files),
)
def test_every_kind_of_file_gives_the_same_documents(extract, files):
    result = extract(files)
    assert (result.code, result.documents) == (0, EXPECTED)


@pytest.mark.parametrize(("content", "flags"), [(LINES, []), (TABLE, ["--format", "csv"]), (TABLE, ["--id-column=id"])])
def test_standard_input_may_hold_rows(extract, content, flags):
    assert extract({}, "-", *flags, stdin=content).documents == EXPECTED


def test_plain_standard_input_is_one_text_or_a_text_on_each_line(extract):
    assert extract({}, "-", stdin="[AP] One.\nTwo.").texts == ["[AP] One.\nTwo."]
    assert extract({}, "-", "--format", "lines", stdin="One.\r\n\r\nTwo.").texts == ["One.", "Two."]


@pytest.mark.parametrize(
    "files",
    [
        {"a.xlsx": workbook([["url", "title", "body", "words"], [1, "Hi", "Bo left.", 3], [2, None, "Cy left.", 2]])},
        {"a.csv": "url,title,body,words\n1,Hi,Bo left.,3\n2,,Cy left.,2\n"},
        {
            "a.jsonl": '{"url": 1, "title": "Hi", "body": "Bo left.", "words": "3"}\n'
            '{"url": 2, "body": "Cy left.", "words": "2"}'
        },
    ],
)
def test_named_columns_are_joined_and_a_misspelt_one_is_refused(extract, files):
    assert extract(files, "--text-column", "Title", "--text-column", "body", "--id-column", "url").documents == [
        {"id": "1", "text": "Hi\n\nBo left.", "meta": {"words": "3"}},
        {"id": "2", "text": "Cy left.", "meta": {"words": "2"}},
    ]
    for flags in [], ["--text-column", "title", "--text-column", "bdoy"], ["--text-column=body", "--id-column=ulr"]:
        refused = extract(files, *flags)
        assert (refused.code, refused.out) == (1, "")
        assert '"url", "title", "body", "words"' in refused.err


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": 'body\nOne, two.\n"Three; four."\nFive.\n'},
        {"a.xlsx": workbook([["body"], ["One, two."], ["Three; four."], ["Five."]])},
        {"a.xlsx": workbook([["Our export"], [], ["Text"], ["One, two."], ["Three; four."], ["Five."]])},
        {"a.csv": "Our export\n\nText\nOne, two.\nThree; four.\nFive.\n"},
        {"a.jsonl": '{"body": "One, two."}\n{"body": "Three; four."}\n{"body": "Five."}'},
    ],
)
def test_the_only_column_needs_no_flag(extract, files):
    assert extract(files).texts == ["One, two.", "Three; four.", "Five."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Acme hired Bo.\nHi.\n", "no header row"),
        ("Export\nhead;body\na;b\nc;d\n", '"head", "body"'),
        ("kind,body\ntext,One.\nvideo,Two.\n", '"kind", "body"'),
        ("kind,body\nvideo,One.\ntext,Two.\n", '"kind", "body"'),
        ("id,text\n1,Blå\n".encode("utf-16"), "--encoding"),
        ("text\n", "no documents"),
    ],
)
def test_no_row_is_taken_for_the_header(extract, content, message):
    result = extract({"a.csv": content})
    assert (result.code, result.out, message in result.err) == (1, "", True), result.err


def test_bad_rows_are_rejected_with_place_and_reason_and_the_run_goes_on(extract, tmp_path):
    files = {
        "in/a.jsonl": b'{"text": "1"\n{"text": "2"}\n{"text": "Bl\xe5"}\n{"id": "a: b", "text": "\\ud83d"}\n'
        b'{"text": 5}\n{"text": "3"}',
        "in/b.csv": 'id,text\n1,"a "b" c\nrest"\n2,4\n3,x,y\n4,5\n',
        "in/c.jsonl.gz": gzip.compress(b'{"text": "6"}\n')[:-4],
        "in/d.parquet": "not Parquet",
        "in/e.txt": b"\xff",
        "in/f.txt": "7",
    }
    result = extract(files, "-o", "events/")
    assert (result.code, "Rejected 10 rows" in result.err) == (3, True), result.err
    assert pq.read_table("events")["text"].to_pylist() == list("234567")
    rejects = [json.loads(line) for line in (tmp_path / "events/_rejects.jsonl").read_text().splitlines()]
    assert [reject["place"] for reject in rejects] == [
        *("in/a.jsonl, line 1", "in/a.jsonl, line 3", 'in/a.jsonl, line 4 (id "a: b")', "in/a.jsonl, line 5"),
        *("in/b.csv, line 2", "in/b.csv, line 3", "in/b.csv, line 5"),
        *("in/c.jsonl.gz, line 2", "in/d.parquet", "in/e.txt, line 1"),
    ]
    assert "--encoding" in rejects[1]["reason"]


@pytest.mark.parametrize(
    ("name", "content", "texts", "code"),
    [
        (
            "a.tsv",
            'id\ttext\n1\t"We won\n2\t"Hi," he said\n3\t"A\n4\tis 5"\n',
            ['"We won', '"Hi," he said', '"A', 'is 5"'],
            0,
        ),
        ("a.csv", 'id,text\n1,"We won\n2,b\n3,c\n', ["b", "c"], 3),
        ("a.csv", "id,text\n1,a\nrest\n2,\n", ["a", ""], 3),
        ("a.jsonl", '[INFO] started\n{"text": "a", "n": NaN}\n{"text": null}', ["a"], 3),
    ],
)
def test_a_stray_quote_or_line_costs_no_other_row(extract, name, content, texts, code):
    result = extract({name: content})
    assert (result.texts, result.code) == (texts, code)


def test_one_file_in_another_encoding_is_named_with_advice_that_spares_the_others(extract):
    files = {"in/a.txt": "Blå", "in/b.txt": "Blå bær".encode("cp1252"), "in/c.csv": "text\nØl\n".encode("cp1252")}
    result = extract(files)
    assert (result.code, result.texts) == (3, ["Blå"])
    for place, byte in ("in/b.txt, line 1", "e5"), ("in/c.csv, line 2", "d8"):
        advice = "Save this file again as UTF-8. Only if no file of the input is UTF-8,"
        assert f"{place}: the text is not UTF-8 (byte 0x{byte}). {advice}" in result.err


@pytest.mark.parametrize(("name", "start"), [("a.jsonl.gz", b'"a"\n["'), ("a.csv.gz", b"text\n")])
def test_an_endless_line_is_refused_at_the_limit(extract, name, start):
    # The file is damaged beyond the limit, which only a reader that went on would find.
    content = gzip.compress(start) + gzip.compress(b"a" * 10**6) * 101 + b"damaged"
    assert "line 2: the line is over the limit of 100,000,000 characters" in extract({name: content}).err


def test_an_array_on_one_line_may_pass_the_limit(extract):
    assert extract({"a.json": '["a",' + " " * 10**8 + '"b"]'}).texts == ["a", "b"]


def test_a_labelled_workbook_gives_its_documents_and_a_damaged_one_is_rejected(extract, cli, tmp_path):
    assert cli("convert", tiny.write(tmp_path / "gold.jsonl", [PLAIN]), "-o", "a.xlsx").code == 0
    result = extract({"b.xlsx": "no workbook"}, "a.xlsx", "--given-triggers")
    assert (result.code, tiny.spans(json.loads(result.out)), "b.xlsx" in result.err) == (3, tiny.spans(PLAIN), True)
    assert extract({}, "a.xlsx", "-o", "out.xlsx").code == 0
    assert extract({}, "out.xlsx").texts == [PLAIN["text"]]


def test_an_archives_own_events_pass_through_and_a_file_without_a_named_column_is_named(extract):
    files = {"in/a.jsonl": '{"title": "A", "body": "a", "events": [{"name": "OL"}]}', "in/b.jsonl": '{"title": "B"}'}
    result = extract(files, "--text-column", "title", "--text-column", "body")
    assert result.documents[0]["meta"] == {"events": [{"name": "OL"}]}
    assert '"body": 1, in in/b.jsonl' in result.err


def test_documents_with_one_id_are_never_merged_through_csv(extract, cli):
    assert extract({"a.csv": f"id,text\n7,{PLAIN['text']}\n7,{PLAIN['text']}\n"}, "-o", "out.csv").code == 0
    assert "have the same id" in cli("convert", "out.csv").err


def test_rejects_of_a_file_lie_beside_it_until_a_clean_run(extract, tmp_path):
    assert extract({"a.jsonl": LINES + b"oops"}, "-o", "out.jsonl").code == 3
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 2
    assert json.loads((tmp_path / "out.jsonl.rejects.jsonl").read_text())["place"] == "a.jsonl, line 3"
    assert extract({"a.jsonl": LINES}, "-o", "out.jsonl").code == 0
    assert not (tmp_path / "out.jsonl.rejects.jsonl").exists()


def test_an_output_folder_inside_the_input_is_not_read(extract):
    for _ in range(2):
        assert extract({"in/a.txt": "Hi."}, "-o", "in/events").code == 0
    assert "next run would read it" in extract({"in/a.txt": "Hi."}, "-o", "in/out.jsonl").err
    assert extract({"in/a.txt": "Hi."}).texts == ["Hi."]


def test_a_hub_dataset_is_read_by_its_id(rose_checkpoint, tmp_path):
    script = f"from rolecall.cli import main; main(['extract', {str(rose_checkpoint)!r}, 'me/news'])"
    with mock_hub.serve(tmp_path) as hub:
        hub.repos["me/news"] = {"data/train-00000-of-00001.parquet": parquet(ROWS), "README.md": b"News"}
        first, second = map(json.loads, hub.run(script).stdout.splitlines())
    assert (tiny.spans(first), second["id"]) == (tiny.spans(PLAIN), "8")
