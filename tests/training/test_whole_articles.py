"""Training on text in which most sentences hold no event, and what is said when it yields nothing."""

import json
from pathlib import Path

import cases
import pytest
import tiny
import torch

import rolecall
from rolecall.training.thinning import thinned

ARTICLE = tiny.record("Hi. " * 7 + "Acme hired Bo.", cases.HIRE)


@pytest.fixture
def train(cli, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(records, *flags, validation=()):
        for split, own in {"train": records, "validation": validation}.items():
            if own:
                tiny.write(Path("data", f"{split}.jsonl"), own)
        result = cli(
            "train",
            "--dataset",
            "data",
            "--backbone",
            encoder,
            "--output-dir",
            "out",
            "--overwrite",
            "--bf16",
            "false",
            *flags,
        )
        return " ".join(result.err.split())

    return run


@pytest.mark.parametrize("one_in", [2, 3, 4, 50])
def test_thinning_leaves_the_loss_as_it_was_so_events_seem_no_commoner(encoder, one_in):
    model, processor = rolecall.new_model("rose", encoder, [ARTICLE])
    rows = processor.training_rows([ARTICLE])
    fewer = thinned(rows, one_in)
    assert len(fewer) == 2 + -(-7 // one_in)
    whole, thin = (model.eval()(**processor.collate(each), num_items_in_batch=1).loss for each in (rows, fewer))
    torch.testing.assert_close(thin, whole)


@pytest.mark.parametrize(("record", "one_in", "steps"), [(ARTICLE, 4, 4), (cases.CASES["plain"], 1, 2)])
def test_only_data_with_many_eventless_sentences_is_thinned(train, record, one_in, steps):
    assert f"Step {steps}/{steps}" in train([record] * 8, "--num-train-epochs", 1)
    assert json.loads(Path("out/config.json").read_text())["provenance"]["settings"]["thin_eventless"] == one_in


def test_a_useless_model_is_blamed_on_its_steps_or_its_examples(train):
    unlike = [tiny.record("Rebels shelled Oslo.", ("Hire", "Oslo", ("Person", "shelled")))]
    for validation in (), unlike:
        said = train([cases.CASES["plain"]], "--max-steps", 1, "--learning-rate", 0, validation=validation)
        assert "of little use" in said
        assert "cause is too few steps. It had 1:" in said
    enough = "--max-steps", 80, "--eval-steps", 80, "--learning-rate", 1e-2, "--join-sentences", 0
    said = train([cases.CASES["plain"]], *enough, validation=unlike)
    assert "cause is too few examples. These types have fewer than 50 events, so label more of them: Hire (1)." in said
    assert "of little use" not in train([cases.CASES["plain"]], *enough, validation=[cases.CASES["plain"]])
