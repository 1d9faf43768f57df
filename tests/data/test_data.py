import subprocess
import sys
from pathlib import Path

import pytest

from rolecall.data.corpus import read_corpus
from rolecall.extraction.documents import Documents
from rolecall_core.errors import RolecallError

LINE = '{"id": 1, "text": "Hi."}\n'
TEXT = "Acme hired Bo."
ANN = "T1\tHire 5 10\thired\nT2\tPerson 11 13\tBo\nE1\tHire:T1 Person:T2\n"


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Write files into a folder `data` in the working directory."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            path = Path("data", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Path("data")

    return write


def test_splits_may_be_files_or_brat_folders(make, caplog):
    folder = make({"Test.json": LINE, "dev/a.txt": TEXT, "dev/a.ann": ANN, "dev/tools.conf": "", "train.jsonl": LINE})
    corpus = read_corpus(folder)
    assert list(corpus.places.items()) == [
        ("train", ["data/train.jsonl, line 1"]),
        ("validation", ["data/dev/a.ann"]),
        ("test", ["data/Test.json, line 1"]),
    ]
    assert corpus.split("dev")[0]["text"] == TEXT
    assert corpus.language is None
    assert not caplog.text


def test_test_file_with_a_longer_name_never_joins_the_training_data(make):
    corpus = read_corpus(make({"news_train.jsonl": LINE, "news-test.v2.jsonl": LINE}))
    assert list(corpus.splits) == ["train", "test"]


def test_file_or_folder_without_splits_is_the_train_split(make):
    folder = make({"b.jsonl": '{"text": "B"}', "a.jsonl": '{"text": "A"}'})
    assert [record["text"] for record in read_corpus(folder).split("train")] == ["A", "B"]
    with pytest.raises(RolecallError, match=r'no split "test"\. Its splits are: train'):
        read_corpus(folder / "a.jsonl").split("test")


@pytest.mark.parametrize(
    ("files", "unread"),
    [
        ({"train.jsonl": LINE, "extra.jsonl": LINE, "train.xlsx": ""}, "extra.jsonl, train.xlsx"),
        ({"train.jsonl": LINE, "train_old.jsonl": LINE}, "train_old.jsonl"),
        ({"a.jsonl": LINE, "more/b.jsonl": LINE, ".DS_Store": ""}, "more/"),
    ],
)
def test_unread_files_are_named(make, caplog, files, unread):
    assert len(read_corpus(make(files)).split("train")) == 1
    assert f": {unread}." in caplog.text


def test_format_chooses_among_a_folders_files_and_overrides_a_suffix(make):
    folder = make({"a.jsonl": LINE, "b.txt": TEXT, "b.ann": ANN, "c.log": LINE})
    with pytest.raises(RolecallError, match="Choose one with --format"):
        read_corpus(folder)
    assert read_corpus(folder, format="brat").split("train")[0]["id"] == "b"
    assert read_corpus(folder / "c.log", format="records").split("train")[0]["id"] == "1"


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"a.jsonl": LINE, "b.jsonl": LINE}, {}, 'b.jsonl, line 1: the id "1" is already used at data/a.jsonl, line 1'),
        ({"dev.jsonl": LINE, "validation.jsonl": LINE}, {}, "several candidates for the validation split"),
        ({"a.jsonl": "\n"}, {}, "holds no records"),
        ({"a.ods": ""}, {}, "holds only a.ods"),
        ({}, {}, r"not a file, a folder or a named corpus \(ace05, casie"),
        ({"a.jsonl": LINE}, {"format": "xml"}, "The formats are: records, .*brat"),
        ({"a.jsonl": LINE}, {"data_dir": "."}, "--data-dir goes with a named corpus"),
    ],
)
def test_faulty_corpus_is_refused(make, files, options, message):
    with pytest.raises(RolecallError, match=message):
        read_corpus(make(files), **options)


def test_inputs_are_whole_text_files_and_records_at_any_depth(make, caplog):
    files = {"a.txt": "\ufeffOne\r\n\r\nTwo\r\n", "b/c.jsonl": '{"text": "Hi.", "events": [{"type": 1}]}', "d.pdf": ""}
    assert list(Documents([make(files)])) == [
        {"id": "data/a.txt", "text": "One\r\n\r\nTwo\r\n", "events": []},
        {"text": "Hi.", "events": []},
    ]
    assert "d.pdf" in caplog.text


def test_brat_inputs_give_their_triggers_only_when_asked(make, caplog):
    folder = make({"a.txt": TEXT, "a.ann": ANN})
    event = {"type": "Hire", "trigger": {"start": 5, "end": 10, "text": "hired"}, "arguments": []}
    assert list(Documents([folder], keep_events=True)) == [{"id": "a", "text": TEXT, "events": [event]}]
    assert list(Documents([folder])) == [{"id": "data/a.txt", "text": TEXT, "events": []}]
    assert not caplog.text


@pytest.mark.parametrize("name", ["absent.txt", "b.pdf"])
def test_wrong_input_path_is_refused_before_any_document_is_read(make, name):
    folder = make({"a.txt": TEXT, "b.pdf": ""})
    with pytest.raises(RolecallError, match=name):
        Documents([folder / "a.txt", folder / name])


def test_text_input_that_is_not_utf8_is_named(make):
    with pytest.raises(RolecallError, match=r"a\.txt, line 2: the text is not UTF-8.*--encoding"):
        list(Documents([make({"a.txt": "Hi\nBlå.".encode("cp1252")})]))


def test_reading_and_writing_import_neither_torch_nor_datasets():
    code = "import sys, rolecall.cli; assert not {'torch', 'datasets'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
