"""Training on a disk that fills up, across an upgrade, and with its output in a log file."""

import json
import resource
import shutil
from contextlib import contextmanager

import pytest

import rolecall
from rolecall.training.trainer import EventTrainerMixin


@contextmanager
def largest_file(size):
    """The system refuses longer files, which each library that writes one meets as it does a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def train(cli, encoder, cases_folder, tmp_path):
    common = "--dataset", cases_folder, "--backbone", encoder, "--output-dir", tmp_path, "--eval-strategy", "no"
    return lambda *flags: cli("train", *common, "--max-steps", 4, *flags)


@pytest.mark.parametrize("size", [1000, 200_000, 400_000], ids=["code", "weights", "optimizer"])
def test_a_full_disk_is_named_and_the_same_command_works_once_there_is_room(train, tmp_path, size):
    with largest_file(size):
        result = train()
    assert result.code == 1
    assert f"could not save to {tmp_path}" in result.err
    assert "make room, and train again" in result.err
    assert train().code == 0


def test_a_disk_that_fills_at_the_last_save_leaves_a_run_that_resumes(train, tmp_path, monkeypatch):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with largest_file(before[0]), monkeypatch.context() as patch:
        fill = lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, before[1]))  # noqa: E731
        patch.setattr(EventTrainerMixin, "calibrate", fill)
        result = train()
    assert "--resume-from-checkpoint to go on from checkpoint-4" in result.err
    assert [file.name for file in tmp_path.iterdir()] == ["checkpoint-4"]
    assert train("--resume-from-checkpoint").code == 0


def test_a_run_that_an_earlier_release_began_resumes_without_what_was_added_since(train, tmp_path):
    earlier = "--set", "max_sentence_tokens=0", "--join-sentences", 0
    assert train("--save-steps", 2, *earlier).code == 0
    whole, stopped = rolecall.load(tmp_path).model, tmp_path / "checkpoint-2"
    settings = json.loads((stopped / "config.json").read_text()) | {"training_data": whole.config.training_data}
    del settings["max_sentence_tokens"], settings["tokens_per_word"]
    del settings["provenance"]["settings"]["join_sentences"]
    (stopped / "config.json").write_text(json.dumps(settings))
    shutil.rmtree(stopped / ".cache")
    assert train("--output-dir", tmp_path / "resumed", "--resume-from-checkpoint", stopped).code == 0
    assert (tmp_path / "resumed/model.safetensors").read_bytes() == (tmp_path / "model.safetensors").read_bytes()


def test_a_log_file_gets_a_line_at_the_first_step_and_then_one_each_interval(train, monkeypatch):
    assert "Step 1/4: training has begun" in train().err
    monkeypatch.setattr("rolecall.training.progress.SECONDS_BETWEEN_LINES", -1)
    lines = [line for line in train("--overwrite").err.splitlines() if line.startswith("Step")]
    assert {line.split(":")[0] for line in lines} == {f"Step {step}/4" for step in (1, 2, 3, 4)}
    assert lines[1].endswith("min left")
