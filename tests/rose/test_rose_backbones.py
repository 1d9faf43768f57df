"""RoSE on the stock encoders that it can guide, and its refusal of the others."""

import copy
import json

import cases
import pytest
import tiny
import torch
import transformers
from torch.testing import assert_close

import rolecall

RECORDS = list(cases.CASES.values())


def scrambled(backbone, **settings):
    """Return a model in which every part has an effect, and a batch for it."""
    torch.manual_seed(0)
    model, processor = rolecall.new_model("rose", backbone, RECORDS, token_dropout=0.0, **settings)
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight)
    return model.eval(), processor


@pytest.mark.parametrize("kind", tiny.ENCODERS)
def test_it_trains_saves_and_loads_through_plain_transformers(cli, tmp_path, kind):
    plain = [cases.CASES[name] for name in ("plain", "no event", "a trigger of two words")]
    result = cli(
        *("train", "--dataset", tiny.write(tmp_path / "labels.jsonl", plain), "--output-dir", tmp_path / "out"),
        *("--backbone", tiny.save_encoder(tmp_path / kind, kind, layers=2), "--set", "cross_attention=true"),
        *("--max-steps", 50, "--learning-rate", 1e-2, "--bf16", "false", "--save-strategy", "no"),
        *("--join-sentences", 0, "--swap-fillers", 0, "--set", "token_dropout=0"),
    )
    assert result.code == 0, result.err
    extract = transformers.pipeline("event-extraction", model=tmp_path / "out", trust_remote_code=True)
    assert type(extract.model).__module__.startswith("transformers_modules")
    assert type(extract.model.backbone) is transformers.MODEL_MAPPING[transformers.CONFIG_MAPPING[kind]]
    assert [tiny.spans(found) for found in extract([item["text"] for item in plain])] == list(map(tiny.spans, plain))


@pytest.mark.parametrize("kind", ["electra", "distilbert", "modernbert"])
def test_padding_changes_nothing_and_every_weight_gets_a_gradient(tmp_path, kind):
    model, processor = scrambled(tiny.save_encoder(tmp_path, kind), cross_attention=True)
    rows = processor.training_rows(RECORDS)
    loss = model(**processor.collate(rows)).loss
    assert_close(loss, torch.stack([model(**processor.collate([row])).loss for row in rows]).mean())
    loss.backward()
    assert [name for name, weight in model.named_parameters() if not weight.grad.abs().max() > 0] == []


def test_a_sliding_window_lets_a_prompt_see_the_text_around_its_trigger(tmp_path):
    model, processor = scrambled(tiny.save_encoder(tmp_path, "modernbert"), trigger_head=False)
    batch = processor(tiny.record("Acme hired Bo and the weather was calm all day in Oslo and Bergen.", cases.HIRE))
    slot, trigger, end = batch["slot_positions"][0, 0], batch["trigger_positions"][0, 0], batch["word_ends"][0, -1]
    whole, sliding, _ = (layer[0, 0, slot] for layer in model(**batch, output_attentions=True).attentions)
    assert slot - trigger > 8
    assert (sliding[trigger] > 0, sliding[end] > 0, whole[end] > 0) == (True, False, True)


@pytest.mark.parametrize("kind", ["roberta", "modernbert"])
def test_activation_checkpointing_gives_the_same_gradients(tmp_path, kind):
    model, processor = scrambled(tiny.save_encoder(tmp_path, kind), cross_attention=True)
    saving = copy.deepcopy(model)
    saving.activation_checkpointing_enable({"use_reentrant": True})
    for each in model, saving:
        each.train()(**processor(RECORDS)).loss.backward()
    assert saving.backbone.is_activation_checkpointing
    assert_close(*({name: weight.grad for name, weight in each.named_parameters()} for each in (model, saving)))


def test_asking_for_another_attention_keeps_the_graph_and_the_backbone_alone_is_stock(encoder, tmp_path):
    model, processor = scrambled(encoder)
    batch = processor(RECORDS)
    model.save_pretrained(tmp_path / "saved")
    loaded = type(model).from_pretrained(tmp_path / "saved", attn_implementation="eager")
    loaded.set_attn_implementation("sdpa")
    assert_close(loaded(**batch).loss, model(**batch).loss)
    stock = transformers.AutoModel.from_pretrained(encoder)
    stock.load_state_dict(model.backbone.state_dict(), strict=False)
    text = processor(["After long talks, Acme hired Bo.", "Hi."])
    ids = text["input_ids"], text["attention_mask"]
    assert_close(model.backbone(*ids).last_hidden_state, stock(*ids).last_hidden_state)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("mpnet", "never calls"),
        ("deberta-v2", "never calls"),
        ("albert", "not one list"),
        ("gpt2", "RoSE cannot be built"),
        ("llama", "one direction"),
        ("t5", "encoder-decoder"),
    ],
)
def test_a_backbone_that_cannot_be_guided_is_refused_before_training(cli, cases_folder, tmp_path, kind, reason):
    words = tiny.tokenizer("roberta")
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(words), initializer_range=0.2, **shape)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / kind)
    words.save_pretrained(tmp_path / kind)
    result = cli("train", "--dataset", cases_folder, "--backbone", tmp_path / kind, "--output-dir", tmp_path / "out")
    message = " ".join(result.err.split())
    assert (result.code, reason in message, "DistilBERT and ModernBERT" in message) == (1, True, True), message
    assert not (tmp_path / "out").exists()


def test_a_field_of_the_backbones_config_can_be_set(cli, encoder, cases_folder, tmp_path):
    flags = "train", "--dataset", cases_folder, "--backbone", encoder, "--max-steps", 1, "--eval-strategy", "no"
    for wrong in "backbone.hidden_dropout=0.2", "backbone.hidden_dropout_prob=much", "backbone.hidden_size=64":
        result = cli(*flags, "--output-dir", tmp_path, "--set", wrong)
        assert (result.code, wrong.split("=")[0] in result.err) == (1, True)
    assert cli(*flags, "--output-dir", tmp_path, "--set", "backbone.hidden_dropout_prob=0.2").code == 0
    assert json.loads((tmp_path / "config.json").read_text())["backbone"]["hidden_dropout_prob"] == 0.2
    assert rolecall.load(tmp_path).model.backbone.embeddings.dropout.p == 0.2
    changed = rolecall.RoseForMultiEventArgExtraction.from_pretrained(tmp_path, hidden_dropout_prob=0.3)
    assert changed.backbone.embeddings.dropout.p == 0.3
