"""A folder of shards: what opens it, and what it survives."""

import errno
import json
import os
import signal
import subprocess
import sys
from subprocess import PIPE

import cases
import datasets
import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest
import tiny
from filelock import FileLock

import rolecall
from rolecall.extraction.extractor import Extractor

PLAIN = cases.CASES["plain"]
DOCUMENTS = [{"id": f"{n:03}", "text": PLAIN["text"] if n % 100 == 1 else "", "n": n} for n in range(2100)]
KILLED_IN_THE_SECOND_SHARD = """
import os, signal, sys, pyarrow.parquet as pq, rolecall.cli
write, calls = pq.write_table, []
def write_and_die(table, stream, **options):
    calls.append(write(table, stream, **options))
    if len(calls) == 2:
        stream.truncate(100)
        os.kill(os.getpid(), signal.SIGKILL)
pq.write_table = write_and_die
rolecall.cli.main()
"""


@pytest.fixture
def extract(cli, rose_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.write(tmp_path / "in.jsonl", DOCUMENTS)
    return lambda *flags, model=rose_checkpoint, source="in.jsonl", output="events/", **options: cli(
        "extract", model, source, "-o", output, *flags, **options
    )


def state(folder):
    return {file.name: (file.stat().st_ino, file.read_bytes()) for file in folder.glob("*.parquet")}


@pytest.mark.parametrize("model", ["rose", "noreventgen"])
def test_pandas_duckdb_and_datasets_open_the_folder(extract, tmp_path, request, model):
    with (tmp_path / "in.jsonl").open("a") as file:
        file.write("a bad row\n")
    result = extract(model=request.getfixturevalue(f"{model}_checkpoint"))
    assert (result.code, "2,100 documents with 21 events" in result.err) == (3, True), result.err
    assert [pq.read_metadata(file).num_rows for file in sorted(tmp_path.glob("events/*.parquet"))] == [1000, 1000, 100]
    ids = [item["id"] for item in DOCUMENTS]
    assert list(pd.read_parquet("events")["id"]) == ids
    assert duckdb.sql("SELECT count(*), sum(len(events)) FROM 'events/*.parquet'").fetchall() == [(2100, 21)]
    assert list(datasets.load_dataset(str(tmp_path / "events"), cache_dir=tmp_path / "cache")["train"]["id"]) == ids
    found = rolecall.load_dataset("events")["train"][1001]
    assert (tiny.spans(found), found["meta"]) == (tiny.spans(PLAIN), '{"n": 1001}')


def test_a_killed_run_resumes_with_each_document_once(extract, rose_checkpoint, tmp_path):
    command = [sys.executable, "-c", KILLED_IN_THE_SECOND_SHARD, "extract", rose_checkpoint, "in.jsonl", "-o", "events"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    before = state(tmp_path / "events")
    assert list(before) == ["part-000000.parquet"]
    with pytest.raises(rolecall.RolecallError, match="1 of its 3 shards"):
        rolecall.load_dataset("events")
    assert "Kept 1,000 documents" in extract().err
    assert before.items() < state(tmp_path / "events").items()
    assert not list(tmp_path.glob("events/.*.partial*"))
    extract(output="unbroken")
    assert pq.read_table("events") == pq.read_table("unbroken")


@pytest.mark.parametrize(("command", "output"), [("convert", "out [1].jsonl"), ("report", "out.html")])
def test_a_killed_runs_drafts_are_removed_and_a_live_runs_are_not(cli, tmp_path, command, output):
    waits = "import os; os.fsync = lambda _: (print(flush=True), input()); from rolecall.cli import main; main()"
    arguments = [command, tiny.write(tmp_path / "a.jsonl", [PLAIN]), "-o", tmp_path / output]
    (tmp_path / ".out.mine.partial").write_text("kept")
    with subprocess.Popen([sys.executable, "-c", waits, *arguments], stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        drafts = set(tmp_path.glob(".*"))
        assert (cli(*arguments).code, len(drafts) > 1, set(tmp_path.glob(".*"))) == (0, True, drafts)
        other.kill()
    assert (cli(*arguments).code, [path.name for path in tmp_path.glob(".*")]) == (0, [".out.mine.partial"])


def test_a_full_disk_is_named_and_the_run_resumes(extract, tmp_path, monkeypatch):
    def sync_until_full(_):
        if (tmp_path / "events/part-000000.parquet").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync_until_full)
        result = extract()
    assert (result.code, "No space left on device: 'events/part-000001.parquet'" in result.err) == (1, True)
    assert extract().code == 0
    assert pq.read_table("events")["id"].to_pylist() == [item["id"] for item in DOCUMENTS]


def test_a_damaged_shard_is_written_again_also_from_a_pipe(extract, tmp_path):
    lines, shard = (tmp_path / "in.jsonl").read_text(), tmp_path / "events/part-000001.parquet"
    extract(source="-", stdin=lines)
    whole = shard.read_bytes()
    shard.write_bytes(whole[:50])
    assert "other input" in extract(source="-", stdin=lines.replace('"2099"', '"x"')).err
    assert "Kept 1,100 documents" in extract(source="-", stdin=lines).err
    assert shard.read_bytes() == whole


def test_a_changed_run_is_refused_until_it_may_overwrite(extract, noreventgen_checkpoint, tmp_path):
    extract()
    before = state(tmp_path / "events")
    edited = tiny.write(tmp_path / "edited.jsonl", [*DOCUMENTS[:-1], DOCUMENTS[-1] | {"n": 0}])
    for result, cause in [
        (extract(model=noreventgen_checkpoint), "another model"),
        (extract(source=edited), "other input"),
        (extract("--min-score", 0.5), "min_score"),
        (extract("--limit", 5), "limit"),
        (extract("--overwrite", "--unconstrained"), "has no option"),
    ]:
        assert (result.code, cause in result.err) == (1, True), result.err
    assert extract("--batch-size", 2).code == 0
    assert state(tmp_path / "events") == before
    assert extract("--limit", 5, "--overwrite").code == 0
    assert len(pq.read_table("events")) == 5


def test_input_that_changes_during_the_run_is_not_mixed_in(extract, tmp_path, monkeypatch):
    edited = [*DOCUMENTS[:1500], {"text": "New."}, *DOCUMENTS[1500:]]
    monkeypatch.setattr(Extractor, "warm_up", lambda _: tiny.write(tmp_path / "in.jsonl", edited))
    assert "input changed" in extract().err
    assert len(pq.read_table("events")) == 1000


def test_a_folder_of_other_files_of_another_run_or_of_a_newer_format_is_left_alone(extract, cli, tmp_path):
    mine = tiny.write(tmp_path / "mine/part-000000.parquet", [PLAIN])
    tiny.write(tmp_path / "mine/_manifest.json", [{"format_version": 1}])
    assert "holds other files" in extract("--overwrite", output="mine").err
    assert json.loads(mine.read_text()) == PLAIN
    extract()
    with FileLock(tmp_path / "events/.lock"):
        assert "Another run" in extract("--overwrite").err
    manifest = tmp_path / "events/_manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    for result in extract(), cli("report", "events"), cli("view", "events"), cli("convert", "events"):
        assert (result.code, "Upgrade rolecall" in result.err) == (1, True)


def test_a_limit_takes_the_first_documents_and_projects_the_time_for_all(extract, tmp_path):
    result = extract("--limit", 3, output="sample.jsonl")
    assert [json.loads(line)["id"] for line in (tmp_path / "sample.jsonl").read_text().splitlines()] == [
        "000",
        "001",
        "002",
    ]
    assert "Projected time for all 2,100 documents" in result.err


def test_min_score_keeps_what_scores_as_much_and_every_document(cli, rose, rose_checkpoint, tmp_path):
    texts = [PLAIN["text"], "Acme hired Bo, and Zeta hired Cy.", "Zeta hired Oslo, and shelled Acme.", "Bo hired."]
    found = rose(texts)
    scores = sorted(item["score"] for record in found for e in record["events"] for item in [e, *e["arguments"]])
    least, source = scores[len(scores) // 2], tiny.write(tmp_path / "in.jsonl", texts)
    kept = map(json.loads, cli("extract", rose_checkpoint, source, "--min-score", least).out.splitlines())
    assert scores[0] < least
    for record, filtered in zip(found, kept, strict=True):
        events = [event for event in record["events"] if event["score"] >= least]
        assert [event["trigger"] for event in filtered["events"]] == [event["trigger"] for event in events]
        assert [event["arguments"] for event in filtered["events"]] == [
            [argument for argument in event["arguments"] if argument["score"] >= least] for event in events
        ]
