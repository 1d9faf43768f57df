"""What users of transformers type without reading the manual."""

import json

import cases
import pytest
import tiny
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer, Trainer, TrainingArguments

import rolecall
from rolecall import RolecallError

RECORDS = [cases.CASES["plain"]]
BACKBONES = [("rose", "encoder"), ("noreventgen", "generator")]


def test_rose_takes_a_tokenizers_batch_and_starts_with_its_backbones_hidden_states(tmp_path):
    backbone = tiny.save_encoder(tmp_path, "bert")
    batch = AutoTokenizer.from_pretrained(backbone)(["Acme hired Bo."], ["Hi."], return_tensors="pt")
    assert batch["token_type_ids"].any()
    model = rolecall.new_model("rose", backbone, RECORDS)[0].eval()
    output = model(**batch, output_hidden_states=True, return_dict=True)
    assert_close(
        output.hidden_states, AutoModel.from_pretrained(backbone)(**batch, output_hidden_states=True).hidden_states
    )
    assert model(**batch).hidden_states is None


def test_noreventgen_takes_a_tokenizers_batch(noreventgen):
    model = noreventgen.model
    batch = noreventgen.tokenizer("Acme hired Bo.", return_tensors="pt", return_token_type_ids=True)
    output = model(**batch, output_hidden_states=True, return_dict=True)
    stock = model.backbone.encoder(batch["input_ids"], output_hidden_states=True)
    assert_close(output.encoder_hidden_states, stock.hidden_states)
    assert output.logits.argmax(-1).tolist() == model.generate(**batch, max_new_tokens=1)[:, 1:].tolist()


@pytest.mark.parametrize("kind", ["rose", "noreventgen"])
def test_without_return_dict_the_outputs_are_a_tuple(kind, request):
    extract = request.getfixturevalue(kind)
    for batch in extract.processor(RECORDS), extract.tokenizer("Hi.", return_tensors="pt"):
        plain, named = extract.model(**batch, return_dict=False), extract.model(**batch)
        assert (type(plain), len(plain)) == (tuple, len(named))
        assert torch.equal(plain[0], named[0])


@pytest.mark.parametrize(("kind", "backbone"), BACKBONES)
def test_a_stock_trainer_reports_the_f1_of_the_pipeline_and_keeps_the_best_step(kind, backbone, request, tmp_path):
    model, processor = rolecall.new_model(kind, request.getfixturevalue(backbone), RECORDS)
    rows = processor.training_rows(RECORDS)
    every = {"eval_strategy": "steps", "eval_steps": 50, "save_steps": 50, "eval_on_start": True}
    best = {"metric_for_best_model": "arg_c", "load_best_model_at_end": True}
    arguments = TrainingArguments(tmp_path, max_steps=100, learning_rate=5e-3, **every, **best)
    trainer = Trainer(model, arguments, processor.collate, rows, rows, processing_class=processor)
    gold = [*RECORDS, tiny.record("Zeta closed.", ("Close", "closed", ("Org", "Zeta")))]
    trainer.add_callback(rolecall.EventCallback(trainer, gold))
    trainer.train()
    logged = [entry["eval_arg_c"] for entry in trainer.state.log_history if "eval_arg_c" in entry]
    found = rolecall.load(model, tokenizer=processor)(gold, given_triggers=kind == "rose")
    metrics = trainer.evaluate()
    assert logged[0] < max(logged) == metrics["eval_arg_c"] == rolecall.score(gold, found)["arg_c"]["f1"] < 1
    assert (len(logged), metrics["eval_loss"] > 0) == (3, True)
    assert "eval_arg_c" not in trainer.evaluate(metric_key_prefix="test")


@pytest.mark.parametrize(("kind", "backbone"), BACKBONES)
def test_new_model_takes_a_schema_as_a_file_a_dict_or_another_models(kind, backbone, request, tmp_path):
    types = {"Hire": {"roles": {"Person": 3, "Employer": 1}, "prompt": "{Employer} hired {Person}"}, "Die": ["Victim"]}
    roles = [{"role": "Person", "slots": 3}, {"role": "Employer", "slots": 1}]
    expected = [
        {"type": "Hire", "roles": roles, "prompt": "{Employer} hired {Person}"},
        {"type": "Die", "roles": [{"role": "Victim", "slots": 1}]},
    ]
    (tmp_path / "schema.yaml").write_text(json.dumps(types))
    for schema in tmp_path / "schema.yaml", str(tmp_path / "schema.yaml"), types, expected:
        model, _ = rolecall.new_model(kind, request.getfixturevalue(backbone), RECORDS, schema=schema)
        assert model.config.schema == expected


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"Die": ["Victim"]}, 'record 1: the schema has no event type "Hire"'),
        ({"Hire": {"roles": {"Person": 99}}}, '^The schema, type Hire: Person has "99" slots'),
        (["Hire"], "a dict such as"),
    ],
)
def test_a_schema_that_does_not_fit_is_refused(encoder, schema, message):
    with pytest.raises(RolecallError, match=message):
        rolecall.new_model("rose", encoder, RECORDS, schema=schema)
