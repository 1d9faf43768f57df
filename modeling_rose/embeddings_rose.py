"""What the backbone reads: its own word embeddings, and those of the prompts."""

import torch
from torch import Tensor, nn

from .configuration_rose import MAX_RANK, RoseConfig


class PromptEmbeddings(nn.Module):
    """In each table, row 0 means "none"."""

    def __init__(self, config: RoseConfig, size: int) -> None:
        super().__init__()
        self.config = config
        # Markers and role slots are outside the tokenizer's vocabulary, so no text can pass for one.
        self.prompt_embeddings = nn.Embedding(1 + config.num_markers + len(config.roles), size, padding_idx=0)
        self.slot_embeddings = nn.Embedding(1 + MAX_RANK, size, padding_idx=0) if config.slot_embeddings else None
        self.event_embeddings = nn.Embedding(1 + MAX_RANK, size, padding_idx=0) if config.event_embeddings else None

    def forward(
        self,
        words: nn.Module,  # the backbone's table
        input_ids: Tensor,  # the rest are (batch, tokens)
        prompt_ids: Tensor | None,
        slot_ranks: Tensor | None,
        event_ranks: Tensor | None,
    ) -> Tensor:
        if self.training and self.config.token_dropout and event_ranks is not None:
            dropped = (torch.rand(input_ids.shape, device=input_ids.device) < self.config.token_dropout) & (
                event_ranks == 0
            )
            dropped[:, 0] = False
            input_ids = input_ids.masked_fill(dropped, self.config.mask_token_id)
        embedded = words(input_ids)
        if prompt_ids is not None:
            embedded = torch.where(prompt_ids[..., None] > 0, self.prompt_embeddings(prompt_ids), embedded)
        for table, ranks in (self.slot_embeddings, slot_ranks), (self.event_embeddings, event_ranks):
            if table is not None and ranks is not None:
                embedded = embedded + table(ranks.clamp(max=MAX_RANK))
        return embedded
