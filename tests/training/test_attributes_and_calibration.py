"""Both models learn the attributes of their training data, and are calibrated on held-out documents."""

import copy
import json
import shutil
from random import Random

import numpy as np
import pytest
import tiny
import torch
from conftest import run_to_success
from transformers import pipeline

import rolecall
from rolecall import RolecallError
from rolecall.training.calibration import fit_line, precision_table


def marked(record, *attributes):
    record["events"][0] |= {"attributes": list(attributes)} if attributes else {}
    return record


ROLES = ("Employer", "Acme"), ("Person", "Bo")
HIRED = tiny.record("Acme hired Bo.", ("Hire", "hired", *ROLES))
# One attribute has the name of a role, and one type has no roles.
TRAINING = [
    HIRED,
    marked(tiny.record("Acme never hired Bo.", ("Hire", "hired", *ROLES)), "Negation"),
    marked(tiny.record("Acme may have hired Bo.", ("Hire", "hired", *ROLES)), "Person", "Speculation"),
    tiny.record("It happened.", ("Happen", "happened")),
    marked(tiny.record("It never happened.", ("Happen", "happened")), "Negation"),
    tiny.record("Hi."),
]
# The training data disagrees about this text, so the model is less sure of it.
DOUBTED = tiny.record("Zeta closed.", ("Close", "closed", ("Org", "Zeta")))
UNLABELLED = {**DOUBTED, "events": []}
VALIDATION = [HIRED] * 45 + [{**HIRED, "events": []}] * 5 + [DOUBTED] * 15 + [UNLABELLED] * 35


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    tiny.write(folder / "train.jsonl", [*TRAINING, *[DOUBTED] * 4, UNLABELLED])
    tiny.write(folder / "validation.jsonl", VALIDATION)
    return folder


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory, data, encoder, generator):
    own_flags = {
        "rose": [encoder, "--max-steps", 200, "--learning-rate", 5e-3, "--set", "token_dropout=0"],
        "noreventgen": [generator, "--max-steps", 400, "--learning-rate", 5e-3],
    }
    folder = tmp_path_factory.mktemp("models")
    for kind, flags in own_flags.items():
        run_to_success(
            *("train", "--model", kind, "--dataset", data, "--output-dir", folder / kind, "--backbone", *flags),
            *("--bf16", "false", "--eval-strategy", "no", "--save-strategy", "no"),
            *("--join-sentences", 0, "--swap-fillers", 0),
        )
    return folder


@pytest.fixture(scope="module", params=["rose", "noreventgen"])
def checkpoint(request, checkpoints):
    return checkpoints / request.param


def attributes(records):
    return [[event.get("attributes") for event in record["events"]] for record in records]


def test_attributes_come_back_from_raw_text_as_in_the_gold(checkpoint):
    found = pipeline("event-extraction", model=checkpoint, trust_remote_code=True)([item["text"] for item in TRAINING])
    assert attributes(found) == attributes(TRAINING)
    assert list(map(tiny.spans, found)) == list(map(tiny.spans, TRAINING))
    assert "Negation, Person, Speculation" in (checkpoint / "README.md").read_text()


def test_given_events_get_predicted_attributes_and_keep_only_those_that_the_model_lacks(checkpoints):
    given = [{**item, "events": [{**item["events"][0], "attributes": ["speculation", "Odd"]}]} for item in TRAINING[:2]]
    found = rolecall.load(checkpoints / "rose")(given, given_triggers=True)
    assert attributes(found) == [[["Odd"]], [["Odd", "Negation"]]]
    assert [record["events"][0]["score"] for record in found] == [1, 1]


def test_evaluate_gives_no_credit_for_attributes_that_came_with_the_triggers(cli, checkpoints, tmp_path):
    gold = tiny.write(tmp_path / "gold.jsonl", [{**HIRED, "events": [{**HIRED["events"][0], "attributes": ["Odd"]}]}])
    scores = json.loads(cli("evaluate", checkpoints / "rose", "--dataset", gold, "--given-triggers", "--json").out)
    assert (scores["attr_c"]["gold"], scores["attr_c"]["predicted"]) == (1, 0)


@pytest.mark.parametrize(("kind", "backbone"), [("rose", "encoder"), ("noreventgen", "generator")])
def test_without_attributes_the_model_and_its_rows_are_those_of_unmarked_data(request, kind, backbone):
    def start(records, **settings):
        torch.manual_seed(0)
        model, processor = rolecall.new_model(kind, request.getfixturevalue(backbone), records, **settings)
        return model.state_dict(), dict(processor(records))

    plain = [{**item, "events": [{**event, "attributes": []} for event in item["events"]]} for item in TRAINING]
    torch.testing.assert_close(start(TRAINING, use_attributes=False), start(plain))


