"""T5's forward pass for inference alone, on a stock T5 or mT5 model's weights: the encoder, and a decoder's step."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from rolecall_core.runner import Pass, Tensors
from rolecall_core.stock import is_stock

FAST_MODEL_TYPES = ("t5", "mt5")


def is_supported(backbone: Any) -> bool:
    """This file reads the weights and calls few of the modules. In float16, stock T5 also clamps each layer."""
    if backbone.config.model_type not in FAST_MODEL_TYPES or backbone.dtype == torch.float16:
        return False
    return is_stock(backbone) and all(name.endswith(".weight") for name, _ in backbone.named_parameters())


def position_bias(stack: Any, length: int) -> Tensor:  # (1, heads, tokens, tokens)
    return stack.block[0].layer[0].SelfAttention.compute_bias(length, length).contiguous()


def _encode(model: Any, inputs: Tensors) -> Tensors:
    encoder = model.backbone.encoder
    hidden = encoder.embed_tokens(inputs["input_ids"])
    bias = inputs["bias"] + inputs["attention_mask"].to(hidden.dtype).log()[:, None, None]
    for block in encoder.block:
        attend, feed_forward = block.layer
        query, key, value = _project(attend, hidden)
        context = F.scaled_dot_product_attention(query, key, value, bias, scale=1.0)
        hidden = _feed_forward(feed_forward, hidden + attend.SelfAttention.o(context.transpose(1, 2).flatten(2)))
    return {"encoded": _norm(encoder.final_layer_norm, hidden)}  # (rows, tokens, hidden)


def _step(model: Any, inputs: Tensors) -> Tensors:
    """Return the next token's logits, for `columns` if there are any, and what the new tokens add to the cache.

    The cache is only read, so that no step copies it. `_example_step` shows the shapes.
    """
    backbone, config, added = model.backbone, model.backbone.config, list[Tensor]()
    hidden = backbone.decoder.embed_tokens(inputs["ids"])
    for layer, block in enumerate(backbone.decoder.block):
        attend, cross, feed_forward = block.layer
        query, key, value = _project(attend, hidden)
        keys, values = inputs[f"cache_{2 * layer}"], inputs[f"cache_{2 * layer + 1}"]
        scores = torch.cat([query @ keys.transpose(2, 3), query @ key.transpose(2, 3)], dim=3)
        weights, cached = (scores + inputs["bias"]).softmax(-1), keys.shape[2]
        context = weights[..., :cached] @ values + weights[..., cached:] @ value
        hidden = hidden + attend.SelfAttention.o(context.transpose(1, 2).flatten(2))
        hidden = _feed_forward(feed_forward, _cross_attend(cross, hidden, inputs["memory"], inputs["padding"]))
        added += key, value
    last = _norm(backbone.decoder.final_layer_norm, hidden[:, -1:])
    last = last * config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else last
    head = backbone.lm_head.weight
    logits = F.linear(last, head[inputs["columns"]] if "columns" in inputs else head)
    return {"logits": logits[:, 0], "added": torch.stack(added)}


def _cross_attend(layer: Any, hidden: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
    """Attend to the input without projecting any of its tokens.

    q·(K m) is (Kᵀq)·m, and a weighted sum of V m is V times the weighted sum of m.
    """
    attention, (rows, new, size) = layer.EncDecAttention, hidden.shape
    heads, width = attention.n_heads, attention.key_value_proj_dim
    keys, values = (part.weight.view(heads, width, -1) for part in (attention.k, attention.v))
    query = attention.q(_norm(layer.layer_norm, hidden)).view(-1, heads, width)
    folded = (query.transpose(0, 1) @ keys).transpose(0, 1).reshape(rows, -1, size)  # (rows, new * heads, hidden)
    summed = (folded @ memory.transpose(1, 2) + padding[:, None]).softmax(-1) @ memory
    context = summed.view(-1, heads, size).transpose(0, 1) @ values.transpose(1, 2)  # (heads, rows * new, width)
    return hidden + attention.o(context.transpose(0, 1).reshape(rows, new, -1))


def _project(layer: Any, hidden: Tensor) -> list[Tensor]:  # query, key and value: (rows, heads, tokens, head size)
    attention, normed = layer.SelfAttention, _norm(layer.layer_norm, hidden)
    shape = *hidden.shape[:2], attention.n_heads, attention.key_value_proj_dim
    return [part(normed).view(shape).transpose(1, 2) for part in (attention.q, attention.k, attention.v)]


def _feed_forward(layer: Any, hidden: Tensor) -> Tensor:
    return hidden + layer.DenseReluDense(_norm(layer.layer_norm, hidden))


def _norm(norm: Any, hidden: Tensor) -> Tensor:
    if torch.jit.is_tracing():  # The exporter lacks the fused operator.
        return norm(hidden)
    return F.rms_norm(hidden, hidden.shape[-1:], norm.weight, norm.variance_epsilon)


def _example_source(model: Any, size: int) -> Tensors:
    rows, tokens = 1 + size, 2 + 3 * size
    ids = torch.arange(rows * tokens).view(rows, tokens)
    return {
        "input_ids": ids % model.backbone.config.vocab_size,
        "attention_mask": (ids % 4 < 3).long(),
        "bias": position_bias(model.backbone.encoder, tokens),
    }


def _example_step(model: Any, size: int, with_columns: bool = True) -> Tensors:
    config, random = model.backbone.config, partial(torch.randn, generator=torch.Generator().manual_seed(size))
    rows, new, cached, tokens, heads = 1 + size, 2 + size, 3 + size, 4 + size, config.num_heads
    return {
        "ids": torch.arange(rows * new).view(rows, new),
        "memory": random(rows, tokens, config.d_model) / 8,
        "padding": random(rows, tokens),
        "bias": random(1, heads, new, cached + new),
        **{
            f"cache_{n}": random(rows, heads, cached, config.d_kv) for n in range(2 * len(model.backbone.decoder.block))
        },
        **({"columns": torch.arange(9 * size)} if with_columns else {}),
    }


ENCODER_PASS = Pass("encoder", _encode, _example_source)
STEP_PASS = Pass("step", _step, _example_step)
FREE_STEP_PASS = Pass("free-step", _step, partial(_example_step, with_columns=False))
