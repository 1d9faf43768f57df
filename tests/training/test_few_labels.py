"""Weak labels, going on from a checkpoint, and validation that an unreviewed file cannot flatter."""

import json
import shutil
from pathlib import Path

import cases
import pytest
import tiny
import torch

import rolecall
from rolecall.data.held_out import doubt_about, hold_out
from rolecall.data.repeats import KnownTexts
from rolecall.data.training_data import describe, text_digest, trained_digests


def hiring(number, score=None, text="Acme hired Bo on day {}."):
    record = tiny.record(text.format(number), cases.HIRE)
    record["events"][0] |= {} if score is None else {"score": score}
    return record


DEAL = tiny.record("Zeta bought Acme.", ("Deal", "bought", ("Buyer", "Zeta"), ("Bought", "Acme")))


@pytest.fixture
def train(cli, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(records, *flags, backbone=encoder, steps=1):
        data = tiny.write(Path("labels.jsonl"), records) if isinstance(records, list) else records
        result = cli(
            "train", "--dataset", data, "--backbone", backbone, "--output-dir", "out", "--max-steps", steps, *flags
        )
        result.err = " ".join(result.err.split())
        return result

    return run


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/format_1.zip", tmp_path / "released")
    return tmp_path / "released"


@pytest.mark.parametrize("kind", ["rose", "noreventgen"])
def test_weak_labels_are_learnt_and_counted_apart_and_never_repeat_a_labelled_text(train, encoder, generator, kind):
    passage = "Acme hired Bo after very long talks in Oslo {}."
    for split, records in {"train": [hiring(1)], "validation": [hiring(2)], "test": [hiring(3, text=passage)]}.items():
        tiny.write(Path("data", f"{split}.jsonl"), records)
    repeats = [
        hiring(1),
        hiring(2, text="<p>Acme  hired Bo on DAY {}.</p>"),
        hiring(3, text=cases.FILLER * 9 + passage),
    ]
    tiny.write(Path("weak.jsonl"), [*repeats, DEAL, hiring(4, 0.9)])
    flags = (
        "--model",
        kind,
        "--weak-labels",
        "weak.jsonl",
        "--learning-rate",
        1e-2,
        "--eval-steps",
        120,
        "--bf16",
        "false",
    )
    result = train("data", *flags, "--join-sentences", 0, backbone=encoder if kind == "rose" else generator, steps=120)
    assert "Adding 2 weakly labelled documents. Left out 3 that repeat" in result.err
    assert tiny.spans(rolecall.load("out")(DEAL["text"])) == tiny.spans(DEAL)
    card = Path("out/README.md").read_text()
    assert ("Data: 1 documents" in card, "Also 2 model-labelled" in card, "not to be trusted" in card) == (
        True,
        True,
        False,
    )


def test_weak_labels_do_not_change_which_documents_are_held_out(train, cli):
    labelled = [hiring(number) for number in range(20)]
    weak = tiny.write(Path("weak.jsonl"), [hiring(number) for number in range(100, 200)])
    assert "2 of the 20 documents are held out" in train(labelled, "--weak-labels", weak).err
    cli("evaluate", "out", "--dataset", "labels.jsonl", "-o", "scored")
    scored = [json.loads(line)["text"] for line in Path("scored/gold.jsonl").read_text().splitlines()]
    assert scored == [labelled[index]["text"] for index in hold_out(labelled)]
    assert "at least 100 of these 100" in " ".join(cli("evaluate", "out", "--dataset", weak).err.split())
    assert "Give --weak-labels other texts" in train(labelled, "--weak-labels", "labels.jsonl", "--overwrite").err


def test_documents_without_a_models_scores_are_held_out_where_there_are_enough():
    checked = [hiring(number) for number in range(30)]
    unchecked = [hiring(number, 0.9) for number in range(30, 200)]
    nothing_found = [tiny.record(f"Hi {number}.") for number in range(200)]
    held_out = hold_out([*checked, *unchecked, *nothing_found])
    assert [sum(index in part for index in held_out) for part in (range(30), range(30, 200), range(200, 400))] == [
        15,
        0,
        15,
    ]
    assert len(hold_out([*checked[:5], *unchecked])) == 17


def test_validation_on_a_models_own_predictions_is_said_not_to_be_trusted(train, cli):
    result = train([hiring(number, 0.9) for number in range(20)])
    assert "not to be trusted: 2 of the 2 documents have a model's labels" in result.err
    card = Path("out/README.md").read_text()
    assert ("not to be trusted" in card, "model-index" in card) == (True, False)
    assert "not to be trusted" in " ".join(cli("evaluate", "out", "--dataset", "labels.jsonl").err.split())


@pytest.mark.parametrize("name", ["rose-bert", "rose-roberta", "noreventgen"])
def test_going_on_keeps_all_that_the_model_knew_beside_new_types_roles_and_attributes(train, released, name):
    """At a learning rate of 0, any change is a weight that was not carried over."""
    new = [DEAL, tiny.record("Acme hired Bo in Oslo.", ("hire", "hired", ("Employer", "Acme"), ("Address", "Oslo")))]
    new[1]["events"][0]["attributes"] = ["Planned"]
    result = train(new, "--learning-rate", 0, "--bf16", "false", backbone=released / name)
    assert "will forget them: Attack, Buy, Close, Fire, Quit." in result.err
    before, after = rolecall.load(released / name), rolecall.load("out")
    config = after.model.config
    assert [entry["type"] for entry in config.schema] == ["Attack", "Buy", "Close", "Fire", "Hire", "Quit", "Deal"]
    assert [role["role"] for role in config.schema[4]["roles"]] == ["Employer", "Person", "Address"]
    assert (config.attributes, config.model_type) == (["Planned"], before.model.config.model_type)
    old = [cases.CASES[case] for case in ("a trigger of two words", "two events on one trigger")]
    batches = [extract.processor(old) for extract in (before, after)]
    outputs = [extract.model(**batch) for extract, batch in zip((before, after), batches, strict=True)]
    for key in ["logits"] if name == "noreventgen" else ["start_logits", "end_logits", "trigger_logits"]:
        torch.testing.assert_close(outputs[1][key], outputs[0][key])
    if name != "noreventgen":
        torch.testing.assert_close(outputs[1].type_logits[..., :6, :], outputs[0].type_logits)


def test_going_on_holds_out_no_document_that_the_earlier_model_was_trained_on(train):
    old, new = [hiring(number) for number in range(40)], [hiring(number) for number in range(40, 80)]
    tiny.write(Path("data/train.jsonl"), old)
    tiny.write(Path("data/validation.jsonl"), [hiring(99)])
    assert train("data").code == 0
    first = shutil.move("out", "first")
    assert "not to be trusted" not in train(old + new, backbone=first).err
    assert "4 of the 4 documents were trained on by the model" in train(old, "--overwrite", backbone=first).err
    assert "Give --model rose" in train(old, "--overwrite", "--model", "noreventgen", backbone=first).err


def remembering(trained, held_out=()):
    return describe(trained, held_out, [], weak=[], labelled=[], earlier=None)


def test_the_same_documents_are_held_out_round_after_round_beside_a_tenth_of_the_new():
    old = [hiring(number) for number in range(300)]
    first = hold_out(old)
    data = remembering([record for index, record in enumerate(old) if index not in first], [old[i] for i in first])
    passages = [hiring(number) | {"meta": {"passage_of": {}, "labels_checked": True}} for number in range(300, 400)]
    assert hold_out(old, data) == hold_out(old + passages, data) == hold_out(old + passages) == first
    more = hold_out(old + [hiring(number) for number in range(300, 400)], data)
    assert (more[:30], len(more)) == (first, 40)


def test_a_model_remembers_all_that_it_was_trained_on_and_passages_of_it():
    old, new = [hiring(number) for number in range(3000)], [hiring(number) for number in range(3000, 3100)]
    assert min(hold_out(old + new, data := remembering(old))) >= 3000
    passage = tiny.record("Hi.", meta={"passage_of": {"digest": text_digest(old[-1]["text"])}, "labels_checked": True})
    assert "were trained on" in doubt_about([passage], trained_digests(data))


def test_texts_in_which_a_model_found_nothing_are_held_out_only_after_the_checked_ones():
    checked = [hiring(number) if number < 40 else tiny.record(f"Hi {number}.") for number in range(100)]
    rest = [hiring(number, 0.9) if number < 460 else tiny.record(f"Hi {number}.") for number in range(100, 1000)]
    held_out = hold_out([record | {"meta": {"labels_checked": True}} for record in checked] + rest)
    assert (len(held_out), max(held_out) < 100) == (50, True)


def test_the_card_credits_the_earlier_data_and_a_trigger_head_comes_with_data_that_can_train_one(train):
    partly = [hiring(1) | {"meta": {"partial_triggers": True}}]
    train(partly, "--data-credit", "The Oslo archive")
    train([hiring(2)], backbone=shutil.move("out", "first"))
    assert "Credit for the data: The Oslo archive" in Path("out/README.md").read_text().partition("Before that")[2]
    assert rolecall.load("out").model.config.trigger_head


def test_a_short_labelled_text_does_not_rule_out_every_article_that_holds_it():
    known = KnownTexts([tiny.record("All rights reserved.")])
    assert tiny.record("All rights reserved!") in known
    assert tiny.record(f"{cases.FILLER}All rights reserved.") not in known
