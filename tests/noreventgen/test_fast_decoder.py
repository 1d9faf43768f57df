"""The fast T5 decoder runs on a stock T5, and on nothing that it would compute wrongly."""

import pytest
import tiny
import torch
from torch import nn

import rolecall

TEXT = "Acme hired Bo."


class Adapted(nn.Module):
    """As LoRA does, this wraps a layer and still offers its weight."""

    def __init__(self, base):
        super().__init__()
        self.base, self.weight = base, base.weight

    def forward(self, x):
        return -3 * self.base(x)


class Negated(nn.Linear):
    def forward(self, x):
        return -3 * super().forward(x)


class Tripled(nn.Module):
    def forward(self, weight):
        return -3 * weight


def changes_of(name):
    def layer(backbone):
        return backbone.get_submodule(name)

    return {
        "adapter": lambda backbone: backbone.set_submodule(name, Adapted(layer(backbone))),
        "subclass": lambda backbone: setattr(layer(backbone), "__class__", Negated),
        "hook": lambda backbone: layer(backbone).register_forward_hook(lambda _, inputs, output: -3 * output),
        "pre-hook": lambda backbone: layer(backbone).register_forward_pre_hook(lambda _, inputs: -3 * inputs[0]),
        "patched": lambda backbone: setattr(layer(backbone), "forward", lambda x: -3 * x @ layer(backbone).weight.T),
        "parametrized": lambda backbone: nn.utils.parametrize.register_parametrization(
            layer(backbone), "weight", Tripled()
        ),
    }


@pytest.fixture
def extract(noreventgen_checkpoint):
    return rolecall.load(noreventgen_checkpoint, constrained=False)


@pytest.mark.parametrize("change", changes_of(""))
@pytest.mark.parametrize(
    "name",
    [
        "decoder.block.1.layer.0.SelfAttention.k",
        "encoder.block.0.layer.0.SelfAttention.o",
        "decoder.block.1.layer.1.EncDecAttention.o",
        "decoder.block.0.layer.2.DenseReluDense.wi",
        "lm_head",
    ],
)
def test_a_changed_layer_changes_the_answer_as_it_does_in_stock_decoding(extract, name, change):
    extract.model.config.max_target_length = 24
    before = extract(TEXT, fast=False)
    changes_of(name)[change](extract.model.backbone)
    assert extract(TEXT) == extract(TEXT, fast=False) != before


def test_a_bias_is_added(extract):
    head = extract.model.backbone.lm_head
    head.bias = nn.Parameter(torch.zeros(head.out_features))
    head.bias.data[extract.model.config.close_id] = 1000
    assert extract(TEXT, constrained=True)["events"] == []


def test_a_hook_on_a_block_or_on_every_module_is_run(extract):
    block = extract.model.backbone.decoder.block[1]
    for register in block.register_forward_hook, nn.modules.module.register_module_forward_hook:
        called = []
        with register(lambda module, *_, called=called: called.append(module)):
            extract(TEXT)
        assert block in called


@pytest.mark.filterwarnings("ignore")  # PyTorch is moving its quantisation to another package.
def test_a_quantised_layer_is_run(extract):
    torch.ao.quantization.quantize_dynamic(extract.model.backbone, {"lm_head"}, inplace=True)
    assert extract(TEXT) == extract(TEXT, fast=False)


def test_a_subclasss_generate_is_called(noreventgen_checkpoint):
    class Counting(rolecall.NorEventGenForEventGeneration):
        calls = 0

        def generate(self, **options):
            self.calls += 1
            return super().generate(**options)

    model = Counting.from_pretrained(noreventgen_checkpoint)
    rolecall.load(model)(TEXT)
    assert model.calls == 1


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_stock_t5_never_needs_generate_even_after_it_gave_hidden_states(extract, monkeypatch, precision):
    extract.model(**extract.processor(TEXT), output_hidden_states=True)
    monkeypatch.setattr(type(extract.model.backbone), "generate", None)
    assert extract(TEXT, precision=precision)["events"][0]["type"] == "Hire"


@pytest.mark.parametrize("kind", ["flan", "mt5"])
def test_nor_do_the_gated_t5s(kind, tmp_path, monkeypatch):
    records = [tiny.record(TEXT, ("Hire", "hired"))]
    model, processor = rolecall.new_model(
        "noreventgen", tiny.save_generator(tmp_path, kind), records, max_target_length=8
    )
    monkeypatch.setattr(type(model.backbone), "generate", None)
    assert rolecall.load(model, tokenizer=processor)(TEXT)["text"] == TEXT
