import json

import pytest

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall_core.errors import RolecallError

# windows, events and arguments in train, dev and test
COUNTS = {
    ".": [(199, 4705, 4237), (45, 1003, 895), (42, 867, 826)],
    "splits/split2": [(202, 4733, 4258), (42, 898, 854), (42, 944, 846)],
    "splits/split3": [(200, 4627, 4165), (42, 1029, 944), (44, 919, 849)],
    "splits/split4": [(203, 4629, 4236), (40, 980, 872), (43, 966, 850)],
    "splits/split5": [(201, 4653, 4200), (42, 887, 843), (43, 1035, 915)],
}


def write_copy(folder, **lists):
    """Documents a to d, of which a has two windows. Returns the folder of the lists."""
    (regrouped := folder / "splits/split2").mkdir(parents=True)
    for split, windows in {"train": ["a_0", "a_1", "b_0"], "dev": ["c_0"], "test": ["d_0"]}.items():
        rows = ({"doc_id": name[0], "wnd_id": name, "tokens": [name, "."], "event_mentions": []} for name in windows)
        (folder / f"{split}.json").write_text("\n".join(map(json.dumps, rows)))
    for split, text in lists.items():
        (regrouped / f"{split}.txt").write_bytes(text.encode())
    return regrouped


def ids(folder):
    return {split: [row["id"] for row in rows] for split, rows in read_corpus("mlee-textee", folder).splits.items()}


@pytest.mark.parametrize("folder", COUNTS)
def test_each_real_split_has_its_counts(corpora, folder):
    splits = read_corpus("mlee-textee", corpora / "mlee-textee" / folder).splits.values()
    events = [[event for record in records for event in record["events"]] for records in splits]
    arguments = [sum(len(event["arguments"]) for event in own) for own in events]
    assert list(zip(map(len, splits), map(len, events), arguments, strict=True)) == COUNTS[folder]


def test_lists_regroup_the_windows_by_document(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    folder = write_copy(tmp_path, train="\ufeffd\r\n\r\nb \r\n", dev="c", test="a\n")
    assert ids(tmp_path) == {"train": ["a_0", "a_1", "b_0"], "validation": ["c_0"], "test": ["d_0"]}
    assert ids(folder) == {"train": ["b_0", "d_0"], "validation": ["c_0"], "test": ["a_0", "a_1"]}
    assert [rolecall.load_dataset("mlee-textee", each)["test"].num_rows for each in (tmp_path, folder)] == [1, 2]
    assert not caplog.text


def test_windows_in_no_list_are_counted_once(tmp_path, caplog):
    assert ids(write_copy(tmp_path, train="b\nc", test="d")) == {"train": ["b_0", "c_0"], "test": ["d_0"]}
    assert "no list has their doc_id: 2, first in" in caplog.text


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("d\nb", r'test.txt, line 2: "b" is also at .*train.txt, line 2'),
        ("d\nz", 'line 2: no window has the doc_id "z"'),
    ],
)
def test_a_document_in_two_lists_or_in_no_file_is_a_fault(tmp_path, test, message):
    with pytest.raises(RolecallError, match=message):
        ids(write_copy(tmp_path, train="a\nb\nc", test=test))


def test_textees_own_output_is_read_one_split_at_a_time(tmp_path):
    for name in "split1", "split2":
        write_copy(tmp_path / name)
    assert ids(tmp_path / "split2")["test"] == ["d_0"]
    with pytest.raises(RolecallError, match="several copies: split1/, split2/"):
        ids(tmp_path)
