"""The structural attention score of equation 5. To try another form of it, edit or subclass `StructuralScore`."""

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_rose import RoseConfig


class StructuralScore(nn.Module):
    """s2_ij = q_i W k_j / sqrt(d_k) * G_ij, summed over the intra and inter channels."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        heads = config.num_attention_heads
        size = config.hidden_size // heads
        self.weight = nn.Parameter(torch.empty(2, heads, size, size))

    def initialize(self) -> None:
        init.zeros_(self.weight)  # training starts from the backbone's own attention

    def forward(
        self,
        query: Tensor,  # (batch, heads, tokens, head size)
        key: Tensor,  # (batch, heads, tokens, head size)
        graph: list[Tensor],  # G / sqrt(d_k), (batch, tokens, tokens), for each channel or once if they are alike
        mask: Tensor,  # (batch, 1, 1 or tokens, tokens)
    ) -> Tensor:  # (batch, heads, tokens, tokens): the mask plus the scores
        """On a GPU, each operator call costs. So the channels share each product, and W needs no copy for each row."""
        queries, keys = query.transpose(0, 1).flatten(1, 2), key.transpose(0, 1).flatten(0, 1).transpose(1, 2)
        weight = self.weight.permute(1, 2, 0, 3).flatten(2) if len(graph) == 2 else self.weight.sum(0)
        biased, (batch, heads, tokens, size) = mask.transpose(0, 1), query.shape
        scores = torch.bmm(torch.bmm(queries, weight).view(heads * batch, -1, size), keys)
        scores = scores.view(heads, batch, tokens, -1)
        for channel, edges in zip(scores.chunk(2, dim=3) if len(graph) == 2 else [scores], graph, strict=True):
            biased = torch.addcmul(biased, channel, edges)
        return biased.transpose(0, 1)
