import datasets

import rolecall
from rolecall.data.writing import write_records
from rolecall_core.checks import check_record

PLAIN = {"text": "", "events": []}
FULL = {
    "id": "d1",
    "text": "Blåbær hired Bo.",
    "meta": {"tags": ["jobs"], "year": 2024},
    "sentences": [[0, 16]],
    "words": [[0, 6], [7, 12]],
    "events": [
        {
            "type": "Hire",
            "trigger": {"start": 7, "end": 12, "text": "hired"},
            "arguments": [{"role": "Person", "start": 13, "end": 15, "text": "Bo", "score": 0.1}],
            "score": 0.7,
            "attributes": ["Speculation"],
        },
        {"type": "Hire", "trigger": None, "arguments": [], "sentence": [0, 16]},
    ],
}


def test_rows_check_back_to_the_same_records_after_mapping_and_saving(tmp_path):
    write_records([PLAIN, FULL], tmp_path / "data.jsonl")
    rolecall.load_dataset(tmp_path / "data.jsonl").map(lambda row: row).save_to_disk(tmp_path / "saved")
    rows = datasets.load_from_disk(tmp_path / "saved")["train"]
    assert rows[1]["meta"] == '{"tags": ["jobs"], "year": 2024}'
    assert [check_record(row, "row") for row in rows] == [PLAIN, FULL]


def test_splits_have_one_schema_whatever_they_hold(tmp_path):
    for name, records in {"train": [FULL], "dev": [PLAIN], "test": []}.items():
        write_records(records, tmp_path / f"{name}.jsonl")
    dataset = rolecall.load_dataset(tmp_path)
    assert dataset.num_rows == {"train": 1, "validation": 1, "test": 0}
    assert dataset["train"].features == dataset["validation"].features == dataset["test"].features


def test_edited_file_is_read_afresh(tmp_path):
    for text in ("Before.", "After."):
        write_records([{"text": text, "events": []}], tmp_path / "data.jsonl")
        assert rolecall.load_dataset(tmp_path / "data.jsonl")["train"][0]["text"] == text
