"""A linear layer for inference, on the fastest fp32 kernel that PyTorch has for the device."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# The kernel behind `torch.compile`'s linear layers on x86. On AMD processors it is about twice as fast as the MKL
# kernel behind `F.linear`, and it fuses the step that follows.
_ONEDNN = None
if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
    _ONEDNN = getattr(torch.ops.mkldnn, "_linear_pointwise", None)


def linear(
    x: Tensor, weight: Tensor, *, add: Tensor | None = None, activation: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    """Return `x @ weight.T`, then either add to it or activate it. No gradient flows through this."""
    if _ONEDNN is None or not x.is_cpu or x.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
        result = F.linear(x, weight)
        if add is not None:
            return add + result
    elif add is not None:
        return _ONEDNN.binary(x, add, weight, None, "add")
    elif isinstance(activation, nn.ReLU):
        return _ONEDNN(x, weight, None, "relu", [], "")
    else:
        result = _ONEDNN(x, weight, None, "none", [], "")
    return result if activation is None else activation(result)
