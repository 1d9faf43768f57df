"""The rehearsal reads a pretended clock here, so nothing depends on the machine's speed."""

import shutil
from itertools import count
from types import SimpleNamespace

import cases
import pytest
import tiny

from rolecall.training.expected_time import describe_duration
from rolecall.training.run import MODELS

NEVER_CHANGED = "--swap-fillers", 0, "--join-sentences", 0


@pytest.fixture
def train(cli, encoder, generator, tmp_path, monkeypatch):
    """Train for 5 steps, on a clock by which all that is timed takes `seconds`."""
    monkeypatch.setattr("rolecall.training.expected_time.LEAST_BATCHES", 5)
    data = tiny.write(tmp_path / "data.jsonl", [cases.CASES["plain"]])

    def run(*flags, seconds=720, model="rose", large=True, out="out"):
        ticks = count()
        clock = SimpleNamespace(perf_counter=lambda: seconds * next(ticks))
        monkeypatch.setattr("rolecall.training.expected_time.time", clock)
        if large:
            monkeypatch.setattr(MODELS[model], "small_width", 16)
        own = "--model", model, "--backbone", encoder if model == "rose" else generator, "--dataset", data
        short = "--max-steps", 5, "--save-steps", 5, "--use-cpu", "--bf16", "false"
        result = cli("train", *own, *short, "--output-dir", tmp_path / out, *flags)
        assert result.code == 0, result.err
        return SimpleNamespace(err=result.err, timed=next(ticks) // 2)

    return run


@pytest.mark.parametrize(
    ("model", "language", "named"),
    [
        ("rose", "en", "sentence-transformers/all-MiniLM-L6-v2 for English, or"),
        ("rose", "no", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2."),
        ("noreventgen", "no", "google-t5/t5-small."),
        ("noreventgen", "de", "google/mt5-small."),
    ],
)
def test_a_long_run_gives_its_time_and_a_backbone_for_the_language_before_its_first_step(train, model, language, named):
    before, _ = train("--language", language, *NEVER_CHANGED, model=model).err.split("Step 1/5")
    assert "expect the 5 steps to take about 2 hours" in before  # a pass and an update for each
    assert f"--backbone {named}" in before


def test_a_small_backbone_gets_the_time_alone_and_accumulated_batches_count(train):
    said = train("--gradient-accumulation-steps", 2, *NEVER_CHANGED, large=False).err
    assert ("about 3 hours" in said, "smaller backbone" in said) == (True, False)


def test_a_short_run_is_told_nothing_and_times_one_batch_at_most(train):
    quick, few_steps = train(seconds=0.1), train("--max-steps", 3, out="few")
    assert (quick.timed, few_steps.timed, "On this CPU" in quick.err + few_steps.err) == (1, 0, False)


def test_a_resumed_run_counts_the_steps_that_are_left_and_keeps_its_backbone(train, tmp_path):
    flags = "--max-steps", 7, "--save-steps", 2, "--save-total-limit", 9
    train(*flags, out="whole")
    shutil.copytree(tmp_path / "whole/checkpoint-2", tmp_path / "out/checkpoint-2")
    said = train(*flags, "--resume-from-checkpoint").err
    assert ("the 5 remaining steps" in said, "smaller backbone" in said) == (True, False)
    assert (tmp_path / "out/model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()


@pytest.mark.parametrize(("model", "dropout"), [("rose", "hidden_dropout_prob"), ("noreventgen", "dropout_rate")])
def test_the_rehearsal_leaves_the_trained_weights_as_they_would_have_been(
    train, cases_folder, tmp_path, monkeypatch, model, dropout
):
    flags = "--dataset", cases_folder / "train.jsonl", "--set", f"backbone.{dropout}=0.2", "--eval-strategy", "no"
    assert train(*flags, model=model, out="rehearsed").timed > 1
    monkeypatch.setattr("rolecall.training.expected_time.LEAST_BATCHES", 1000)
    assert train(*flags, model=model).timed == 0
    assert (tmp_path / "out/model.safetensors").read_bytes() == (tmp_path / "rehearsed/model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("minutes", "said"), [(33, "35 minutes"), (95, "1.5 hours"), (760, "13 hours"), (5000, "3 days")]
)
def test_durations_are_rounded(minutes, said):
    assert describe_duration(60 * minutes) == said
