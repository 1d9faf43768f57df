"""Batched indexing along the token and word axes."""

import torch
from torch import Tensor


def pick(states: Tensor, positions: Tensor) -> Tensor:
    """Select positions (batch, n) from states (batch, tokens, size) or (batch, heads, tokens, size)."""
    rows = torch.arange(states.shape[0], device=states.device)[:, None]
    if states.dim() == 3:
        return states[rows, positions]
    return states.transpose(1, 2)[rows, positions].transpose(1, 2)


def following(values: Tensor, width: int, fill: float) -> Tensor:
    """Turn (batch, words, ...) into (batch, words, width, ...): each word's value, then those of the words after it."""
    padded = torch.cat([values, torch.full_like(values[:, :1], fill)], dim=1)
    words, steps = (torch.arange(count, device=values.device) for count in (values.shape[1], width))
    return padded[:, (words[:, None] + steps).clamp(max=values.shape[1])]
