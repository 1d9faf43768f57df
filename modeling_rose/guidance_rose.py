"""Equation 7 on a stock encoder: its first layers are the graph-guided encoder, and the rest are the decoder.

The backbone hands a keyword that it does not know to each layer and on to the attention function. RoSE sends a
`Guide` that way, so the model keeps no state between calls.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from .anatomy_rose import attention_block_of, layers_of, unfit_backbone

ATTENTION_NAME = "rose"


class Guide:
    """One pass through the backbone. Activation checkpointing repeats a layer's calls, so all are kept by layer."""

    def __init__(
        self,
        attentions: Sequence[Any],  # a `RoseSelfAttention` for each layer
        padding: Tensor,  # (batch, tokens): 0, or -inf at padding
        positions: Tensor,  # (batch or 1, tokens)
        *,
        build_graph: Callable[[Tensor], list[Tensor]] | None = None,
        encoder_layers: int = 0,
        encoder_norm: nn.Module | None = None,
        cross_attention: Any = None,  # a `CrossAttention` for each of the decoder's layers, by its number
        rows: dict[int, Tensor] | None = None,  # for a layer, the tokens whose attention weights are wanted
        keep_states: bool = False,
    ) -> None:
        self.attentions, self.mask, self.positions = attentions, padding[:, None, None], positions
        self.build_graph, self.encoder_layers, self.encoder_norm = build_graph, encoder_layers, encoder_norm
        self.cross_attention, self.rows, self.keep_states = cross_attention, rows or {}, keep_states
        self.dropout = 0.0
        self.gates: dict[int, Callable[[Tensor], Tensor]] = {}  # for a layer, says which rows enter it
        self.graph: list[Tensor] = []
        self.kept_rows: Tensor | None = None
        self.stays: Tensor | None = None
        self.encoded: Tensor | None = None  # the encoder's output, unless the decoder has no layers
        self.states: dict[int, Tensor] = {}  # each layer's input
        self.weights: dict[int, Tensor | None] = {}
        self.windows: dict[int, Tensor] = {}

    def run(self, backbone: Any, embedded: Tensor, **inputs: Any) -> Tensor:
        output = backbone(
            inputs_embeds=embedded,
            attention_mask=self.mask,
            position_ids=self.positions,
            output_attentions=False,
            output_hidden_states=False,
            return_dict=True,
            rose_guide=self,
            **inputs,
        )
        if len(self.weights) < len(self.attentions):
            raise unfit_backbone(backbone.config.model_type, NEVER_CALLED)
        return output.last_hidden_state

    def enter(self, layer: int, hidden: Tensor) -> Tensor:
        if layer == 0 and self.build_graph is not None:
            self.graph = self.build_graph(hidden)
        if layer in self.gates:
            hidden = self._narrow(hidden, self.gates[layer](hidden))
        if layer == self.encoder_layers:
            self.encoded = hidden if self.encoder_norm is None else self.encoder_norm(hidden)
        if self.keep_states:
            self.states[layer] = hidden
        return hidden

    def _narrow(self, hidden: Tensor, stays: Tensor) -> Tensor:
        """A layer cannot take an empty batch, so if all rows leave, the first is run for nothing."""
        is_first = torch.arange(stays.shape[0], device=stays.device) == 0
        self.kept_rows = rows = (stays | (is_first & ~stays.any())).nonzero()[:, 0]
        self.stays, self.mask, self.windows = stays[rows], self.mask[rows], {}
        self.graph = [channel[rows] for channel in self.graph]
        return hidden[rows]

    def attend(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        rose_layer: int,
        dropout: float = 0.0,
        scaling: float | None = None,
        sliding_window: int | None = None,
        **_: Any,
    ) -> Tensor:
        """Equations 5 and 6."""
        self.dropout, mask = dropout, self._within(sliding_window)
        context, self.weights[rose_layer] = self.attentions[rose_layer](
            query, key, value, mask, self.graph, self.rows.get(rose_layer), dropout, scaling
        )
        return context.contiguous()

    def attend_to_encoder(self, layer: int, hidden: Tensor) -> Tensor:
        return self.cross_attention[str(layer)](hidden, self.mask, self.encoded, self.dropout)

    def _within(self, window: int | None) -> Tensor:
        """A window goes by position and not by index, since a prompt at the row's end has its trigger's position."""
        if window is None:
            return self.mask
        if window not in self.windows:
            far = (self.positions[:, :, None] - self.positions[:, None]).abs() >= window
            order = torch.arange(far.shape[1], device=far.device)
            itself = order[:, None] == order  # so that padding attends to something
            self.windows[window] = torch.where(far[:, None], -torch.inf, self.mask).masked_fill(itself, 0)
        return self.windows[window]


NEVER_CALLED = "it never calls transformers' registered attention function, through which RoSE adds its graph"


def make_guidable(backbone: Any, cross_attention_from: int | None = None) -> None:
    """Have the backbone report to the `Guide` that it is called with. Without one, it runs as stock."""
    backbone.config._attn_implementation = ATTENTION_NAME
    for number, layer in enumerate(layers_of(backbone)):
        if (block := attention_block_of(layer)) is None:
            raise unfit_backbone(backbone.config.model_type, NEVER_CALLED)
        layer.register_forward_pre_hook(partial(_before_layer, number), with_kwargs=True)
        if cross_attention_from is not None and number >= cross_attention_from:
            block.register_forward_hook(_after_attention, with_kwargs=True)


def _before_layer(number: int, layer: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (guide := kwargs.get("rose_guide")) is None:
        return None
    hidden = guide.enter(number, args[0] if args else kwargs.pop("hidden_states"))
    return (hidden, *args[1:]), kwargs | {"rose_layer": number}


def _after_attention(block: nn.Module, args: Any, kwargs: dict[str, Any], output: tuple[Any, ...]) -> Any:
    if (guide := kwargs.get("rose_guide")) is None:
        return output
    return guide.attend_to_encoder(kwargs["rose_layer"], output[0]), *output[1:]


def _rose_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **kwargs: Any
) -> tuple[Tensor, None]:
    """Every checkpoint's copy of this code registers the one name, so this must do no more than pass the call on."""
    if (guide := kwargs.pop("rose_guide", None)) is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    return guide.attend(query, key, value, **kwargs), None


AttentionInterface.register(ATTENTION_NAME, _rose_attention)
AttentionMaskInterface.register(ATTENTION_NAME, sdpa_mask)
