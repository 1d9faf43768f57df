import pytest

from rolecall.data import read_corpus
from rolecall_core.errors import RolecallError


def test_real_corpus_has_the_known_counts_and_roles(corpora):
    corpus = read_corpus("mlee", corpora / "mlee")
    counts, roles = {}, set()
    for split, records in corpus.splits.items():
        events = [event for record in records for event in record["events"]]
        counts[split] = (len(records), len(events), sum(len(event["arguments"]) for event in events))
        roles |= {argument["role"] for event in events for argument in event["arguments"]}
        for record in records:
            spans = [span for event in record["events"] for span in (event["trigger"], *event["arguments"])]
            assert all(record["text"][span["start"] : span["end"]] == span["text"] for span in spans)
    assert counts == {"train": (131, 3297, 4248), "validation": (44, 1175, 1579), "test": (87, 2206, 2772)}
    assert roles == {"Theme", "Cause", "Instrument", "Participant", "Site", "CSite", "AtLoc", "FromLoc", "ToLoc"}
    assert len({record["id"] for records in corpus.splits.values() for record in records}) == 262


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


def test_missing_copy_names_the_publisher_and_the_flag(tmp_path):
    for data_dir in (None, tmp_path, tmp_path / "absent"):
        with pytest.raises(RolecallError, match=r"nactem\.ac\.uk.*--data-dir"):
            read_corpus("mlee", data_dir)
