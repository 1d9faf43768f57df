import copy
import json

import pytest
from format_samples import EVENT, ROWS, TEXT, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall.extraction.documents import Documents
from rolecall_core.checks import MAX_CHARACTERS, MAX_EVENTS, check_record
from rolecall_core.errors import RolecallError

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.fixture
def read(tmp_path):
    return lambda *rows, **options: read_corpus(write_rows(tmp_path / "a.json", rows), **options).split("train")


def shouted(value):
    if isinstance(value, dict):
        return {key.upper(): shouted(item) for key, item in value.items()}
    return list(map(shouted, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("format", ROWS)
def test_each_format_is_recognised_or_named_and_gives_the_same_event(read, tmp_path, format):
    [record] = read(ROWS[format])
    assert (record["id"], record["text"], record["events"]) == ("d1", TEXT, [EVENT])
    assert read(ROWS[format], format=format) == [record]
    path = tmp_path / "saved.json"
    path.write_bytes(json.dumps([shouted(ROWS[format])], indent=1).replace("\n", "\r\n").encode("utf-16"))
    assert read_corpus(path, encoding="utf-16").split("train") == [record]
    [given] = Documents([path], keep_events=True, encoding="utf-16")
    assert given["events"] == [EVENT | {"arguments": []}]


def test_tokens_become_words_and_sentences_without_their_white_space(read):
    [record] = read(
        {"doc_key": "a", "sentences": [["Hi", "\n"], [], ["Go", "."]], "events": [[], [], [[[1, 2, "Go"]]]]}
    )
    assert (record["text"], record["words"]) == ("Hi \n Go .", [[0, 2], [5, 7], [8, 9]])
    assert (record["sentences"], record["events"][0]["trigger"]["start"]) == ([[0, 2], [5, 9]], 5)
    assert "sentences" not in read(ROWS["tabeae"])[0]


def test_rams_lines_with_one_text_merge(read):
    other = ROWS["rams"] | {"doc_key": "d2", "evt_triggers": [[0, 0, [["Found", 1.0]]]], "gold_evt_links": []}
    [record] = read(ROWS["rams"], other)
    assert [event["type"] for event in record["events"]] == ["Hire", "Found"]
    assert record["meta"] == {"partial_triggers": True, "doc_keys": ["d1", "d2"]}


def test_phee_keeps_sub_roles_and_marks(read, caplog):
    row, acme = copy.deepcopy(ROWS["phee"]), {"text": [["Acme"]], "start": [[0]]}
    row["annotations"][0]["events"][0] |= {
        "Treatment": acme
        | {"Drug": acme, "Combination": [{"event_type": "Combination", "Trigger": acme, "Drug": acme}]},
        "Negated": acme | {"value": True},
        "Severity": acme | {"value": "Low"},
    }
    [event] = read(row)[0]["events"]
    assert [item["role"] for item in event["arguments"]] == [
        "Person",
        "Treatment",
        "Treatment.Drug",
        "Combination.Drug",
    ]
    assert event["attributes"] == ["Negated", "Severity=Low"]
    assert "covers their parts: 1" in caplog.text


def test_first_rows_without_events_do_not_decide_the_format(read):
    empty = {"sent_id": "d0", "text": "Hi .", "events": []}
    assert [record["id"] for record in read(empty, ROWS["eventgraph"])] == ["d0", "d1"]
    assert read(empty, ROWS["records"])[0]["meta"] == {"sent_id": "d0"}


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        (
            "oneie",
            '"start": 1, "end": 2',
            '"start": 0, "end": 1',
            'trigger "hired" is given as tokens 0-1, but those are "Acme"',
        ),
        ("oneie", '"id": "T1"', '"id": "T2"', 'an argument refers to "T1"'),
        ("eeqa", '"s_start": 7', '"s_start": 0', "trigger is given as tokens 8-8, but those are no words"),
        ("dygie", '[2, 3, "Person"]', '[-2, -1, "Person"]', "argument is given as tokens -2--1"),
        ("dygie", '"events"', '"evnets"', 'a row has no "events"'),
        ("rams", "[[[1, 1], [2", "[[[0, 0], [2", r"a link starts at \[0, 0\]"),
        ("eventgraph", "11:18", "11-18", 'offsets are written "start:end"'),
        ("phee", "[[5]]", "[[6]]", 'trigger "hired" is given as 6-11'),
    ],
)
def test_faulty_row_is_named_with_its_line(read, format, old, new, message):
    with pytest.raises(RolecallError, match=rf"a\.json, line 1: {message}"):
        read(json.loads(json.dumps(ROWS[format]).replace(old, new)))


