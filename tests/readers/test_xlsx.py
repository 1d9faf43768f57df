import datetime
import zipfile

import openpyxl
import pytest
import tiny
from format_samples import EVENT, TEXT, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st

from rolecall.data.corpus import read_corpus
from rolecall.data.writing import write_records
from rolecall_core.errors import RolecallError
from rolecall_core.record import span_at

HEADER = ["text", "type", "trigger", "role", "argument"]
ROW = [TEXT, "Hire", "hired", "Person", "Ann Lee"]
RECORD = {"text": TEXT, "events": [EVENT]}
LONG = {"id": "long", "text": "🚨" * 17_000 + "\r\n" * 9000 + " " * 10_000 + "Bo", "events": []}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def save(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def edit(path, *replacements, added=()):
    """Change the file's XML, to get what other programs write and openpyxl does not."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in replacements:
        [name] = [name for name, part in parts.items() if old in part]
        parts[name] = parts[name].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in (parts | dict(added)).items():
            archive.writestr(name, part)
    return path


def read(path):
    return read_corpus(path).split("train")


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, ROW],
        [["Labels; text, type"], *[[]] * 60, [name.upper() for name in HEADER], [], [" "], ROW, HEADER],
        [[None, *HEADER], [None, *ROW]],
        [HEADER, ROW[:3], [None, None, None, *ROW[3:]]],
    ],
)
def test_sheets_as_people_lay_them_out_give_the_same_records(path, rows):
    assert read(save(path, labels=rows)) == [RECORD]


def test_sheets_with_the_header_are_read_and_the_rest_is_named(path, caplog):
    more = [HEADER, ["Hi.", *[None] * 6, "check this"]]
    save(path, ["old"], notes=[["Ask Bo"]], one=[HEADER, ROW], empty=[], old=[HEADER, ["Ho."]], two=more)
    corpus = read_corpus(path)
    assert corpus.split("train") == [RECORD, {"text": "Hi.", "events": []}]
    assert corpus.places["train"][1] == f'{path}, sheet "two", row 2'
    assert '("notes", "old"): 2' in caplog.text and "column has no name: 1" in caplog.text


def test_numbers_and_dates_are_read_as_text(path):
    row = ["Acme cut 300 jobs.", "Cut", "cut", "Size", 300.0, 7, 1, datetime.datetime(2024, 5, 17), 0.5]
    [record] = read(save(path, labels=[[*HEADER, "id", "sentence", "date", "event_score"], row]))
    [event] = record["events"]
    assert (record["id"], record["meta"], event["score"]) == ("7", {"date": "2024-05-17"}, 0.5)
    assert event["arguments"] == [{"role": "Size", "start": 9, "end": 12, "text": "300"}]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"a": [HEADER, [], [*ROW[:4], datetime.date(2024, 5, 5)]]}, 'row 3: .*"argument" holds a date.*format Text'),
        ({"a": [HEADER, ["=1+1"]]}, "row 2: .*formula that was never calculated"),
        ({"a": [HEADER, ["#NAME?"]]}, "row 2: .*holds an error"),
        ({"a": [[*HEADER, "Type"], ROW]}, 'row 1: several columns hold "type"'),
        ({"a": [["words"], ["Hi."]]}, "no header row"),
        ({"a": []}, "sheets are empty"),
        ({"Train": [HEADER, ROW], "Test": [HEADER, ["Hi."]]}, "different splits"),
    ],
)
def test_faulty_workbook_is_refused_with_its_cause(path, sheets, message):
    with pytest.raises(RolecallError, match=message):
        read(save(path, **sheets))


def test_amount_that_lost_its_sign_to_a_format_is_refused(path):
    book = openpyxl.load_workbook(save(path, a=[HEADER, ["Bo paid $5.", "Pay", "paid", "Sum", 5]]))
    book.active["E2"].number_format = '"$"#,##0'
    book.save(path)
    with pytest.raises(RolecallError, match="holds a formatted number"):
        read(path)


def test_shared_strings_formula_results_and_a_wrong_size_are_read_as_excel_does(path):
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    strings = f'<sst xmlns="{main}"><si><r><t>a_x000D_\n</t></r><r><t>_x005F_x000D_</t></r></si></sst>'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    edit(
        save(path, a=[HEADER, [1], [2, 3]]),
        ('t="n"><v>1</v>', 't="s"><v>0</v>'),
        ('t="n"><v>2</v>', 't="str"><f>"H"&amp;"i."</f><v>Hi.</v>'),
        ('t="n"><v>3</v>', 't="str"><f>""</f><v></v>'),
        ('ref="A1:E3"', 'ref="A1"'),
        ("</Types>", f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>'),
        added={"xl/strings.xml": strings},
    )
    assert [record["text"] for record in read(path)] == ["a\r\n_x000D_", "Hi."]


def test_damaged_workbooks_are_named(path):
    edit(save(path, a=[HEADER, ROW], b=[HEADER, ["Hi."]]), ("Hi.", "<"))
    for content in path.read_bytes(), path.read_bytes()[:900], b"text,type\n", b"":
        path.write_bytes(content)
        with pytest.raises(RolecallError, match=r"a\.xlsx: this is no readable workbook"):
            read(path)


def test_workbooks_in_a_folder_give_way_to_other_data(tmp_path, caplog):
    save(tmp_path / "my_train.xlsx", a=[HEADER, ROW])
    (tmp_path / "~$my_train.xlsx").write_text("Bo")
    (tmp_path / "notes.txt").write_text("Ask Bo")
    assert read(tmp_path) == [RECORD]
    (tmp_path / "my_train.csv").write_text("text,type\nHi.,\n")
    assert read(tmp_path) == [{"text": "Hi.", "events": []}]
    assert "my_train.xlsx, notes.txt" in caplog.text


def test_workbook_beside_a_data_folder_does_not_hide_it(path, tmp_path):
    (tmp_path / "data").mkdir()
    write_rows(tmp_path / "data/train.jsonl", [RECORD])
    assert read(save(path, counts=[["Hire", 1]]).parent) == [RECORD]


def test_records_survive_the_round_trip_and_all_text_stays_text(cli, path):
    texts = ("=1+1", "#N/A", "", " ", "'-", "007", "5 May", "a [continued on the sheet long cells, number 1]")
    whole = {"type": "Say", "trigger": span_at(LONG["text"], 0, 45_002), "arguments": [], "score": 0.25}
    records = [
        RECORD | {"id": "007", "meta": {"note": "x" * 40_000}},
        LONG | {"events": [whole, whole | {"type": "Tell"}]},
        *({"text": text, "events": []} for text in texts),
    ]
    assert cli("convert", write_rows(path.with_suffix(".jsonl"), records), "-o", path).code == 0
    assert read(path) == records
    book = openpyxl.load_workbook(path)
    cells = [cell for sheet in book for row in sheet for cell in row if isinstance(cell.value, str)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert max(len(cell.value.encode("utf-16-le")) // 2 for cell in cells) <= 32_767


def test_long_text_without_its_rest_is_refused(path):
    write_records([LONG], path)
    book = openpyxl.load_workbook(path)
    del book["long cells"]
    book.save(path)
    path.with_suffix(".csv").write_text(f'text,type\n"{book.active.cell(2, 3).value}",\n', encoding="utf-8")
    for file in path, path.with_suffix(".csv"):
        with pytest.raises(RolecallError, match=r' 2: a cell goes on in the sheet "long cells"'):
            read(file)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from([*"a='_ \t\r\n\x00\x1b\x85\uffff🚨<", "_x000D_", "x005F_", "_x0041"]), max_size=6))
def test_any_text_comes_back_exactly(tmp_path_factory, parts):
    path, records = tmp_path_factory.getbasetemp() / "any.xlsx", [{"text": "".join(parts), "events": []}]
    write_records(records, path)
    assert read(path) == records


def test_failed_run_leaves_an_earlier_workbook_whole(path):
    def records():
        yield LONG
        raise RolecallError("stop")

    write_records([RECORD], path)
    with pytest.raises(RolecallError, match="stop"):
        write_records(records(), path)
    assert read(path) == [RECORD]


@pytest.mark.filterwarnings("error")
def test_drop_down_lists_raise_no_warning(path):
    lists = '<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"/></extLst></worksheet>'
    assert read(edit(save(path, a=[HEADER, ROW]), ("</worksheet>", lists))) == [RECORD]


def test_extract_writes_a_workbook_for_review(cli, path, rose_checkpoint):
    assert cli("extract", rose_checkpoint, "--text", "Acme hired Bo.", "-o", path).code == 0
    [event] = read(path)[0]["events"]
    assert {(item["role"], item["text"]) for item in event["arguments"]} == {("Employer", "Acme"), ("Person", "Bo")}


def test_one_split_may_be_a_workbook_beside_splits_in_another_format(cli, tmp_path):
    for split in "train", "test":
        tiny.write(tmp_path / f"{split}.jsonl", [tiny.record(f"Acme hired Bo to {split}.", ("Hire", "hired"))])
    assert cli("convert", tmp_path / "train.jsonl", "-o", tmp_path / "train.xlsx").code == 0
    (tmp_path / "train.jsonl").unlink()
    for split in "train", "test":
        assert f"Bo to {split}." in cli("convert", tmp_path, "--split", split).out
