"""RoSE's operator calls over those of a stock `RobertaModel`, at 24 layers. On a GPU, short rows make them the cost.

    python benchmarks/operators.py

It needs no GPU: the count does not depend on a layer's width, so the layers are narrow and their weights random. Both
models run under bf16 autocast. Counted are the outermost calls that PyTorch's profiler sees, less those that only
make a view of a tensor.
"""

import tempfile
from collections.abc import Callable
from typing import Any

import torch
from timing import report
from transformers import AutoConfig, AutoModel, AutoTokenizer

import rolecall

BACKBONE = "FacebookAI/roberta-base"
SHAPE = {"num_hidden_layers": 24, "hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 4}
RECORD = {
    "text": "Acme hired Bo in May, and fired Cy.",
    "events": [
        {"type": "Hire", "trigger": "hired", "arguments": [{"role": "Employer", "text": "Acme"}]},
        {"type": "Fire", "trigger": "fired", "arguments": [{"role": "Person", "text": "Cy"}]},
    ],
}
MOST = {"inference": 1.25, "training": 1.5}


def calls(model: Any, loss: Callable[[], torch.Tensor], mode: str) -> int:
    model.train(is_training := mode == "training").zero_grad()
    with torch.profiler.profile() as profile:
        with torch.autocast("cpu", torch.bfloat16), torch.set_grad_enabled(is_training):
            value = loss()
        if is_training:
            value.backward()

    outermost = [event.name for event in profile.events() if is_operator(event) and not is_operator(event.cpu_parent)]
    operators = [getattr(torch.ops.aten, name.removeprefix("aten::")) for name in outermost]
    return sum(not any(getattr(operator, form).is_view for form in operator.overloads()) for operator in operators)


def is_operator(event: Any) -> bool:
    return event is not None and event.name.startswith("aten::")


def compare(folder: str, stock: Any, **settings: Any) -> None:
    model, processor = rolecall.new_model("rose", folder, [RECORD], **settings)
    batch = processor([RECORD] * 2)
    unlabelled = {name: values for name, values in batch.items() if "labels" not in name}
    runs = {"inference": lambda: model(**unlabelled).start_logits, "training": lambda: model(**batch).loss}
    for mode, run in runs.items():
        bare = calls(stock, lambda: stock(batch["input_ids"], batch["attention_mask"])[0].mean(), mode)
        report(f"{settings}, {mode}, over stock's {bare:,} calls", calls(model, run, mode) / bare, most=MOST[mode])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        encoder = AutoModel.from_config(AutoConfig.from_pretrained(BACKBONE, **SHAPE), add_pooling_layer=False)
        encoder.save_pretrained(scratch)
        AutoTokenizer.from_pretrained(BACKBONE).save_pretrained(scratch)
        for use_roge in True, False:
            compare(scratch, encoder, use_roge=use_roge)
