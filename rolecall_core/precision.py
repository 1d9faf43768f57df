"""The number format in which a pipeline runs its model."""

from contextlib import AbstractContextManager
from typing import Any

import torch

from .errors import RolecallError

PRECISIONS = ("auto", "fp32", "bf16", "int8")


def computes_bf16(device_type: str) -> bool:
    """Say whether the hardware has bf16. Where it is emulated, it is several times slower than fp32."""
    if device_type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return device_type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def running_in(precision: str, model: Any) -> AbstractContextManager[Any]:
    """`auto` is bf16 on a GPU that has it. On a CPU it is fp32, in which a result does not depend on its batch."""
    device = model.device.type
    if precision not in PRECISIONS:
        raise RolecallError(f'There is no precision "{precision}". Choose from: {", ".join(PRECISIONS)}.')
    if precision == "bf16" and not computes_bf16(device):
        raise RolecallError(f"This {device} device has no bf16. Leave out the precision, or give fp32.")
    halved = precision == "bf16" or (precision == "auto" and device == "cuda" and computes_bf16(device))
    return torch.autocast(device, torch.bfloat16, enabled=halved and model.dtype == torch.float32)
