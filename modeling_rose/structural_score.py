"""The structural attention score of equation 5. To try another form of it, edit or subclass `StructuralScore`."""

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_rose import RoseConfig
from .gather import pick
from .role_graphs import Graph


class StructuralScore(nn.Module):
    """s2_ij = q_i W k_j / sqrt(d_k) * G_ij, summed over the intra and inter channels, on the graph's edges alone."""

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
        graph: Graph,
        mask: Tensor,  # (batch, 1, 1 or tokens, tokens)
    ) -> Tensor:  # (batch, heads, tokens, tokens): the mask plus the scores
        batch, heads, length, size = query.shape
        weight = self.weight * size**-0.5
        terms = []
        if edges := graph.learnt:  # both channels hold this part of G
            keys = torch.einsum("hde,bhke->bhdk", weight.sum(0), pick(key, edges.positions))
            terms.append((edges, (query @ keys) * edges.weights))
        if edges := graph.prior:
            queries = torch.einsum("bhnd,chde->bchne", pick(query, edges.positions), weight)
            terms.append((edges, (queries @ pick(key, edges.positions).mT[:, None] * edges.weights).sum(1)))
        biased = mask.to(query.dtype).repeat(1, heads, length // mask.shape[2], 1).flatten(2)
        for edges, scores in terms:
            biased.scatter_add_(2, edges.cells.expand(-1, heads, -1), scores.flatten(2).to(query.dtype))
        return biased.view(batch, heads, length, length)
