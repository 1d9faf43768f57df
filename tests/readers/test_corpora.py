import json
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import datasets
import pytest
from format_samples import ROWS, write_rows
from test_casie import write_copy

import rolecall
from dataset_scripts.corpora import ace05, casie, mlee, phee, rams, wikievents
from rolecall.data.corpus import read_corpus
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import has_partial_triggers

SGM = '<DOC>\n<DOCID> X.1 </DOCID>\n<TEXT\nLANG="en">\nPolice arrested young A&amp;B today.\n</TEXT>\n</DOC>\n'
APF = """<?xml version="1.0"?><!DOCTYPE source_file SYSTEM "apf.dtd"><source_file><document>
<entity><entity_mention ID="E1"><extent><charseq START="24" END="36">young A&amp;B</charseq></extent>
<head><charseq START="30" END="36">A&amp;B</charseq></head></entity_mention></entity>
<timex2><timex2_mention ID="T1"/></timex2>
<event TYPE="Justice" SUBTYPE="Arrest-Jail" POLARITY="Negative" MODALITY="Asserted">
<event_argument REFID="E" ROLE="Agent"/>
<event_mention ID="V1"><anchor><charseq START="15" END="22">arrested</charseq></anchor>
<event_mention_argument REFID="E1" ROLE="Person"/><event_mention_argument REFID="T1" ROLE="Time-Within"/>
</event_mention></event></document></source_file>"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    for name in "HF_DATASETS_CACHE", "DOWNLOADED_DATASETS_PATH":
        monkeypatch.setattr(datasets.config, name, tmp_path / "cache" / name)


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """Serve a folder on the loopback interface, in the place of every publisher."""
    folder, asked = tmp_path / "site", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    for module, name in (wikievents, "BASE_URL"), (phee, "BASE_URL"), (ace05, "LISTS_URL"):
        monkeypatch.setattr(module, name, url)
    for module in casie, mlee, rams:
        monkeypatch.setattr(module, "ARCHIVE_URL", f"{url}/corpus.tar.gz")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    yield SimpleNamespace(folder=folder, asked=asked, url=url)
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "folder", "expected"),
    [
        ("mlee", "mlee", {"train": (131, 3297, 4248), "validation": (44, 1175, 1579), "test": (87, 2206, 2772)}),
        ("rams", "rams", {"train": (100, 100, 224), "validation": (800, 924, 2188), "test": (770, 871, 2023)}),
        ("wikievents", "wikievents", {"validation": (20, 345, 428), "test": (20, 365, 566)}),
        (None, "wikievents-2level", {"train": (206, 3241, 4542), "validation": (20, 345, 428), "test": (20, 365, 566)}),
        ("phee", "phee", {"train": (2898, 3006, 14920), "validation": (961, 1003, 5091), "test": (968, 1010, 5098)}),
        (None, "phee/eeqa", {"train": (2898, 3006, 15320), "validation": (961, 1003, 5220), "test": (968, 1010, 5220)}),
        (None, "geneva", {"validation": (783, 1442, 2383)}),
    ],
)
def test_real_corpus_has_the_known_counts_and_every_span_is_its_slice(corpora, name, folder, expected):
    corpus = read_corpus(name, corpora / folder) if name else read_corpus(corpora / folder)
    counts = {}
    for split, records in corpus.splits.items():
        events = [event for record in records for event in record["events"]]
        counts[split] = (len(records), len(events), sum(len(event["arguments"]) for event in events))
        for record in records:
            spans = [span for event in record["events"] for span in (event["trigger"], *event["arguments"])]
            assert all(record["text"][span["start"] : span["end"]] == span["text"] for span in spans)
            assert has_partial_triggers(record) == (name == "rams")
    assert counts == expected


def test_real_mlee_has_nine_roles(corpora):
    events = [event for record in read_corpus("mlee", corpora / "mlee").split("train") for event in record["events"]]
    roles = {argument["role"] for event in events for argument in event["arguments"]}
    assert roles == {"Theme", "Cause", "Instrument", "Participant", "Site", "CSite", "AtLoc", "FromLoc", "ToLoc"}


@pytest.mark.parametrize("data_dir", [".", "MLEE-1.0.2-rev1", "MLEE-1.0.2-rev1/standoff"])
def test_archive_is_found_and_only_its_split_folders_are_read(tmp_path, data_dir):
    for name in ("development/train", "test/train", "test/test", "full"):
        folder = tmp_path / "MLEE-1.0.2-rev1" / "standoff" / name
        folder.mkdir(parents=True)
        (folder / "d.txt").write_text(f"Cells grow in {name}.")
        (folder / "d.a2").write_text("T1\tGrowth 6 10\tgrow\nE1\tGrowth:T1\n")
    corpus = read_corpus("MLEE", tmp_path / data_dir)
    assert (corpus.name, corpus.language) == ("mlee", "en")
    assert {split: [record["text"] for record in records] for split, records in corpus.splits.items()} == {
        "train": ["Cells grow in development/train."],
        "test": ["Cells grow in test/test."],
    }


@pytest.mark.parametrize("name", ["ace05", "casie", "eden", "mlee", "mlee-textee", "phee", "rams", "wikievents"])
def test_wrong_folder_names_the_publisher_and_the_flag(tmp_path, name):
    for data_dir in (tmp_path, tmp_path / "absent", *([None] if name in ("ace05", "eden", "mlee-textee") else [])):
        with pytest.raises(RolecallError, match=r"https://.*--data-dir"):
            read_corpus(name, data_dir)


@pytest.mark.parametrize(("name", "suffix"), [("wikievents", "jsonl"), ("phee", "json")])
def test_files_are_downloaded_once(publisher, name, suffix):
    for split in "train", "dev", "test":
        write_rows(publisher.folder / f"{split}.{suffix}", [ROWS[name]])
    assert rolecall.load_dataset(name).num_rows == {"train": 1, "validation": 1, "test": 1}
    publisher.asked.clear()
    assert read_corpus(name).split("dev")[0]["events"][0]["trigger"]["text"] == "hired"
    assert not publisher.asked


@pytest.mark.parametrize("name", ["rams", "mlee"])
def test_archives_are_downloaded_and_unpacked(publisher, tmp_path, name):
    write_rows(tmp_path / "all/RAMS_1.0c/data/test.jsonlines", [ROWS["rams"]])
    write(tmp_path / "all/MLEE-1/standoff/test/test/d.txt", "Acme hired Bo.")
    write(tmp_path / "all/MLEE-1/standoff/test/test/d.a2", "T1\tHire 5 10\thired\nE1\tHire:T1\n")
    with tarfile.open(publisher.folder / "corpus.tar.gz", "w:gz") as archive:
        for folder in (tmp_path / "all").iterdir():
            archive.add(folder, folder.name)
    corpus = read_corpus(name)
    assert corpus.split("test")[0]["events"][0]["trigger"]["text"] == "hired"
    with pytest.raises(RolecallError, match=r'no split "train"\. Its splits are: test'):
        corpus.split("train")


def test_casie_is_downloaded_once_and_built(publisher, tmp_path, monkeypatch):
    with tarfile.open(publisher.folder / "corpus.tar.gz", "w:gz") as archive:
        archive.add(write_copy(tmp_path / "articles", monkeypatch), "CASIE-2c8beef/data/annotation")
    assert rolecall.load_dataset("casie").num_rows == {"train": 16, "validation": 2, "test": 2}
    publisher.asked.clear()
    assert [record["id"] for record in read_corpus("casie").split("test")] == ["14", "24"]
    assert not publisher.asked


@pytest.mark.parametrize("name", ["rams", "wikievents"])
def test_failed_download_names_the_flag_and_is_not_cached(publisher, name):
    for page in None, "<html>Log in</html>", None:
        for file in publisher.folder / "corpus.tar.gz", publisher.folder / "train.jsonl":
            file.write_text(page) if page else file.unlink(missing_ok=True)
        publisher.asked.clear()
        with pytest.raises(RolecallError, match=rf"download of {name} from http://127.* failed .*--data-dir"):
            read_corpus(name)
        assert publisher.asked


def test_builder_is_cached_but_never_stale(tmp_path):
    files = []
    for key in "a", "b", "b":
        write_rows(tmp_path / "rams/train.jsonlines", [ROWS["rams"] | {"doc_key": key}])
        dataset = rolecall.load_dataset("rams", tmp_path / "rams")
        assert dataset.map(lambda row: {"copy": row["id"]})["train"]["copy"] == [key]
        files.append(dataset["train"].cache_files)
    assert files[0] != files[1] == files[2]
    dataset.save_to_disk(tmp_path / "saved")
    record = check_record(datasets.load_from_disk(tmp_path / "saved")["train"][0], "row")
    assert record == read_corpus("rams", tmp_path / "rams").split("train")[0]
    assert has_partial_triggers(record)
    for folder in "saved", "saved/train":
        with pytest.raises(RolecallError, match=r"save_to_disk.*to_parquet"):
            read_corpus(tmp_path / folder)


def test_builder_raises_the_readers_own_error(tmp_path):
    write(tmp_path / "rams/train.jsonlines", json.dumps(ROWS["rams"]) + "\n{\n")
    with pytest.raises(RolecallError, match=r"train\.jsonlines, line 2: this is not valid JSON"):
        rolecall.load_dataset("rams", tmp_path / "rams")


@pytest.fixture
def raw_ace(tmp_path):
    for folder in "timex2norm", "adj":
        write(tmp_path / f"ace/ace_2005_td_v7/data/English/nw/{folder}/X.1.sgm", SGM)
        write(tmp_path / f"ace/ace_2005_td_v7/data/English/nw/{folder}/X.1.apf.xml", APF)
    return tmp_path / "ace"


def test_raw_ace_gives_heads_in_the_text_without_tags(raw_ace, caplog):
    write(raw_ace / "splits/dev.filelist", "X.1\r\nX.2\r\n")
    [record] = read_corpus("ace05", raw_ace).split("dev")
    assert record == {
        "id": "X.1",
        "text": "\n X.1 \n\nPolice arrested young A&amp;B today.\n\n\n",
        "events": [
            {
                "type": "Justice.Arrest-Jail",
                "trigger": {"start": 15, "end": 23, "text": "arrested"},
                "arguments": [{"role": "Person", "start": 30, "end": 37, "text": "A&amp;B"}],
                "attributes": ["Polarity=Negative"],
            }
        ],
    }
    assert "Time and value arguments left out, as in the benchmark: 1" in caplog.text
    assert "lacks 1 of the validation documents: X.2" in caplog.text


def test_raw_ace_downloads_its_split_lists_and_checks_offsets(raw_ace, publisher):
    with pytest.raises(RolecallError, match=r"failed .*splits, under --data-dir"):
        read_corpus("ace05", raw_ace)
    for split, name in {"train": "X.0", "dev": "X.2", "test": "X.1"}.items():
        write(publisher.folder / f"{split}.filelist", name)
    assert list(read_corpus("ace05", raw_ace).splits) == ["test"]
    write(next(raw_ace.glob("**/timex2norm/*.xml")), APF.replace('START="15"', 'START="16"'))
    with pytest.raises(RolecallError, match=r'apf\.xml: the anchor of V1 "arrested" is given as 16-23'):
        read_corpus("ace05", raw_ace)


@pytest.mark.parametrize("format", ["dygie", "eeqa", "tabeae", "oneie", "textee", "eventgraph"])
def test_preprocessed_ace_loads_by_name(tmp_path, format):
    write_rows(tmp_path / "ace/json/dev_convert.json", [ROWS[format]])
    assert len(read_corpus("ace05", tmp_path / "ace").split("dev")) == 1


def test_eden_is_norwegian_and_read_strictly(tmp_path):
    write(tmp_path / "eden/data/train.json", json.dumps([ROWS["eventgraph"]]))
    assert read_corpus("eden", tmp_path / "eden").language == "no"
    write(tmp_path / "eden/data/train.json", json.dumps([ROWS["eventgraph"]]).replace("5:10", "4:9"))
    with pytest.raises(RolecallError, match='trigger "hired" is given as 4-9'):
        read_corpus("eden", tmp_path / "eden")


@pytest.mark.parametrize(("format", "key"), [("rams", "doc_key"), ("textee", "wnd_id"), ("tabeae", "id")])
def test_rams_in_any_form_is_merged_and_partly_labelled(tmp_path, format, key):
    write_rows(tmp_path / "test.json", [ROWS[format], ROWS[format] | {key: "d2"}])
    [record] = read_corpus("rams", tmp_path).split("test")
    assert (record["id"], record["meta"]["doc_keys"], len(record["events"])) == ("d1", ["d1", "d2"], 2)
    assert has_partial_triggers(record)


@pytest.mark.parametrize(
    "anchor", ['14" END="23">arrested', '15" END="22">\narrested ', '15" END="23"> arrested', '14" END="21">arrested ']
)
def test_white_space_at_the_edge_of_an_ace_extent_is_trimmed(raw_ace, anchor):
    write(raw_ace / "splits/dev.filelist", "X.1")
    write(next(raw_ace.glob("**/timex2norm/*.xml")), APF.replace('15" END="22">arrested', anchor))
    [record] = read_corpus("ace05", raw_ace).split("dev")
    assert record["events"][0]["trigger"] == {"start": 15, "end": 23, "text": "arrested"}
