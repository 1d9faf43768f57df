"""The embeddings and transformer layers. They keep BERT's parameter names, so its relatives' weights load."""

import torch
from torch import Tensor, nn
from transformers.activations import ACT2FN
from transformers.modeling_layers import GradientCheckpointingLayer

from rolecall_core.linear import project

from .attention_rose import CrossAttention, RoseSelfAttention
from .configuration_rose import MAX_RANK, RoseConfig
from .role_graphs import Graph


class RoseEmbeddings(nn.Module):
    """The backbone's embeddings, plus those of the prompts. In each added table, row 0 means "none"."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.config = config
        self.word_embeddings = nn.Embedding(config.vocab_size, size, padding_idx=config.pad_token_id)
        self.position_embeddings = nn.Embedding(config.max_position_embeddings, size)
        self.token_type_embeddings = nn.Embedding(config.type_vocab_size, size)
        self.LayerNorm = nn.LayerNorm(size, eps=config.layer_norm_eps)
        # Markers and role slots are outside the tokenizer's vocabulary, so no text can pass for one.
        self.prompt_embeddings = nn.Embedding(1 + config.num_markers + len(config.roles), size, padding_idx=0)
        self.slot_embeddings = nn.Embedding(1 + MAX_RANK, size, padding_idx=0) if config.slot_embeddings else None
        self.event_embeddings = nn.Embedding(1 + MAX_RANK, size, padding_idx=0) if config.event_embeddings else None

    def forward(
        self,
        input_ids: Tensor,  # all (batch, tokens)
        position_ids: Tensor | None,
        prompt_ids: Tensor | None,
        slot_ranks: Tensor | None,
        event_ranks: Tensor | None,
        token_type_ids: Tensor | None = None,
    ) -> Tensor:
        if self.training and self.config.token_dropout and event_ranks is not None:
            dropped = (torch.rand(input_ids.shape, device=input_ids.device) < self.config.token_dropout) & (
                event_ranks == 0
            )
            dropped[:, 0] = False
            input_ids = input_ids.masked_fill(dropped, self.config.mask_token_id)
        embedded = self.word_embeddings(input_ids)
        if prompt_ids is not None:
            embedded = torch.where(prompt_ids[..., None] > 0, self.prompt_embeddings(prompt_ids), embedded)
        for table, ranks in (self.slot_embeddings, slot_ranks), (self.event_embeddings, event_ranks):
            if table is not None and ranks is not None:
                embedded = embedded + table(ranks.clamp(max=MAX_RANK))
        if position_ids is None:
            position_ids = torch.arange(input_ids.shape[1], device=input_ids.device)
        types = self.token_type_embeddings
        embedded = embedded + (types.weight[0] if token_type_ids is None else types(token_type_ids))
        return self.LayerNorm(embedded + self.position_embeddings(position_ids + self.config.position_offset))


class Residual(nn.Module):
    def __init__(self, config: RoseConfig, size: int) -> None:
        super().__init__()
        self.dense = nn.Linear(size, config.hidden_size)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, eps=config.layer_norm_eps)

    def forward(self, update: Tensor, hidden: Tensor) -> Tensor:
        if self.training:
            return self.LayerNorm(self.dropout(self.dense(update)) + hidden)
        return self.LayerNorm(project(self.dense, update, add=hidden))


class RoseLayer(GradientCheckpointingLayer):
    """A layer of the graph-guided encoder, or of the decoder, which also reads in both directions."""

    def __init__(self, config: RoseConfig, in_encoder: bool) -> None:
        super().__init__()
        self.attention = nn.ModuleDict(
            {
                "self": RoseSelfAttention(config, graph_guided=in_encoder and config.use_roge),
                "output": Residual(config, config.hidden_size),
            }
        )
        self.cross_attention = CrossAttention(config) if config.cross_attention and not in_encoder else None
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(config.hidden_size, config.intermediate_size)})
        self.activation = ACT2FN[config.hidden_act]
        self.output = Residual(config, config.intermediate_size)

    def forward(
        self, hidden: Tensor, mask: Tensor, graph: Graph | None, rows: Tensor | None, encoded: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        context, weights = self.attention["self"](hidden, mask, graph, rows)
        hidden = self.attention["output"](context, hidden)
        if self.cross_attention is not None:
            hidden = self.cross_attention(hidden, mask, encoded)
        return self.output(project(self.intermediate["dense"], hidden, activation=self.activation), hidden), weights
