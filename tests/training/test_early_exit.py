"""Sentences that plainly hold no event leave RoSE's trigger pass early, wherever that was shown to be safe."""

import json
from itertools import product

import pytest
import tiny
import torch
from conftest import run_to_success

import rolecall

NAMES = ("Acme", "Zeta", "Bo", "Cy", "Di", "Rebels", "Oslo", "Bergen")
HIRES = [
    tiny.record(f"{one} hired {other}.", ("Hire", "hired", ("Employer", one), ("Person", other)))
    for one, other in product(NAMES, NAMES)
    if one != other
]
CALM = [tiny.record(f"The weather was calm in {name}{end}.") for name in NAMES for end in ("", " all day")]
TEXTS = [record["text"] for record in (*HIRES[:4], *CALM)]
STRANGE = ["Die Polizei hat am Montag nichts gefunden.", "x = f(3) + 17;", "Pasienten fikk 40 mg."]


def arguments(folder, encoder, hires, *flags):
    tiny.write(folder / "data/train.jsonl", HIRES[::2] + 3 * CALM[::2] + 3 * CALM[3::4])
    tiny.write(folder / "data/validation.jsonl", (HIRES[1::2] * 12)[:hires] + 80 * CALM[1::4])
    return (
        *("train", "--dataset", folder / "data", "--backbone", encoder, "--output-dir", folder / "model"),
        *("--max-steps", 60, "--learning-rate", 5e-3, "--join-sentences", 0, "--bf16", "false"),
        *("--eval-strategy", "no", "--save-strategy", "no", *flags),
    )


@pytest.fixture(scope="module")
def gated(tmp_path_factory, encoder):
    run_to_success(*arguments(folder := tmp_path_factory.mktemp("gated"), encoder, 336))
    return folder / "model"


def rows_that_stay(extract, texts, **options):
    """Count the rows of the trigger pass that reach the trigger head."""
    counts = []

    def count(head, inputs, output):
        counts.append(int(output[0].isfinite().flatten(1).any(1).sum()))

    with extract.model.trigger_head.register_forward_hook(count):
        extract(texts, **options)
    return sum(counts)


def test_training_says_how_many_leave_and_a_model_that_goes_on_from_it_gets_its_own_gate(cli, gated, tmp_path):
    said = cli(*arguments(tmp_path, gated, 336, "--set", "exit_layer=2")).err
    config = json.loads((tmp_path / "model/config.json").read_text())
    share = config["calibration"]["early_exit"]
    assert 0.3 < share <= 320 / 656 + 1e-4
    assert f"Early exit: {share:.0%} of the held-out sentences leave after 2 of 3 layers, with 0 of 336 found" in said


@pytest.mark.parametrize(("hires", "flags", "is_explained"), [(300, (), True), (336, ("--set", "exit_layer=0"), False)])
def test_there_is_no_gate_with_too_few_triggers_or_when_turned_off(cli, gated, tmp_path, hires, flags, is_explained):
    said = cli(*arguments(tmp_path, gated, hires, "--max-steps", 1, *flags)).err
    assert ("Early exit is off: it takes 322 triggers" in said) == is_explained
    extract = rolecall.load(tmp_path / "model")
    assert "events" in extract.model.config.calibration
    assert (extract.model.exit_gate, rows_that_stay(extract, TEXTS)) == (None, len(TEXTS))


def test_eventless_sentences_leave_unless_switched_off(cli, gated, monkeypatch):
    extract = rolecall.load(gated)
    assert 4 <= rows_that_stay(extract, TEXTS) < 10
    assert rows_that_stay(extract, TEXTS, early_exit=False) == len(TEXTS)
    monkeypatch.setattr(type(extract.model.exit_gate), "forward", lambda _, words, is_word: is_word[:, 0] & False)
    for flags, count in ((), 0), (("--no-early-exit",), 1):
        assert len(json.loads(cli("extract", gated, "--text", TEXTS[0], *flags).out)["events"]) == count


@pytest.mark.parametrize("engine", [False, True])
def test_the_same_events_are_found_whether_all_some_or_none_of_a_batch_leave(gated, engine, caplog):
    extract = rolecall.load(gated, engine=engine)
    alike = [CALM[0], tiny.record("Acme hired Bo in Oslo all."), CALM[2]]  # of one length, so that they share a batch
    assert len(extract.processor([record["text"] for record in alike])["attention_mask"].unique()) == 1
    for records in HIRES[:4], CALM, alike:
        found = extract(records)
        assert [len(one["events"]) for one in found] == [one["text"].count("hired") for one in records]
        assert [*map(tiny.spans, found)] == [*map(tiny.spans, extract(records, early_exit=False))]
    assert "PyTorch" not in caplog.text


def test_unfamiliar_text_stays_however_unpromising(gated):
    extract = rolecall.load(gated)
    extract.model.exit_gate.limits[0] = torch.inf
    assert rows_that_stay(extract, STRANGE) == len(STRANGE)
    assert rows_that_stay(extract, TEXTS[4:]) < len(CALM) / 2


def test_the_gate_is_not_used_once_a_threshold_or_the_weights_change(gated):
    extract = rolecall.load(gated)
    config = extract.model.config
    config.trigger_threshold /= 2
    assert rows_that_stay(extract, TEXTS) == len(TEXTS)
    config.trigger_threshold *= 2
    assert rows_that_stay(extract, TEXTS) < len(TEXTS)
    extract.model.trigger_head.is_trigger.bias.data += 1
    assert rows_that_stay(extract, TEXTS) == len(TEXTS)
