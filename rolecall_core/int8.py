"""Linear layers in 8-bit integers, on x86. Each token has its own scale, so a result does not depend on its batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

# Processors without VNNI add two products in 16 bits, which weights of more than 7 bits would overflow.
_WEIGHT_RANGE, _INPUT_RANGE, _INPUT_ZERO = 63, 127, 128
_TINY = 1e-20

IS_ON = ContextVar("int8", default=False)
_packed: Any = WeakIdKeyDictionary()


@contextmanager
def in_int8() -> Iterator[None]:
    token = IS_ON.set(True)
    try:
        yield
    finally:
        IS_ON.reset(token)


def int8_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    rows = x.reshape(-1, x.shape[-1])
    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).div_(_INPUT_RANGE).add_(_TINY)
    rounded = torch.addcdiv(rows.new_tensor(_INPUT_ZERO + 0.5), rows, scales).to(torch.uint8)
    result = torch.ops.onednn.qlinear_pointwise(
        rounded, 1.0, _INPUT_ZERO, *_pack(weight), None, 1.0, 0, torch.float32, "none", [], ""
    )
    result = result.mul_(scales) if bias is None else torch.addcmul(bias, result, scales, out=result)
    return result.unflatten(0, x.shape[:-1])


def _pack(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Quantise a weight once, and again if it is trained. The model keeps its own in fp32."""
    version = weight.data_ptr(), None if weight.is_inference() else weight._version
    if _packed.get(weight, [None])[0] != version:
        scales = weight.abs().amax(1) / _WEIGHT_RANGE + _TINY
        rounded = (weight / scales[:, None]).round().to(torch.int8)
        zeros = torch.zeros(len(weight), dtype=torch.long)
        _packed[weight] = version, (torch.ops.onednn.qlinear_prepack(rounded, None), scales, zeros)
    return _packed[weight][1]
