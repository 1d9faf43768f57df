"""An exported graph, joined to a model's weights, in ONNX Runtime."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from rolecall_core.runner import Tensors

from .onnx_export import WEIGHT_PREFIX

# It would otherwise report each model that it loads to its makers. It reads this once, as it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnx
import onnxruntime
from onnx.helper import make_node, make_opsetid, np_dtype_to_tensor_dtype

Weights = dict[str, NDArray[Any]]

# Processors without VNNI add two products in 16 bits, which weights of more than 7 bits would overflow.
_WEIGHT_RANGE = 127 if any("vnni" in name and has for name, has in torch.cpu.get_capabilities().items()) else 63
_INT8_CONSTANTS: Weights = {
    "int8.axis": np.array([-1]),
    "int8.step": np.array(1 / 127, np.float32),
    "int8.zero": np.array(128, np.uint8),
    "int8.tiny": np.array(1e-20, np.float32),
}


class Session:
    """Many threads may call this at once. Each call runs on its caller's thread alone."""

    def __init__(self, exported: bytes, model: Any, *, int8: bool) -> None:
        whole = onnx.load_from_string(exported)
        graph, state = whole.graph, model.state_dict(prefix=WEIGHT_PREFIX)
        weights = {given.name: state[given.name].numpy() for given in graph.input if given.name in state}
        inputs = [given for given in graph.input if given.name not in state]
        graph.ClearField("input")
        graph.input.extend(inputs)
        if int8:
            _quantise(whole, weights)
        self._weights = [onnxruntime.OrtValue.ortvalue_from_numpy(np.require(w, None, "C")) for w in weights.values()]
        for name, weight in weights.items():
            stub = graph.initializer.add(name=name, dims=weight.shape, data_location=onnx.TensorProto.EXTERNAL)
            stub.data_type = np_dtype_to_tensor_dtype(weight.dtype)
            stub.external_data.add(key="location", value="memory")
        options = onnxruntime.SessionOptions()
        options.add_external_initializers(list(weights), self._weights)
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.enable_mem_pattern = False  # It would keep a plan for each shape of batch.
        self._session = onnxruntime.InferenceSession(whole.SerializeToString(), options, ["CPUExecutionProvider"])
        self._inputs, self._outputs = [given.name for given in inputs], [output.name for output in graph.output]

    def __call__(self, inputs: Mapping[str, torch.Tensor]) -> Tensors:
        found = self._session.run(None, {name: inputs[name].numpy() for name in self._inputs})
        return dict(zip(self._outputs, map(torch.from_numpy, found), strict=True))


def _quantise(whole: Any, weights: Weights) -> None:
    """Have the backbone's linear layers multiply in 8 bits.

    The engine's own quantiser takes one scale for a whole batch. A scale for each token loses less, and keeps a text's
    result apart from its neighbours'.
    """
    graph, nodes, scaled = whole.graph, [], set()
    linear = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Transpose" and ".backbone." in node.input[0] and node.input[0] in weights
    }
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in linear:
            nodes.append(node)
            continue
        x, name, out = node.input[0], linear[node.input[1]], node.output[0]
        if x not in scaled:
            scaled.add(x)
            nodes += [
                make_node("Abs", [x], [f"{x}.size"]),
                make_node("ReduceMax", [f"{x}.size", "int8.axis"], [f"{x}.most"]),
                make_node("Add", [f"{x}.most", "int8.tiny"], [f"{x}.scale"]),
                make_node("Div", [x, f"{x}.scale"], [f"{x}.unit"]),
                make_node("QuantizeLinear", [f"{x}.unit", "int8.step", "int8.zero"], [f"{x}.int8"]),
            ]
        weight = torch.from_numpy(weights[name])
        scales = weight.abs().amax(1) / _WEIGHT_RANGE + 1e-20
        weights[f"{name}.int8"] = (weight / scales[:, None]).round_().to(torch.int8).T.contiguous().numpy()
        weights[f"{name}.scales"] = scales.numpy()
        factors = [f"{x}.int8", f"{name}.int8", "int8.step", f"{name}.scales", "int8.zero"]
        nodes += [
            make_node("MatMulIntegerToFloat", factors, [f"{out}.unit"], domain="com.microsoft"),
            make_node("Mul", [f"{out}.unit", f"{x}.scale"], [out]),
        ]
    used = {name for node in nodes for name in node.input}
    nodes = [node for node in nodes if node.output[0] in used or node.output[0] not in linear]
    for name in weights.keys() - {name for node in nodes for name in node.input}:
        del weights[name]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in _INT8_CONSTANTS.items())
    whole.opset_import.append(make_opsetid("com.microsoft", 1))