def test_limits_hold_for_tokenised_rows(read):
    with pytest.raises(RolecallError, match="limit of 5,000,000 characters"):
        read(ROWS["eeqa"] | {"sentence": ["x" * (MAX_CHARACTERS // 2)] * 2})
    with pytest.raises(RolecallError, match="limit of 50,000"):
        read(ROWS["eeqa"] | {"event": [0] * (MAX_EVENTS + 1)})


def test_parquet_shards_are_splits_of_records(tmp_path):
    rows = rolecall.load_dataset(write_rows(tmp_path / "a.jsonl", [ROWS["records"], {"text": "Hi."}]))["train"]
    (tmp_path / "hub/data").mkdir(parents=True)
    for index in range(2):
        rows.select([index]).to_parquet(tmp_path / f"hub/data/test-0000{index}-of-00002.parquet")
    assert read_corpus(tmp_path / "hub").splits == {"test": [ROWS["records"], {"text": "Hi.", "events": []}]}
    with pytest.raises(RolecallError, match="cannot be read as Parquet"):
        read_corpus(tmp_path / "a.jsonl", format="parquet")


def slots(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from slots(item)


@pytest.mark.parametrize("format", ROWS)
def test_any_value_in_any_slot_gives_a_sound_record_or_a_fault(tmp_path, format):
    row, rows = copy.deepcopy(ROWS[format]), []
    for holder, key in list(slots(row)):
        kept = holder[key]
        for holder[key] in None, True, -1, 10**30, 0.5, "", "x", "\ud83d", [], [[]], [None, 1], {}, {"a": 1}:
            rows.append(copy.deepcopy(row))
        holder[key] = kept
    for named in format, None:
        for number, damaged in enumerate([rows] if named else [[row] for row in rows[::7]]):
            path = write_rows(tmp_path / f"{number}.jsonl", [*damaged, {}])
            corpus = read_corpus(path, format=named, keep_faults=True)
            assert all(fault.startswith(f"{path}, line ") for fault in corpus.faults)
            assert all(check_record(record, "") == record for record in corpus.split("train"))


@SEEDED
@given(st.lists(st.text("aø🚨«", min_size=1, max_size=3), min_size=1, max_size=6), st.integers(0, 99), st.data())
def test_token_offsets_select_those_tokens(tmp_path_factory, tokens, first, data):
    start = data.draw(st.integers(0, len(tokens) - 1))
    end = data.draw(st.integers(start, len(tokens) - 1))
    row = {"sentence": tokens, "s_start": first, "event": [[[first + start, first + end, "Hire"]]]}
    [record] = read_corpus(write_rows(tmp_path_factory.getbasetemp() / "tokens.jsonl", [row])).split("train")
    assert record["events"][0]["trigger"]["text"] == " ".join(tokens[start : end + 1])
    assert [record["text"][start:end] for start, end in record["words"]] == tokens


def test_tabeae_quotation_may_stand_one_token_from_its_offsets(read, caplog):
    row = ROWS["tabeae"] | {"context": ["So", *ROWS["tabeae"]["context"]]}
    row["events"] = [{"event_type": "Hire", "trigger": [1, 2, "hired"], "args": []}]
    assert read(row)[0]["events"][0]["trigger"] == {"start": 8, "end": 13, "text": "hired"}
    assert "one token from their offsets, where their text stands: 1" in caplog.text
    for context in ["So", "then", "Acme", "hired"], ["hired", "or", "hired"]:
        with pytest.raises(RolecallError, match="is given as tokens 1-2"):
            read(row | {"context": context})


@pytest.mark.parametrize(
    ("quote", "offsets"), [(" hired", "4:10"), ("hired", "4:11"), ("hired\n", "5:10"), (" hired", "5:11")]
)
def test_white_space_at_the_edge_of_a_quoted_span_is_trimmed(read, quote, offsets):
    event = {"event_type": "Hire", "trigger": [[quote], [offsets]], "arguments": []}
    assert read(ROWS["eventgraph"] | {"events": [event]})[0]["events"][0]["trigger"] == EVENT["trigger"]