def test_scores_are_the_held_out_precision_and_what_is_found_does_not_change(checkpoint):
    extract, texts = rolecall.load(checkpoint), [HIRED["text"], DOUBTED["text"]]
    found, own = extract(texts), extract(texts, calibrated=False)
    assert list(map(tiny.spans, found)) == list(map(tiny.spans, own))
    assert own[0]["events"][0]["score"] > 0.95
    for record, precision in zip(found, (0.9, 0.3), strict=True):
        [event] = record["events"]
        assert event["score"] == pytest.approx(precision, abs=0.03)
        assert event["arguments"][0]["score"] == pytest.approx(precision, abs=0.06)


def test_a_least_precision_keeps_the_surer_events_and_says_what_that_costs(cli, checkpoint, data):
    result = cli("evaluate", checkpoint, "--dataset", data, "--split", "validation", "--min-precision", 0.85, "--json")
    scores = json.loads(result.out)["trg_c"]
    assert (scores["precision"], scores["recall"]) == (0.9, 0.75)
    assert "precision of 90%, and recall fell from 100% to 75%" in " ".join(result.err.split())
    for flags in ("--min-precision", 0.85), ("--min-score", 0.5):
        lines = cli("extract", checkpoint, "--text", HIRED["text"], "--text", DOUBTED["text"], *flags).out.splitlines()
        assert [len(json.loads(line)["events"]) for line in lines] == [1, 0]
    refused = cli("extract", checkpoint, "--text", "Hi.", "--min-precision", 0.95)
    assert (refused.code, "The best was 0.9:" in " ".join(refused.err.split())) == (1, True)


def test_shards_of_another_least_precision_are_not_mixed(cli, checkpoints, data, tmp_path):
    flags = "extract", checkpoints / "rose", data / "train.jsonl", "-o", tmp_path / "events"
    assert cli(*flags, "--min-precision", 0.85).code == 0
    assert "min_precision = 0.85" in " ".join(cli(*flags).err.split())


def test_the_pipelines_least_score_applies_to_arguments_too(checkpoints):
    extract = rolecall.load(checkpoints / "rose")
    assert extract(DOUBTED["text"], min_score=0.5)["events"] == []
    extract.model.config.calibration["arguments"] = [0.05, -3]
    assert tiny.spans(extract(HIRED["text"], min_score=0.5)) == [("Hire", (5, 10), [])]
    for options in {"min_score": 50}, {"min_score": "0.5"}, {"min_precision": 0.5, "given_triggers": True}:
        with pytest.raises(RolecallError):
            extract(HIRED, **options)


def test_decoding_that_was_not_calibrated_has_no_known_precision(checkpoints):
    rose, generator = (rolecall.load(checkpoints / kind) for kind in ("rose", "noreventgen"))
    calibrated = generator(HIRED)
    rose.model.config.trigger_threshold, generator.model.config.constrained = 0.02, False
    for extract in rose, generator:
        with pytest.raises(RolecallError, match="No precision is known"):
            extract("Hi.", min_precision=0.5)
    assert generator(HIRED)["events"][0]["score"] > 0.95 > calibrated["events"][0]["score"]
    assert generator(HIRED, constrained=True, min_precision=0.5) == calibrated


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_new_weights_drop_the_calibration_and_new_settings_or_rounding_keep_it(checkpoints, tmp_path, dtype):
    extract = rolecall.load(shutil.copytree(checkpoints / "rose", tmp_path / "model"))
    extract.model.to(dtype).config.argument_threshold = 0.3
    extract.save_pretrained(tmp_path / "model")
    assert rolecall.load(tmp_path / "model").model.config.calibration
    with torch.no_grad():
        extract.model.trigger_head.is_trigger.bias += 1
    assert rolecall.load(copy.deepcopy(extract.model)).model.config.calibration == {}
    extract.save_pretrained(tmp_path / "model")
    assert rolecall.load(tmp_path / "model").model.config.calibration == {}


def test_with_few_held_out_events_scores_are_left_alone_and_training_says_so(cli, encoder, tmp_path):
    for split in "train", "validation":
        tiny.write(tmp_path / "data" / f"{split}.jsonl", TRAINING)
    flags = "--backbone", encoder, "--output-dir", tmp_path / "out", "--max-steps", 1
    assert "Scores are not calibrated" in cli("train", "--dataset", tmp_path / "data", *flags).err
    assert "--min-score" in cli("extract", tmp_path / "out", "--text", "Hi.", "--min-precision", 0.5).err


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_recovers_a_known_map_and_its_table_counts_rightly(seed):
    random = Random(seed)
    odds = [random.uniform(-2, 12) for _ in range(4000)]
    judged = [(1 / (1 + np.exp(-x)), random.random() < 1 / (1 + np.exp(1 - 0.3 * x))) for x in odds]
    slope, intercept = fit_line(judged)
    assert (slope, intercept) == (pytest.approx(0.3, abs=0.04), pytest.approx(-1, abs=0.2))
    assert fit_line([(score, not right) for score, right in judged])[0] > 0
    for least, precision, recall in precision_table(judged, 5000):
        kept = [right for score, right in judged if score >= least]
        assert len(kept) >= 20
        assert (precision, recall) == pytest.approx((sum(kept) / len(kept), sum(kept) / 5000), abs=1e-4)
