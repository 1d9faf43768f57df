"""A linear layer for inference, on the fastest fp32 kernel that PyTorch has for the device."""

import os
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers.activations import GELUActivation

from .int8 import IS_ON, int8_linear

# The kernel behind `torch.compile`'s linear layers on x86. On AMD processors it is about twice as fast as the MKL
# kernel behind `F.linear`, and it fuses the step that follows.
_ONEDNN = None
if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
    _ONEDNN = getattr(torch.ops.mkldnn, "_linear_pointwise", None)
HAS_INT8 = _ONEDNN is not None
# oneDNN would keep a kernel for each of the last 1,024 batch shapes, which can take gigabytes. Only these variables,
# which it reads on first use, limit that.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    add: Tensor | None = None,
    activation: Callable[[Tensor], Tensor] | None = None,
) -> Tensor:
    """Return `x @ weight.T + bias`, then either add to it or activate it. No gradient flows through this."""
    if _ONEDNN is None or not x.is_cpu or x.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
        result = F.linear(x, weight, bias)
        if add is not None:
            return add + result
    elif IS_ON.get() and isinstance(weight, nn.Parameter):
        result = int8_linear(x, weight, bias)
        if add is not None:
            return result.add_(add)
    elif add is not None:
        return _ONEDNN.binary(x, add, weight, bias, "add")
    elif isinstance(activation, nn.ReLU):
        return _ONEDNN(x, weight, bias, "relu", [], "")
    elif isinstance(activation, GELUActivation):
        return _ONEDNN(x, weight, bias, "gelu", [], "none")
    else:
        result = _ONEDNN(x, weight, bias, "none", [], "")
    return result if activation is None else activation(result)


def project(
    layer: nn.Module, x: Tensor, *, add: Tensor | None = None, activation: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    """Apply a layer as `linear` does. One that is trained, traced, hooked or replaced is called as usual."""
    if type(layer) is nn.Linear and not (
        torch.is_grad_enabled()
        or torch.compiler.is_compiling()
        or torch.jit.is_tracing()
        or layer._forward_hooks
        or layer._forward_pre_hooks
        or "forward" in vars(layer)
        or type(layer.weight) is not nn.Parameter
    ):
        return linear(x, layer.weight, layer.bias, add=add, activation=activation)
    result = layer(x) if add is None else layer(x) + add
    return result if activation is None else activation(result)
