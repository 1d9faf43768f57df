"""What release 0.1.0 stored opens whole. `make_format_1.py` says how these files were made."""

import json
import shutil
from pathlib import Path

import pytest
import tiny
from safetensors.torch import load_file
from transformers import pipeline

import rolecall

CHECKPOINTS = ["rose-bert", "rose-roberta", "noreventgen"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def settings(folder):
    return json.loads(Path(folder, "config.json").read_text())


def assert_same_events(found, expected):
    def scores(records):
        return [
            item["score"] for record in records for event in record["events"] for item in (event, *event["arguments"])
        ]

    assert sum(len(record["events"]) for record in expected) > 10
    assert [tiny.spans(record) for record in found] == [tiny.spans(record) for record in expected]
    assert scores(found) == pytest.approx(scores(expected), abs=1e-3)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_gives_the_same_spans_and_scores_and_saves_as_format_2(stored, name, caplog):
    texts, extract = [record["text"] for record in stored[name]], rolecall.load(name)
    assert_same_events(extract(texts), stored[name])
    for folder in shutil.copytree(name, "in place"), "again":
        extract.save_pretrained(folder)
        assert "format_version: 2" in Path(folder, "README.md").read_text()
    assert (settings(name)["format_version"], settings("again")["format_version"]) == (1, 2)
    assert "changed" not in settings("again")["provenance"]
    old, new = (load_file(Path(folder, "model.safetensors")) for folder in (name, "again"))
    assert len(old) == len(new)
    assert not [key for key in new if key.startswith("encoder.")]
    assert_same_events(pipeline("event-extraction", model="again", trust_remote_code=True)(texts), stored[name])
    assert "other code" not in caplog.text


def test_a_checkpoint_still_runs_its_own_code_after_its_settings_are_saved_again(stored, cli):
    rolecall.RoseConfig.from_pretrained("rose-roberta").save_pretrained("rose-roberta")
    for flags in [], ["--trust-remote-code", "--min-score", 0.001]:
        lines = cli("extract", "rose-roberta", "labels.jsonl", *flags).out.splitlines()
        assert_same_events(list(map(json.loads, lines)), stored["rose-roberta"])


def test_a_stopped_run_resumes_to_the_weights_of_the_unbroken_one(stored, cli):
    result = cli(
        *("train", "--output-dir", "stopped", "--backbone", "roberta", "--dataset", "labels.jsonl", "--bf16", "false"),
        *("--eval-strategy", "no", "--max-steps", 6, "--set", "cross_attention=true", "--learning-rate", 3e-3),
        *("--save-steps", 3, "--resume-from-checkpoint"),
    )
    assert result.code == 0, result.err
    assert settings("stopped")["probe"] == pytest.approx(stored["probe of the unbroken run"], abs=1e-3)
    assert settings("stopped/checkpoint-3")["probe"] != pytest.approx(settings("stopped")["probe"], abs=1e-2)


def test_a_folder_of_shards_opens_in_each_command_that_reads_one(stored, cli):
    assert cli("convert", "shards", "-o", "events.jsonl").code == 0
    assert_same_events(list(map(json.loads, Path("events.jsonl").read_text().splitlines())), stored["rose-bert"])
    for command in "report", "view":
        assert cli(command, "shards", "-o", f"{command}.html").code == 0
        assert "shelled" in Path(f"{command}.html").read_text()
