"""RoSE's two passes over a batch, as a runner takes them."""

from functools import partial
from typing import Any

import torch

from rolecall_core.runner import Pass, Tensors

_READ_BY_DECODING = ("trigger_logits", "type_logits", "kept_rows", "start_logits", "end_logits", "attribute_logits")


def _run_rows(model: Any, inputs: Tensors, **options: Any) -> Tensors:
    output = model(**inputs, **options, output_attentions=False, output_hidden_states=False)
    return {name: output[name] for name in _READ_BY_DECODING if name in output}


def _example_rows(model: Any, size: int, with_prompts: bool = False) -> Tensors:
    config, random = model.config, torch.Generator().manual_seed(size)
    rows, events, slots, words, tokens = 1 + size, 2 + size, 3 + size, 4 + size, 7 * size + 9

    def some(count: int, under: int) -> torch.Tensor:
        return torch.randint(max(under, 1), (rows, count), generator=random)

    order = torch.arange(tokens).expand(rows, -1)
    inputs = {
        "input_ids": some(tokens, config.vocab_size),
        "attention_mask": (order < tokens - torch.arange(rows)[:, None]).long(),
        "word_starts": order[:, :words],
        "word_ends": order[:, :words] * 2,
    }
    if with_prompts:
        inputs |= {name: some(tokens, 3) for name in ("prompt_ids", "slot_ranks", "event_ranks")}
        inputs |= {name: 1 + some(events, words) for name in ("trigger_positions", "event_positions")}
        inputs |= {
            "position_ids": some(tokens, config.max_length),
            "slot_positions": 1 + words + order[:, :slots],
            "slot_events": some(slots, events),
            "slot_nodes": some(slots, len(config.nodes)),
        }
    return inputs


TRIGGER_PASS = Pass("triggers", _run_rows, _example_rows)
GATED_TRIGGER_PASS = Pass("gated-triggers", partial(_run_rows, early_exit=True), _example_rows)
ARGUMENT_PASS = Pass("arguments", _run_rows, partial(_example_rows, with_prompts=True))
