"""Batched indexing along the token and word axes."""

import torch
import torch.nn.functional as F
from torch import Tensor


def pick(states: Tensor, positions: Tensor) -> Tensor:
    """Select positions (batch, n) from states (batch, tokens, size) or (batch, heads, tokens, size)."""
    rows = torch.arange(len(states), device=states.device)[:, None]
    if states.dim() == 3:
        return states[rows, positions]
    return states.transpose(1, 2)[rows, positions].transpose(1, 2)


def following(values: Tensor, width: int, fill: float) -> Tensor:
    """Turn (..., words) into (..., words, width): each word's value, then those of the words after it."""
    return F.pad(values, (0, width - 1), value=fill).unfold(-1, width, 1)
