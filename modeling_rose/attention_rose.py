"""Graph-guided self-attention (eq. 5-6) and the decoder's cross-attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import initialization as init

from rolecall_core.linear import project

from .configuration_rose import RoseConfig
from .gather import pick
from .role_graphs import Graph
from .structural_score import StructuralScore


class RoseSelfAttention(nn.Module):
    """`RobertaSelfAttention`, with the structural score added to the semantic one when it is given a graph."""

    def __init__(self, config: RoseConfig, graph_guided: bool = True) -> None:
        super().__init__()
        self.heads = config.num_attention_heads
        self.dropout = config.attention_probs_dropout_prob
        self.query = nn.Linear(config.hidden_size, config.hidden_size)
        self.key = nn.Linear(config.hidden_size, config.hidden_size)
        self.value = nn.Linear(config.hidden_size, config.hidden_size)
        self.structure = StructuralScore(config) if graph_guided else None

    def forward(
        self,
        hidden_states: Tensor,  # (batch, tokens, hidden)
        attention_mask: Tensor | None = None,  # (batch, 1, 1, tokens): 0, or -inf at padding
        graph: Graph | None = None,
        rows: Tensor | None = None,  # (batch, rows): the tokens whose attention weights are wanted
        memory: Tensor | None = None,  # (batch, tokens, hidden): what to attend to, if not `hidden_states`
    ) -> tuple[Tensor, Tensor | None]:  # (batch, tokens, hidden) and (batch, heads, rows, tokens)
        memory = hidden_states if memory is None else memory
        query, key, value = (
            states.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for states in (project(self.query, hidden_states), project(self.key, memory), project(self.value, memory))
        )
        bias = query.new_zeros(len(query), 1, 1, key.shape[2]) if attention_mask is None else attention_mask
        if self.structure is not None and graph is not None and any(graph):
            bias = self.structure(query, key, graph, bias)  # eq. 6: the fused kernel adds this to the semantic score
        context = F.scaled_dot_product_attention(query, key, value, bias, self.dropout if self.training else 0.0)
        weights = None
        if rows is not None:
            scores = pick(query, rows) @ key.mT * query.shape[-1] ** -0.5
            weights = (scores + (bias if bias.shape[2] == 1 else pick(bias, rows))).softmax(-1)
        return context.transpose(1, 2).flatten(2), weights


class CrossAttention(nn.Module):
    """Lets a decoder layer read the encoder's output. It starts as the identity."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        self.attention = RoseSelfAttention(config, graph_guided=False)
        self.output_weight = nn.Parameter(torch.empty(config.hidden_size, config.hidden_size))
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def initialize(self) -> None:
        init.zeros_(self.output_weight)

    def forward(self, hidden: Tensor, mask: Tensor, encoded: Tensor) -> Tensor:
        context, _ = self.attention(hidden, mask, memory=encoded)
        return hidden + self.dropout(F.linear(context, self.output_weight))
