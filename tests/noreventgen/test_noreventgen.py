import json
from importlib import resources

import cases
import pytest
import tiny
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoProcessor

import rolecall
from rolecall import RolecallError
from rolecall.training.noreventgen import best_threshold

TEXTS = [item["text"] for item in cases.TRAINING[:20]] + ["Bergen was calm and Di resigned.", "Zeta closed «Oslo»."]
BRACES = ["--set", "open_token={", "--set", "close_token=}"]


@pytest.fixture
def train(cli, generator, cases_folder, tmp_path):
    def run(*flags, dataset=cases_folder, backbone=generator, out=tmp_path / "out"):
        given = "--dataset", dataset, "--backbone", backbone, "--output-dir", out, "--bf16", "false"
        return cli("train", "--model", "noreventgen", *given, "--max-steps", 1, "--eval-strategy", "no", *flags)

    return run


def assert_same_records(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert (tiny.spans(ours), ours.get("invalid")) == (tiny.spans(theirs), theirs.get("invalid"))
        scores = [
            [item["score"] for event in side["events"] for item in (event, *event["arguments"])]
            for side in (ours, theirs)
        ]
        assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.mark.parametrize("constrained", [True, False])
def test_the_fast_decoder_gives_the_records_of_stock_generate(noreventgen, constrained, monkeypatch):
    expected = noreventgen(TEXTS, constrained=constrained, fast=False)
    assert sum(len(item["events"]) for item in expected) > 20
    monkeypatch.setattr(noreventgen.model.backbone, "generate", None)
    assert_same_records(noreventgen(TEXTS, constrained=constrained), expected)


@pytest.mark.parametrize("kind", ["t5", "flan", "mt5"])
def test_each_kind_of_t5_keeps_its_loss_through_saving_and_decodes_alike_fast_and_stock(train, tmp_path, kind):
    backbone = tiny.save_generator(tmp_path / kind, kind)
    assert train("--learning-rate", 0, "--set", "max_target_length=70", backbone=backbone).code == 0
    pipeline = rolecall.load(tmp_path / "out")
    pipeline.model.tie_weights()
    pipeline.save_pretrained(tmp_path / "again")
    model = AutoModel.from_pretrained(tmp_path / "again", trust_remote_code=True)
    stock = AutoModelForSeq2SeqLM.from_pretrained(backbone)
    batch, known = pipeline.processor(cases.CASES["plain"]), len(tiny.generator_tokenizer(kind))
    assert_close(model(**batch).logits[..., :known], stock(**batch).logits[..., :known])
    assert model.config.separate_output_layer == (kind != "t5")
    # Barely trained, it writes long records of many lengths, so rows finish at different steps.
    assert_same_records(pipeline(TEXTS), pipeline(TEXTS, fast=False))


def test_another_encoder_decoder_runs_through_generate_with_named_brackets(train, tmp_path):
    backbone, gold = tiny.save_generator(tmp_path / "bart", "bart"), cases.CASES["two fillers of a role"]
    assert "--set open_token=" in train(backbone=backbone).err
    data = tiny.write(tmp_path / "one.jsonl", [gold])
    assert train(*BRACES, "--max-steps", 120, "--learning-rate", 5e-3, backbone=backbone, dataset=data).code == 0
    assert tiny.spans(rolecall.load(tmp_path / "out")(gold["text"])) == tiny.spans(gold)


def test_generate_works_as_usual(noreventgen_checkpoint):
    model, processor = (
        auto.from_pretrained(noreventgen_checkpoint, trust_remote_code=True) for auto in (AutoModel, AutoProcessor)
    )
    gold = cases.CASES["one trigger word twice"]
    for options in {}, {"num_beams": 2}:
        assert (
            model.generate(**processor(gold["text"]), **options)[0, 1:].tolist()
            == processor(gold)["labels"][0].tolist()
        )


def test_gradient_accumulation_gives_the_update_of_the_larger_batch(train, tmp_path):
    data = tiny.write(
        tmp_path / "four.jsonl",
        [cases.CASES[name] for name in ("no event", "plain", "after a clause", "one trigger word twice")],
    )
    flags = "--optim", "sgd", "--max-grad-norm", 0, "--warmup-steps", 0, "--learning-rate", 0.1
    for size in 1, 4:
        batches = "--per-device-train-batch-size", size, "--gradient-accumulation-steps", 4 // size
        assert train(*flags, *batches, dataset=data, out=tmp_path / str(size)).code == 0
    assert_close(*(rolecall.load(tmp_path / size).model.state_dict() for size in "14"))


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_packed_targets_give_the_loss_and_gradients_of_padded_ones(noreventgen_checkpoint, attention):
    pipeline = rolecall.load(noreventgen_checkpoint)
    model, shapes, results = pipeline.model, [], []
    model.backbone.set_attn_implementation(attention)
    model.backbone.lm_head.register_forward_hook(lambda module, inputs, logits: shapes.append(len(logits)))
    batch = pipeline.processor([{"text": "Acme hired Bo."}, {"text": "Hi."}, cases.CASES["one trigger word twice"]])
    for training in True, False:
        loss = model.train(training)(**batch).loss
        results.append([loss, *torch.autograd.grad(loss, list(model.parameters()))])
    assert shapes == [1, 3]
    assert_close(*results, rtol=1e-3, atol=1e-4)


def test_a_generator_that_prefers_a_word_outside_the_text_cannot_write_it(noreventgen):
    head, (mother, mum) = (
        noreventgen.model.backbone.lm_head,
        noreventgen.tokenizer.convert_tokens_to_ids(["▁mother", "▁mum"]),
    )

    def prefer(module, inputs, logits):
        logits[..., mother] = logits[..., mum] + 1
        return logits

    with head.register_forward_hook(prefer):
        bound, free = (noreventgen("Her mum resigned.", fast=False, constrained=flag) for flag in (True, False))
    assert tiny.spans(bound) == tiny.spans(cases.CASES["two types on one trigger"])
    assert any("mother" in entry["text"] for entry in free["invalid"])
    tiny.assert_spans_are_slices(free)


@pytest.mark.parametrize("fast", [True, False])
def test_at_the_length_limit_whole_events_are_kept_and_the_loss_is_shown(noreventgen, monkeypatch, caplog, fast):
    monkeypatch.setattr(noreventgen.model.config, "max_target_length", 18)
    gold = cases.CASES["one trigger word twice"]
    found = noreventgen(gold["text"], fast=fast)
    assert tiny.spans(found) == tiny.spans(gold)[:1]
    assert [entry["kind"] for entry in found["invalid"]] == ["unfinished"]
    assert "stopped early in 1 of 1 sentences" in caplog.text


def test_running_out_of_memory_midway_changes_no_record(noreventgen):
    expected, calls = noreventgen(TEXTS), []

    def fail_sometimes(module, inputs):
        calls.append(len(inputs[0]))
        if len(calls) in (1, 20) and calls[-1] > 1:
            raise torch.OutOfMemoryError

    with noreventgen.model.backbone.decoder.embed_tokens.register_forward_pre_hook(fail_sometimes):
        assert_same_records(noreventgen(TEXTS), expected)
    assert calls[19] > 1


def test_triggers_cannot_be_given(noreventgen):
    with pytest.raises(RolecallError, match="finds its own triggers"):
        noreventgen(cases.CASES["plain"], given_triggers=True)


def test_an_argument_in_another_sentence_is_counted_as_out_of_reach(train, tmp_path):
    result = train(dataset=tiny.write(tmp_path / "far.jsonl", [cases.ACROSS_SENTENCES]))
    assert "trg_c 100.0, arg_c 66.7" in result.err
    assert "50.0% of its arguments are out of reach" in result.err


def test_labels_are_translated_in_any_spelling_and_mapped_back(train, tmp_path):
    gold = tiny.record(
        "Politiet pågrep Bø og Bå på Ål.",
        ("Justice:ARREST_JAIL", "pågrep", ("person", "Bå"), ("Place", "Ål"), ("Cause", "Bø"), ("Helper", "Politiet")),
    )
    (tmp_path / "schema.yaml").write_text("translations: {cause: årsak, Place: hvor}", encoding="utf-8")
    flags = "--language", "nb", "--schema", tmp_path / "schema.yaml", "--max-steps", 150, "--learning-rate", 5e-3
    result = train(*flags, dataset=tiny.write(tmp_path / "no.jsonl", [gold]))
    assert "no translation, and are used as they are: Helper." in result.err
    pipeline = rolecall.load(tmp_path / "out")
    wording = {
        "Justice:ARREST_JAIL": "pågripelse",
        "Cause": "årsak",
        "Helper": "helper",
        "Place": "hvor",
        "person": "person",
    }
    assert pipeline.model.config.wording == wording
    assert pipeline.tokenizer.decode(pipeline.tokenizer.encode("Blåbær ØÆÅ"), skip_special_tokens=True) == "Blåbær ØÆÅ"
    for constrained in True, False:
        assert tiny.spans(pipeline(gold["text"], constrained=constrained)) == tiny.spans(gold)


def test_translation_can_be_switched_off(train, tmp_path):
    train("--language", "no", "--set", "translate_labels=false")
    assert rolecall.load(tmp_path / "out").model.config.wording["Attack"] == "attack"


def test_every_label_of_the_norwegian_sample_has_a_translation(train):
    result = train("--language", "no", dataset=resources.files("rolecall") / "samples/news_no.jsonl")
    assert result.code == 0
    assert "no translation" not in result.err


def test_the_variant_without_triggers_is_chosen_by_unattached_arguments(train, cli, tmp_path):
    for split in "train", "test", "dev":
        tiny.write(tmp_path / f"data/{split}.jsonl", [cases.CASES["plain"]])
    flags = "--set", "use_triggers=false", "--max-steps", 60, "--learning-rate", 5e-3, "--eval-strategy", "steps"
    assert "F1: evt_c 100.0, arg_c_unattached 100.0." in train(*flags, dataset=tmp_path / "data").err
    result = cli(
        "evaluate", tmp_path / "out", "--dataset", tmp_path / "data", "--json", "--unconstrained", "--match", "text"
    )
    scores = {key: values["f1"] for key, values in json.loads(result.out).items()}
    assert scores == {"evt_c": 1, "arg_i_unattached": 1, "arg_c_unattached": 1}


def test_a_backbone_of_the_wrong_kind_is_refused(train, cli, encoder, generator, cases_folder, tmp_path):
    assert "needs an encoder-decoder" in train(backbone=encoder).err
    result = cli("train", "--dataset", cases_folder, "--backbone", generator, "--output-dir", tmp_path / "rose")
    assert "RoSE cannot be built on this t5 model" in result.err


@pytest.mark.parametrize("model", ["rose", "noreventgen"])
def test_every_span_in_real_norwegian_is_its_slice(corpora, model, request):
    (file,) = (corpora / "norne").rglob("*.conllu")
    texts = [line[9:] for line in file.read_text(encoding="utf-8").splitlines() if line.startswith("# text = ")]
    pipeline, texts = request.getfixturevalue(model), texts[::8]
    found = pipeline(texts)
    assert [item["text"] for item in found] == texts
    for item in found:
        tiny.assert_spans_are_slices(item)
    # A span's text is cut from its offsets, so only a known answer after the real text shows that they are right.
    for item in pipeline([f"{text}\n\n\n{cases.FILLER * 2}Acme hired Bo." for text in texts[:60]]):
        end = len(item["text"])
        arguments = [("Employer", end - 14, end - 10), ("Person", end - 3, end - 1)]
        assert ("Hire", (end - 9, end - 4), arguments) in tiny.spans(item)


def test_the_threshold_is_the_lowest_that_leaves_out_wrong_events_and_the_pipeline_applies_it(noreventgen, monkeypatch):
    gold = cases.CASES["plain"]
    found = tiny.record(gold["text"], cases.HIRE, ("Fire", "Bo"))
    found["events"][0]["score"], found["events"][1]["score"] = 0.55, 0.25
    assert best_threshold([gold], [found], ["trg_c"]) == (0.3, {"trg_c": 1})
    [event] = noreventgen(gold["text"], calibrated=False)["events"]
    monkeypatch.setattr(noreventgen.model.config, "event_threshold", event["score"] + 1e-4)
    assert noreventgen(gold["text"])["events"] == []
    assert len(noreventgen(gold["text"], constrained=False)["events"]) == 1
