"""A pass as an ONNX graph, traced from the PyTorch model. It holds no weights, so models of one shape share it."""

import io
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from rolecall_core.runner import Pass

OPSET = 20
WEIGHT_PREFIX = "model."


class _Traced(nn.Module):
    def __init__(self, model: Any, work: Pass, names: list[str]) -> None:
        super().__init__()
        self.model, self.work, self.names, self.training = model, work, names, False

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.work.run(self.model, dict(zip(self.names, inputs, strict=True))).values())


def export(model: Any, work: Pass) -> bytes:
    """The exporter that is built on `torch.export` takes four times as long, and a user would wait for it."""
    with torch.inference_mode(False), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        inputs, larger = work.example(model, 1), work.example(model, 2)
        axes = {
            name: {axis: f"from_{a}_to_{b}" for axis, (a, b) in enumerate(zip(*shapes, strict=True)) if a != b}
            for name in inputs
            for shapes in [(inputs[name].shape, larger[name].shape)]
        }
        outputs = work.run(model, inputs)
        axes |= {name: {axis: f"{name}_{axis}" for axis in range(outputs[name].dim())} for name in outputs}
        file: Any = io.BytesIO()
        torch.onnx.export(
            _Traced(model, work, list(inputs)),
            tuple(inputs.values()),
            file,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
            export_params=False,
            do_constant_folding=False,
            keep_initializers_as_inputs=True,  # Otherwise, weights that happen to be equal would become one.
        )
    return file.getvalue()
