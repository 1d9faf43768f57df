"""T5's forward pass for inference alone, on a stock T5 or mT5 model's weights."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rolecall_core.linear import linear

FAST_MODEL_TYPES = ("t5", "mt5")
CACHE_STEPS = 32

# Where the modules of a stock T5 are defined, and the few of PyTorch's that it also uses.
_STOCK_HOMES = (
    *(f"transformers.models.{kind}.modeling_{kind}" for kind in FAST_MODEL_TYPES),
    *("transformers.activations", "torch.nn.modules.activation"),
)
_STOCK_CLASSES = (nn.Linear, nn.Embedding, nn.Dropout, nn.ModuleList)
# transformers leaves these hooks on a model that was once asked for hidden states. They only read.
_READING_HOOKS = "transformers.utils.output_capturing"


def is_supported(backbone: Any) -> bool:
    """This file reads the weights and calls few of the modules, so all must be stock ones, with plain weights.

    In float16, stock T5 also clamps each layer's output.
    """
    if backbone.config.model_type not in FAST_MODEL_TYPES or backbone.dtype == torch.float16:
        return False
    if nn.modules.module._global_forward_hooks or nn.modules.module._global_forward_pre_hooks:
        return False
    plain = nn.Parameter, backbone.dtype, backbone.device
    return all(map(_is_stock, backbone.modules())) and all(
        (type(weight), weight.dtype, weight.device) == plain and name.endswith(".weight")
        for name, weight in backbone.named_parameters()
    )


def _is_stock(module: nn.Module) -> bool:
    kind, hooks = type(module), (*module._forward_pre_hooks.values(), *module._forward_hooks.values())
    return (
        (kind in _STOCK_CLASSES or kind.__module__ == kind.forward.__module__ in _STOCK_HOMES)
        and not module.training
        and "forward" not in vars(module)
        and all(getattr(hook, "__module__", None) == _READING_HOOKS for hook in hooks)
    )


def encode(backbone: Any, input_ids: Tensor, attention_mask: Tensor) -> Tensor:  # (rows, tokens, hidden)
    encoder, length = backbone.encoder, input_ids.shape[1]
    hidden = encoder.embed_tokens(input_ids)
    bias = encoder.block[0].layer[0].SelfAttention.compute_bias(length, length).contiguous()
    bias = bias.masked_fill(attention_mask[:, None, None] == 0, -torch.inf)
    for block in encoder.block:
        attend, feed_forward = block.layer
        query, key, value = _project(attend, hidden)
        context = F.scaled_dot_product_attention(query, key, value, bias, scale=1.0)
        hidden = linear(context.transpose(1, 2).flatten(2), attend.SelfAttention.o.weight, add=hidden)
        hidden = _feed_forward(feed_forward, hidden)
    return _norm(encoder.final_layer_norm, hidden)


class Decoder:
    """Steps many rows at once, and drops those that have finished."""

    def __init__(self, backbone: Any, encoded: Sequence[Tensor]) -> None:  # (tokens, hidden) for each row
        config = backbone.config
        self.decoder, self.output_weight = backbone.decoder, backbone.lm_head.weight
        self.scale = config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0
        self.lengths = [len(row) for row in encoded]
        self.memory = nn.utils.rnn.pad_sequence(list(encoded), batch_first=True)
        self.padding = nn.utils.rnn.pad_sequence([row.new_zeros(len(row)) for row in encoded], True, -torch.inf)
        # (layers, key or value, rows, heads, steps, head size)
        self.cache = self.memory.new_empty(len(self.decoder.block), 2, len(encoded), config.num_heads, 0, config.d_kv)
        self.steps, self.bias = 0, self.memory.new_empty(0)

    def step(self, ids: Tensor) -> None:  # (rows, new tokens)
        rows, start, end = len(ids), self.steps, self.steps + ids.shape[1]
        if end > self.cache.shape[4]:
            self._grow(rows, end if start == 0 else max(2 * start, CACHE_STEPS, end))
        longest = max(self.lengths)
        memory, padding = self.memory[:rows, :longest], self.padding[:rows, None, :longest]
        hidden, bias = self.decoder.embed_tokens(ids), self.bias[:, :, start:end, :end]
        for block, cache in zip(self.decoder.block, self.cache[:, :, :rows, :, :end], strict=True):
            attend, cross, feed_forward = block.layer
            query, cache[0, :, :, start:], cache[1, :, :, start:] = _project(attend, hidden)
            context = F.scaled_dot_product_attention(query, cache[0], cache[1], bias, scale=1.0)
            hidden = linear(context.transpose(1, 2).flatten(2), attend.SelfAttention.o.weight, add=hidden)
            hidden = _feed_forward(feed_forward, _cross_attend(cross, hidden, memory, padding))
        self.last, self.steps = _norm(self.decoder.final_layer_norm, hidden[:, -1]) * self.scale, end

    def logits(self, columns: Tensor | None) -> Tensor:
        return linear(self.last, self.output_weight if columns is None else self.output_weight[columns])

    def keep(self, rows: list[int]) -> list[int]:
        """Drop all other rows, by moving the last ones into the gaps. Return the kept rows in their new order."""
        order, movers = list(range(len(rows))), [row for row in rows if row >= len(rows)]
        gaps = sorted(set(order).difference(rows))
        for gap, row in zip(gaps, movers, strict=True):
            order[gap] = row
            self.memory[gap], self.padding[gap] = self.memory[row], self.padding[row]
            self.cache[:, :, gap, :, : self.steps] = self.cache[:, :, row, :, : self.steps]
        self.lengths = [self.lengths[row] for row in order]
        return order

    def _grow(self, rows: int, steps: int) -> None:
        layers, pair, _, heads, _, size = self.cache.shape
        filled = self.cache[:, :, :rows, :, : self.steps]
        self.cache = self.cache.new_empty(layers, pair, rows, heads, steps, size)
        self.cache[:, :, :, :, : self.steps] = filled
        bias = self.decoder.block[0].layer[0].SelfAttention.compute_bias(steps, steps).contiguous()
        self.bias = bias + bias.new_full((steps, steps), -torch.inf).triu(1)


def _cross_attend(layer: Any, hidden: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
    """Attend to the input without projecting any of its tokens.

    q·(K m) is (Kᵀq)·m, and a weighted sum of V m is V times the weighted sum of m.
    """
    attention, (rows, new, size) = layer.EncDecAttention, hidden.shape
    keys, values = (part.weight.unflatten(0, (attention.n_heads, -1)) for part in (attention.k, attention.v))
    query = linear(_norm(layer.layer_norm, hidden), attention.q.weight).view(rows * new, attention.n_heads, -1)
    folded = (query.transpose(0, 1) @ keys).transpose(0, 1).reshape(rows, -1, size)  # (rows, new * heads, hidden)
    summed = torch.baddbmm(padding, folded, memory.mT).softmax(-1) @ memory
    context = summed.view(rows * new, -1, size).transpose(0, 1) @ values.mT  # (heads, rows * new, head size)
    return linear(context.transpose(0, 1).reshape(rows, new, -1), attention.o.weight, add=hidden)


def _project(layer: Any, hidden: Tensor) -> list[Tensor]:  # query, key and value: (rows, heads, tokens, head size)
    attention, normed = layer.SelfAttention, _norm(layer.layer_norm, hidden)
    parts = attention.q, attention.k, attention.v
    return [linear(normed, part.weight).unflatten(-1, (attention.n_heads, -1)).transpose(1, 2) for part in parts]


def _feed_forward(layer: Any, hidden: Tensor) -> Tensor:
    dense, normed = layer.DenseReluDense, _norm(layer.layer_norm, hidden)
    if hasattr(dense, "wi"):
        inner = linear(normed, dense.wi.weight, activation=dense.act)
    else:
        inner = linear(normed, dense.wi_0.weight, activation=dense.act).mul_(linear(normed, dense.wi_1.weight))
    return linear(inner, dense.wo.weight, add=hidden)


def _norm(norm: Any, hidden: Tensor) -> Tensor:
    return F.rms_norm(hidden, hidden.shape[-1:], norm.weight, norm.variance_epsilon)
