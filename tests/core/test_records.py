import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_scripts.formats.detection import read_files
from dataset_scripts.io.reading import Reading
from rolecall.data.writing import write_records
from rolecall_core.errors import RolecallError

RECORDS = [{"id": "a", "text": "Blå\u2028bær\r\n", "events": []}, {"id": "b", "text": "Hi.", "events": []}]
FIRST, SECOND = (json.dumps(record, ensure_ascii=False) for record in RECORDS)


def read_records(path):
    return read_files([path], Reading())


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_records(path))


@pytest.mark.parametrize("name", ["data.jsonl", "data.json"])
@pytest.mark.parametrize(
    "content",
    [
        f"{FIRST}\n{SECOND}",
        f"\ufeff{FIRST}\r\n{SECOND}\r\n",
        f"\ufeff{FIRST}\n\ufeff{SECOND}\n",
        f"{FIRST}\r{SECOND}\r",
        f"\n  \n{FIRST} \n\n{SECOND}\n\n",
        f"[{FIRST}, {SECOND}]",
        "\ufeff" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
)
def test_files_as_people_save_them_give_the_same_records(tmp_path, name, content):
    assert [record for _, record in read(tmp_path / name, content)] == RECORDS


def test_places_count_blank_lines(tmp_path):
    path = tmp_path / "data.jsonl"
    assert [place for place, _ in read(path, f"{FIRST}\n\n{SECOND}\n")] == [f"{path}, line 1", f"{path}, line 3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{FIRST}\n\n{{"text": "Hi.\n', r"line 3: this is not valid JSON \(Unterminated string"),
        (f"[\n\n{FIRST}\n{SECOND}]", "line 4: this is not valid JSON"),
        (f"[\n{FIRST},\n\n3]", "line 4, record 2: a record must be an object"),
        ('{"text": "Hi.", "events": [1], "events": []}', 'line 1: an object has the key "events" twice'),
        ('{"text": "\\ud83d"}', "line 1: .* lone surrogate"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(
            f"{SECOND}\n".encode() * 1000 + '{"text": "Blå"}'.encode("cp1252"), "line 1001: .* not UTF-8", id="cp1252"
        ),
        (SECOND.encode("utf-16"), "line 1: the text is not UTF-8"),
    ],
)
def test_faulty_file_is_named_with_the_place(tmp_path, content, message):
    with pytest.raises(RolecallError, match=rf"data\.jsonl.*{message}"):
        read(tmp_path / "data.jsonl", content)


def test_records_arrive_before_later_lines_are_parsed(tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text(f"{SECOND}\nbroken\n")
    assert next(read_records(path))[1] == RECORDS[1]


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.text('aø🚨"\\ \r\n\x00\x0c\x85\u2028\u2029\ufeff'), max_size=3))
def test_any_text_survives_writing_and_reading(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round-trip.jsonl"
    records = [{"text": text, "events": []} for text in texts]
    assert write_records(records, path) == len(path.read_text(encoding="utf-8").splitlines()) == len(texts)
    assert [record for _, record in read_records(path)] == records
