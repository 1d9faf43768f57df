"""The `evaluate` modules, loaded as people load them."""

import json
import re
from pathlib import Path

import evaluate
import pytest
import tiny
import torch
from transformers import Trainer, TrainingArguments

import rolecall

TEXT = "Acme hired Bo and fired Cy. Bo left."
BO, OTHER_BO = {"start": 11, "end": 13}, {"start": 28, "end": 30}
GOLD = {
    "text": TEXT,
    "events": [
        {"type": "Hire", "trigger": "hired", "arguments": [{"role": "Org", "text": "Acme"}, {"role": "Person", **BO}]},
        {"type": "Fire", "trigger": "fired", "arguments": [{"role": "Person", "text": "Cy"}]},
    ],
}
# As the pipeline writes it: one role is wrong, "fired" has the wrong type, and Fire is put on another word.
PREDICTED = {
    "text": TEXT,
    "events": [
        {
            "type": "Hire",
            "trigger": {"start": 5, "end": 10, "text": "hired"},
            "arguments": [
                {"role": "Place", "start": 0, "end": 4, "text": "Acme", "score": 0.6},
                {"role": "Person", **BO, "text": "Bo", "score": 0.9},
            ],
            "score": 0.9,
        },
        {"type": "Quit", "trigger": {"start": 18, "end": 23, "text": "fired"}, "arguments": [], "score": 0.5},
        {"type": "Fire", "trigger": {"start": 14, "end": 17, "text": "and"}, "arguments": [], "score": 0.5},
    ],
    "invalid": [{"kind": "argument", "type": "Hire", "role": "Org", "text": "Acne", "sentence": [0, 27]}],
}
COUNTS = {"arg_i": (2, 3, 3), "arg_c": (1, 3, 3), "trg_i": (2, 3, 2), "trg_c": (1, 3, 2), "evt_c": (2, 3, 2)}


@pytest.fixture(scope="module", autouse=True)
def caches(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evaluate.config, "HF_METRICS_CACHE", str(tmp_path_factory.mktemp("metrics")))
        yield


def load(name, **options):
    return evaluate.load(rolecall.metric_path(name), **options)


def counts(values):
    return values["correct"], values["predicted"], values["gold"]


@pytest.mark.parametrize("name", COUNTS)
def test_each_metric_scores_pipeline_output_against_short_form_gold_from_any_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert counts(load(name).compute(predictions=[PREDICTED], references=[GOLD])) == COUNTS[name]


def test_attr_c_refuses_data_without_attributes():
    with pytest.raises(rolecall.RolecallError, match='no event has "attributes"'):
        load("attr_c").compute(predictions=[PREDICTED], references=[GOLD])


@pytest.mark.parametrize("name", [*COUNTS, "attr_c"])
def test_each_cards_example_prints_what_the_card_says(name, capsys):
    card = Path(rolecall.metric_path(name), "README.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    exec(code, {})
    assert code.endswith(f"# {capsys.readouterr().out}")


def test_add_add_batch_and_dataset_rows_accumulate_until_compute(tmp_path):
    tiny.write(tmp_path / "gold.jsonl", [GOLD])
    rows = rolecall.load_dataset(tmp_path / "gold.jsonl")["train"]
    metric = load("arg_c")
    metric.add(prediction=PREDICTED, reference=rows[0])
    metric.add_batch(predictions=iter([{"text": TEXT}]), references=rows)
    assert counts(metric.compute()) == (1, 3, 6)
    assert metric.compute(predictions=rows, references=rows)["f1"] == 1


def test_match_text_is_an_option_of_compute_and_of_load():
    gold, predicted = (
        {"text": TEXT, "events": [{"type": "Hire", "trigger": "hired", "arguments": [{"role": "Person", **at}]}]}
        for at in (BO, OTHER_BO)
    )
    inputs = {"predictions": [predicted], "references": [gold]}
    assert load("arg_c").compute(**inputs)["f1"] == 0
    assert load("arg_c").compute(**inputs, match="text")["f1"] == 1
    assert load("arg_c", match="text").compute(**inputs)["f1"] == 1


def test_combined_metrics_are_named_by_their_keys():
    combined = evaluate.combine([rolecall.metric_path(name) for name in COUNTS])
    combined.add(PREDICTED, GOLD)
    combined.add_batch([PREDICTED], [GOLD])
    scores = combined.compute(match="text")
    assert [scores[f"{name}_correct"] for name in COUNTS] == [4, 2, 4, 2, 4]


def test_a_trainer_logs_the_result_of_compute_metrics(tmp_path):
    class Echo(torch.nn.Linear):
        def forward(self, labels):
            return {"loss": self.weight.sum(), "logits": labels}

    metric = load("trg_c")

    def compute_metrics(output):
        return metric.compute(predictions=[[PREDICTED, GOLD][at] for at in output.predictions], references=[GOLD] * 2)

    trainer = Trainer(Echo(1, 1), TrainingArguments(tmp_path, use_cpu=True), compute_metrics=compute_metrics)
    logged = json.loads(json.dumps(trainer.evaluate([{"labels": 0}, {"labels": 1}])))
    assert (logged["eval_precision"], logged["eval_recall"]) == (3 / 5, 3 / 4)


@pytest.mark.parametrize("name", ["trg_i", "trg_c", "evt_c"])
def test_detection_metrics_refuse_partly_labelled_gold(name):
    with pytest.raises(rolecall.RolecallError, match=f"{name} needs gold that labels every trigger"):
        load(name).compute(predictions=[PREDICTED], references=[GOLD | {"meta": {"partial_triggers": True}}])


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([{"text": TEXT, "events": [{"type": "Hire", "sentence": [0, 27]}]}], "arg_c needs triggers"),
        ([{"text": TEXT, "events": [{"type": "Hire", "trigger": {"start": 5.5, "end": 10}}]}], "prediction 1, event 1"),
        ([PREDICTED] * 2, "2 predictions for 1 references"),
        (PREDICTED, "Expected a list of predictions"),
    ],
)
def test_what_cannot_be_scored_is_an_error_that_leaves_the_metric_usable(predictions, message):
    metric = load("arg_c")
    with pytest.raises(rolecall.RolecallError, match=message):
        metric.compute(predictions=predictions, references=[GOLD])
    assert counts(metric.compute(predictions=[GOLD], references=[GOLD])) == (3, 3, 3)


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(rolecall.RolecallError, match="arg_i, arg_c, trg_i, trg_c, evt_c"):
        rolecall.metric_path("Arg-C")
