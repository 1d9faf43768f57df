"""A batch's targets laid end to end, so that T5 trains on no padding. Its positions are relative, so the loss holds."""

from typing import Any

from torch import Tensor

from rolecall_core.padding import IGNORE

from .fast_t5 import FAST_MODEL_TYPES

# Attention over the packed row costs the square of its length, so only short, mostly padded batches gain.
MOST_TOKENS, MOST_FILLED = 768, 0.7


def is_worth_packing(backbone: Any, input_ids: Tensor, labels: Tensor) -> bool:
    if not labels.is_cpu or backbone.config.model_type not in FAST_MODEL_TYPES or input_ids.numel() > MOST_TOKENS:
        return False
    return int((labels != IGNORE).sum()) <= min(MOST_TOKENS, MOST_FILLED * labels.numel())


def packed_logits(
    backbone: Any, input_ids: Tensor, attention_mask: Tensor | None, decoder_ids: Tensor, real: Tensor
) -> Tensor:
    """Return the logits, (real target tokens, vocabulary)."""
    attention_mask = input_ids.new_ones(input_ids.shape) if attention_mask is None else attention_mask
    encoded = backbone.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
    source_rows, target_rows = attention_mask.nonzero()[:, 0], real.nonzero()[:, :1]

    def mask(allowed: Tensor) -> Tensor:
        return allowed.to(encoded.dtype).log()[None, None]

    return backbone(
        encoder_outputs=(encoded[attention_mask.bool()][None],),
        attention_mask=mask(target_rows == source_rows),
        decoder_input_ids=decoder_ids[real][None],
        decoder_attention_mask=mask((target_rows == target_rows.T).tril()),
        use_cache=False,
    ).logits[0]
