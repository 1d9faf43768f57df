"""Training settings that follow from the machine, and from how the process was launched."""

import os
from collections.abc import Mapping
from typing import Any

import torch

from rolecall_core.precision import computes_bf16


def launched_processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def device_fields(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `TrainingArguments` fields for the best device, with bf16 only where the hardware computes it."""
    best = torch.accelerator.current_accelerator(check_available=True)
    asked_for_cpu = chosen.get("use_cpu") or os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"
    device = "cpu" if best is None or asked_for_cpu else best.type
    has_bf16 = computes_bf16(device)
    return {
        "use_cpu": device == "cpu",
        "bf16": chosen.get("bf16", not chosen.get("fp16")) and has_bf16,
        "dataloader_pin_memory": chosen.get("dataloader_pin_memory", device == "cuda"),
    }
