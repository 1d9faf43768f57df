"""A linear layer for inference, on the fastest fp32 kernel that PyTorch has for the device."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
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
    if _ONEDNN is None or not _has_kernel(x):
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


def fast_linear_layers(inputs: Tensor) -> AbstractContextManager[Any]:
    """Within this, a stock model's linear layers run as `linear` does, unless they are trained or traced."""
    is_plain = not (torch.is_grad_enabled() or torch.compiler.is_compiling() or torch.jit.is_tracing())
    return _FastLinear() if is_plain and _has_kernel(inputs) else nullcontext()


def _has_kernel(x: Tensor) -> bool:
    return _ONEDNN is not None and x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


class _FastLinear(TorchFunctionMode):
    """This replaces the arithmetic and no module, so hooks, adapters and replaced layers all still run."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is F.linear and not kwargs and type(args[1]) is nn.Parameter:
            return linear(*args)
        return func(*args, **kwargs or {})
