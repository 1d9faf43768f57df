import json

import pytest
import tiny
from format_samples import ROWS, write_rows

SHORT = '{"text": "Blåbær hired Bo.", "events": [{"type": "Hire", "trigger": "hired"}]}\n'
COMPLETE = {
    "text": "Blåbær hired Bo.",
    "events": [{"type": "Hire", "trigger": {"start": 7, "end": 12, "text": "hired"}, "arguments": []}],
}


def test_standard_input_comes_out_with_offsets(cli):
    result = cli("convert", "-", stdin="\ufeff" + SHORT)
    assert (result.code, json.loads(result.out), result.err) == (0, COMPLETE, "")


def test_faulty_line_gives_one_message_and_no_output(cli):
    result = cli("convert", "-", stdin=SHORT + "{")
    assert (result.code, result.out) == (1, "")
    assert "standard input, line 2" in result.err


def test_one_of_several_splits_must_be_chosen(cli, tmp_path):
    (tmp_path / "train.jsonl").write_text('{"text": "Hi."}')
    (tmp_path / "dev.jsonl").write_text(SHORT, encoding="utf-8")
    result = cli("convert", tmp_path)
    assert result.code == 1
    assert "train, validation. Choose one with --split" in result.err
    output = tmp_path / "out" / "dev.jsonl"
    result = cli("convert", tmp_path, "--split", "dev", "-o", output)
    assert (result.code, result.out, json.loads(output.read_bytes())) == (0, "", COMPLETE)


def test_input_is_never_overwritten(cli, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text(SHORT, encoding="utf-8")
    assert cli("convert", path, "-o", path).code == 1
    assert path.read_text(encoding="utf-8") == SHORT


def test_named_corpus_is_never_overwritten(cli, tmp_path):
    path = write_rows(tmp_path / "test.jsonlines", [ROWS["rams"]])
    result = cli("convert", "rams", "--data-dir", tmp_path, "-o", path)
    assert (result.code, json.loads(path.read_bytes())) == (1, ROWS["rams"])


TEXT = "Acme hired Bo, and Bo  Lee fired Acme."
HIRE, FIRE = ("Hire", "hired", ("Employer", "Acme")), ("Fire", "fired", ("Employer", "Bo  Lee"), ("Person", "Acme"))


@pytest.fixture
def archive(tmp_path):
    records = [
        tiny.record(TEXT, HIRE, FIRE, id="a", meta={"date": "31.01.2024 23:00", "tags": ["Work"]}),
        tiny.record(TEXT, HIRE, id="b", meta={"date": "01.02.2024", "tags": "news"}),
        tiny.record(TEXT, id="c", meta={"date": "02.01.2025"}),
        tiny.record(TEXT, FIRE, id="d"),
    ]
    records[1]["events"][0]["attributes"], records[3]["events"][0]["score"] = ["Negation"], 0.2
    return tiny.write(tmp_path / "archive.jsonl", records)


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        (["--type", "hire"], ["a Hire", "b Hire"]),
        (["--type", "Hire", "--type", "Fire"], ["a Hire Fire", "b Hire", "d Fire"]),
        (["--trigger", "FIRED", "--min-score", 0.5], ["a Fire"]),
        (["--role", "Person"], ["a Fire", "d Fire"]),
        (["--filler", "bo lee"], ["a Fire", "d Fire"]),
        (["--filler", "Bo"], []),
        (["--role", "Employer", "--filler", "acme"], ["a Hire", "b Hire"]),
        (["--attribute", "negation"], ["b Hire"]),
        (["--type", "Hire", "--without-attribute", "Negation"], ["a Hire"]),
        (["--date", "2024"], ["a Hire Fire", "b Hire"]),
        (["--date", "..2024-01"], ["a Hire Fire"]),
        (["--date", "2024-02-01.."], ["b Hire", "c"]),
        (["--date", "2024-02..2025-01-01"], ["b Hire"]),
        (["--tag", "work", "--type", "Fire"], ["a Fire"]),
    ],
)
def test_filters_keep_the_matching_events_in_their_documents(cli, archive, flags, kept):
    result = cli("convert", archive, *flags)
    records = map(json.loads, result.out.splitlines())
    assert [" ".join([each["id"], *(event["type"] for event in each["events"])]) for each in records] == kept
    assert (result.code, f"match {len(kept)} of the 4 documents" in result.err) == (0, True)


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--type", "Hrie"], 0, 'No event has the type "Hrie". The events have: "Fire", "Hire".'),
        *((["--date", date], 1, "is no period") for date in ("March", "2024-13", "2025..2024", "..", "")),
        (["--date", "2024", "--date-column", "none"], 1, "needs a column of dates"),
        (["--date-format", "dmy"], 1, "go with --date"),
        (["--tag", "a", "--tag-column", "topic"], 1, 'no column "topic"'),
    ],
)
def test_a_mistaken_filter_is_named(cli, archive, flags, code, message):
    result = cli("convert", archive, *flags)
    assert (result.code, result.out, message in result.err) == (code, "", True)
