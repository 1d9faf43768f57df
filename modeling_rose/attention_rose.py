"""Graph-guided self-attention (eq. 5-6) and the decoder's cross-attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_rose import RoseConfig
from .gather import pick
from .structural_score import StructuralScore


class RoseSelfAttention(nn.Module):
    """One layer's attention, from the backbone's queries, keys and values. A graph adds the structural score."""

    def __init__(self, config: RoseConfig, graph_guided: bool = True) -> None:
        super().__init__()
        self.structure = StructuralScore(config) if graph_guided else None

    def forward(
        self,
        query: Tensor,  # these three are (batch, heads, tokens, head size)
        key: Tensor,
        value: Tensor,
        mask: Tensor,  # (batch, 1, 1 or tokens, tokens): 0, or -inf where a token may not attend
        graph: list[Tensor] | None = None,  # see `StructuralScore`
        rows: Tensor | None = None,  # (batch, rows): the tokens whose attention weights are wanted
        dropout: float = 0.0,
        scale: float | None = None,
    ) -> tuple[Tensor, Tensor | None]:  # (batch, tokens, heads, head size) and (batch, heads, rows, tokens)
        scale, bias = scale or int(query.shape[-1]) ** -0.5, mask
        if self.structure is not None and graph:
            bias = self.structure(query, key, graph, mask)  # eq. 6: the fused kernel adds this to the semantic score
        context = F.scaled_dot_product_attention(query, key, value, bias, dropout, scale=scale)
        weights = None
        if rows is not None:
            scores = pick(query, rows) @ key.transpose(2, 3) * scale
            weights = (scores + (bias if bias.shape[2] == 1 else pick(bias, rows))).softmax(-1)
        return context.transpose(1, 2), weights


class CrossAttention(nn.Module):
    """Lets a decoder layer read the encoder's output. It starts as the identity."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        self.heads, size = config.num_attention_heads, config.hidden_size
        self.query, self.key, self.value = (nn.Linear(size, size) for _ in range(3))
        self.output_weight = nn.Parameter(torch.empty(size, size))

    def initialize(self) -> None:
        init.zeros_(self.output_weight)

    def forward(self, hidden: Tensor, mask: Tensor, encoded: Tensor, dropout: float) -> Tensor:
        query, key, value = (
            states.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for states in (self.query(hidden), self.key(encoded), self.value(encoded))
        )
        context = F.scaled_dot_product_attention(query, key, value, mask, dropout).transpose(1, 2).flatten(2)
        return hidden + F.dropout(F.linear(context, self.output_weight), dropout)
