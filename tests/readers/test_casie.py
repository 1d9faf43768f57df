import zlib
from collections import Counter

import pytest
from format_samples import write_rows

from dataset_scripts.corpora import casie
from rolecall.data.corpus import read_corpus
from rolecall_core.errors import RolecallError

TEXT = "Acme says it was not hacked, so it is safe and no data has leaked"
NUMBERS = range(5, 25)  # in another order as names: 10 comes before 5


def mention(text, start):
    return {"text": text, "startOffset": start, "endOffset": start + len(text)}


def article(number=4, trigger=("hacked", 21), victim=("it", 10), realis="Actual", date="2017_02_3"):
    event = {"type": "Attack", "subtype": "Databreach", "realis": realis, "nugget": mention(*trigger)}
    if victim:
        event["argument"] = [{"type": "Organization", "role": {"type": "Victim"}, **mention(*victim)}]
    return {
        "content": TEXT,
        "sourcefile": f"{number}.txt",
        "cyberevent": {"hopper": [{"index": 0, "events": [event]}]},
        "info": {"title": "Safe", "date": date, "type": "text", "link": "https://example.org/safe"},
    }


def write_copy(folder, monkeypatch):
    """Write a small corpus, and make it the one that counts as complete."""
    for number in NUMBERS:
        write_rows(folder / f"{number}.json", [article(number)])
    monkeypatch.setattr(casie, "ARTICLES", len(NUMBERS))
    monkeypatch.setattr(casie, "NUMBERS_CRC", zlib.crc32(" ".join(map(str, NUMBERS)).encode()))
    return folder


@pytest.fixture
def read(tmp_path):
    return lambda **parts: read_corpus(write_rows(tmp_path / "4.json", [article(**parts)])).split("train")[0]


def test_an_article_becomes_a_record_with_an_iso_date(read, caplog):
    assert read() == {
        "id": "4",
        "text": TEXT,
        "meta": {"title": "Safe", "date": "2017-02-03", "link": "https://example.org/safe"},
        "events": [
            {
                "type": "Databreach",
                "trigger": {"start": 21, "end": 27, "text": "hacked"},
                "arguments": [{"role": "Victim", "start": 10, "end": 12, "text": "it"}],
            }
        ],
    }
    assert read(date="spring")["meta"]["date"] == "spring"
    assert not caplog.text


@pytest.mark.parametrize(("realis", "mark"), [("Generic", "Generic"), ("General", "Generic"), ("Other", "Other")])
def test_an_event_that_is_not_actual_is_marked(read, realis, mark):
    assert read(realis=realis, victim=None)["events"][0]["attributes"] == [mark]


@pytest.mark.parametrize(
    ("given", "found", "note"),
    [
        (("hacked", 22), (21, 27), "up to 3 characters from their offsets: 1"),
        (("it", 12), (10, 12), "up to 3 characters from their offsets: 1"),
        (("hacked", 33), (21, 27), "up to 20 characters from their offsets: 1"),
        (("leaked.", 59), (59, 65), "full stop that the text lacks: 1"),
    ],
)
def test_a_shifted_span_is_repaired_and_counted(read, caplog, given, found, note):
    trigger = read(trigger=given)["events"][0]["trigger"]
    assert (trigger["start"], trigger["end"]) == found
    assert note in caplog.text


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"victim": ("it", 20)}, 'argument "it" is given as 20-22'),
        ({"trigger": ("hacked", 50)}, 'trigger "hacked" is given as 50-56'),
        ({"realis": "Maybe"}, '"Maybe". Make it Actual, Generic or Other'),
    ],
)
def test_an_ambiguous_or_distant_span_or_an_unknown_realis_is_a_fault(read, parts, message):
    with pytest.raises(RolecallError, match=rf"4\.json, line 1: .*{message}"):
        read(**parts)


@pytest.mark.parametrize("data_dir", [".", "CASIE-1", "CASIE-1/data", "CASIE-1/data/annotation"])
def test_articles_are_dealt_into_splits_by_number(tmp_path, monkeypatch, data_dir):
    write_copy(tmp_path / "CASIE-1/data/annotation", monkeypatch)
    splits = read_corpus("casie", tmp_path / data_dir).splits
    assert {split: [int(record["id"]) for record in records] for split, records in splits.items()} == {
        "train": [*range(5, 13), *range(15, 23)],
        "validation": [13, 23],
        "test": [14, 24],
    }


def test_an_incomplete_copy_is_refused(tmp_path, monkeypatch):
    write_copy(tmp_path, monkeypatch)
    (tmp_path / "7.json").write_text("")
    with pytest.raises(RolecallError, match=r"7\.json: the file holds 0 articles"):
        read_corpus("casie", tmp_path)
    (tmp_path / "7.json").rename(tmp_path / "70.json")
    with pytest.raises(RolecallError, match="has other numbers than the 20 of casie"):
        read_corpus("casie", tmp_path)
    (tmp_path / "70.json").unlink()
    with pytest.raises(RolecallError, match="has 19 articles, not the 20 of casie"):
        read_corpus("casie", tmp_path)


def test_the_real_corpus_has_the_known_counts_marks_and_repairs(corpora, caplog):
    splits = read_corpus("casie", corpora / "casie").splits
    events = {split: [event for record in records for event in record["events"]] for split, records in splits.items()}
    assert {
        split: (len(splits[split]), len(found), sum(len(event["arguments"]) for event in found))
        for split, found in events.items()
    } == {"train": (800, 6885, 18302), "validation": (100, 789, 2198), "test": (100, 811, 2201)}
    marks = Counter(tuple(event.get("attributes", ())) for found in events.values() for event in found)
    assert marks == {(): 5253, ("Generic",): 2107, ("Other",): 1125}
    assert [message.split(": ")[1].split(", ")[0] for message in caplog.messages] == ["1,087", "7", "1"]
    numbers = sorted(int(file.stem) for file in (corpora / "casie/data/annotation").iterdir())
    assert [int(record["id"]) for record in splits["train"][::8]] == numbers[::10]
