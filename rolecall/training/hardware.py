"""Training settings that follow from the machine."""

from collections.abc import Mapping
from typing import Any

import torch


def device_fields(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `TrainingArguments` fields for the best device, with bf16 only where the hardware computes it."""
    on_cpu = chosen.get("use_cpu") or not torch.accelerator.is_available()
    if on_cpu:  # emulated bf16 is several times slower than fp32
        capabilities = torch.cpu.get_capabilities()
        has_bf16 = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    else:
        has_bf16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return {
        "use_cpu": bool(on_cpu),
        "bf16": bool(has_bf16) and not chosen.get("fp16"),
        "dataloader_pin_memory": torch.cuda.is_available() and not on_cpu,
    }
