"""Rival triggers, sentences longer than any in training, and text unlike the training text."""

import json

import cases
import pytest
import tiny

import rolecall

GERMAN = "Die Polizei hat am Montag einen Mann festgenommen."
UNLIKE = "unlike the model's training text"


@pytest.fixture(params=["rose", "noreventgen"])
def checkpoint(request):
    return request.getfixturevalue(f"{request.param}_checkpoint")


def overlaps(record):
    places = {(kind, *trigger) for kind, trigger, _ in tiny.spans(record)}
    return [(a, b) for a in places for b in places if a < b and a[0] == b[0] and b[1] < a[2]]


def test_a_model_that_is_sure_of_every_span_gives_no_overlapping_triggers_unless_it_was_taught_some(rose_checkpoint):
    pipeline = rolecall.load(rose_checkpoint)

    def sure_of_everything(model, inputs, output):
        if output.trigger_logits is not None:
            output.trigger_logits = output.trigger_logits.masked_fill(output.trigger_logits > -1e4, 9.0)
            output.type_logits = output.type_logits.clone().fill_(-9.0)
            output.type_logits[..., 0, 0] = 9.0
        return output

    pipeline.model.register_forward_hook(sure_of_everything)
    found = pipeline("Acme laid off Cy.")
    assert found["events"] and not overlaps(found)
    pipeline.model.config.overlapping_triggers = True
    assert overlaps(pipeline("Acme laid off Cy."))


@pytest.mark.parametrize(("model", "backbone"), [("rose", "encoder"), ("noreventgen", "generator")])
@pytest.mark.parametrize(("second", "expected"), [(("Fire", "laid"), True), (("Quit", "laid"), False)])
def test_training_notes_whether_triggers_of_one_type_overlap(cli, tmp_path, request, model, backbone, second, expected):
    data = tiny.write(tmp_path / "data.jsonl", [tiny.record("Acme laid off Cy.", ("Fire", "laid off"), second)])
    flags = "--backbone", request.getfixturevalue(backbone), "--output-dir", tmp_path / "out", "--max-steps", 1
    assert cli("train", "--model", model, "--dataset", data, *flags).code == 0
    assert json.loads((tmp_path / "out/config.json").read_text())["overlapping_triggers"] is expected


def test_a_sentence_longer_than_any_in_training_is_read_in_pieces_of_a_familiar_length(cli, tmp_path, encoder):
    data = tiny.write(tmp_path / "data.jsonl", [cases.CASES["plain"]])
    cli("train", "--dataset", data, "--backbone", encoder, "--output-dir", tmp_path / "out", "--max-steps", 1)
    rows, width = rolecall.load(tmp_path / "out").processor(cases.RUN_ON * 15)["input_ids"].shape
    assert rows > 1 and 60 < width <= 64 + 2


def test_a_pipeline_warns_once_of_another_language_and_not_of_rare_names(checkpoint, caplog):
    pipeline = rolecall.load(checkpoint)
    pipeline(["Quarzhofen Xylographics hired Wojciech Brzęczyszczykiewicz in Llanfairpwll all day.", "Hi.", ""])
    pipeline([cases.FILLER] * 5 + [GERMAN])
    assert UNLIKE not in caplog.text
    pipeline(GERMAN), pipeline(GERMAN)
    assert caplog.text.count(UNLIKE) == 1


@pytest.mark.parametrize("output", ["out.jsonl", "out/"])
@pytest.mark.parametrize(
    ("texts", "warnings"),
    [([cases.FILLER] + [GERMAN] * 9, 1), (["警方周一在北京逮捕了一名男子。"], 1), ([GERMAN] + [cases.FILLER] * 9, 0)],
)
def test_extract_says_once_when_most_of_its_input_is_unlike(cli, rose_checkpoint, tmp_path, texts, warnings, output):
    file = tiny.write(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    result = cli("extract", rose_checkpoint, file, "-o", f"{tmp_path}/{output}")
    assert (result.code, result.err.count(UNLIKE)) == (0, warnings)
