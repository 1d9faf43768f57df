"""Early exit: after the first layers of the trigger pass, sentences that plainly hold no event leave the batch."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .configuration_rose import RoseConfig

GATE_SIZE = 128


class ExitGate(nn.Module):
    """It is fitted after training, so it holds buffers and no parameters."""

    hidden_weight: Tensor
    hidden_bias: Tensor
    output_weight: Tensor
    centre: Tensor  # of the training sentences' mean states
    whitening: Tensor
    limits: Tensor  # a sentence leaves if its promise and its novelty are both under these

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        size = config.hidden_size
        shapes = {"hidden_weight": (GATE_SIZE, size), "hidden_bias": (GATE_SIZE,), "output_weight": (1, GATE_SIZE)}
        for name, shape in (shapes | {"centre": (size,), "whitening": (size, size), "limits": (2,)}).items():
            self.register_buffer(name, torch.zeros(shape))

    def guess(self, states: Tensor) -> Tensor:
        """Return what the trigger head will make of each word, less a constant."""
        return F.linear(F.linear(states, self.hidden_weight, self.hidden_bias).relu(), self.output_weight)[..., 0]

    def measure(self, words: Tensor, is_word: Tensor) -> Tensor:  # (batch, words, hidden) to (batch, 2)
        """Return each sentence's promise, which is its best guess, and how unlike the training sentences it is."""
        promise = self.guess(words).masked_fill(~is_word, -torch.inf).max(1).values
        counts = is_word.to(words.dtype).sum(1)
        distance = ((mean_state(words, is_word) - self.centre) @ self.whitening).square().sum(1)
        return torch.stack([promise, distance * counts.sqrt()], dim=1)  # The mean of a few words varies more.

    def forward(self, words: Tensor, is_word: Tensor) -> Tensor:  # (batch,): whether each sentence stays
        return ~(self.measure(words, is_word) < self.limits).all(1)


def mean_state(words: Tensor, is_word: Tensor) -> Tensor:
    weights = is_word.to(words.dtype)[..., None]
    return (words * weights).sum(1) / weights.sum(1)
