"""Decoding through `generate`, for any encoder-decoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessor, LogitsProcessorList, StoppingCriteria, StoppingCriteriaList

from .partial_records import Choice, Draft


def generate(model: Any, inputs: Mapping[str, Tensor], drafts: Sequence[Draft]) -> None:
    for draft in drafts:
        draft.restart([])
    model.generate(
        **inputs,
        do_sample=False,
        num_beams=1,
        max_new_tokens=drafts[0].limit,
        logits_processor=LogitsProcessorList([_Choose(drafts)]),
        stopping_criteria=StoppingCriteriaList([_Done(drafts)]),
    )


class _Choose(LogitsProcessor):
    def __init__(self, drafts: Sequence[Draft]) -> None:
        self.drafts = drafts

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        rows = [row for row, draft in enumerate(self.drafts) if not draft.done]
        if rows:
            choice = Choice([self.drafts[row] for row in rows])
            tokens = choice.make((scores if choice.columns is None else scores[:, choice.columns])[rows])
            scores[rows, tokens] = torch.finfo(scores.dtype).max
        return scores


class _Done(StoppingCriteria):
    def __init__(self, drafts: Sequence[Draft]) -> None:
        self.drafts = drafts

    def __call__(self, input_ids: Tensor, scores: Any, **_: Any) -> Tensor:
        return torch.tensor([draft.done for draft in self.drafts], device=input_ids.device)
