"""Opening RoSE checkpoints of format 1, which held BERT's layers under their own names and its shape as settings."""

import re
from typing import Any

# The fields that only format 1 has, with their defaults.
FORMAT_1_FIELDS = {
    "intermediate_size": 3072,
    "hidden_act": "gelu",
    "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.1,
    "type_vocab_size": 1,
    "layer_norm_eps": 1e-5,
}
# No pattern matches a name of format 2. They apply in turn.
FORMAT_1_WEIGHTS = {
    r"^encoder\.layer\.(\d+)\.attention\.self\.structure\.": r"attention.\1.structure.",
    r"^encoder\.layer\.(\d+)\.cross_attention\.attention\.": r"cross_attention.\1.",
    r"^encoder\.layer\.(\d+)\.cross_attention\.": r"cross_attention.\1.",
    r"^encoder\.layer\.": "backbone.encoder.layer.",
    r"^embeddings\.(word_embeddings|position_embeddings|token_type_embeddings|LayerNorm)\.": r"backbone.embeddings.\1.",
}
_EMBEDDINGS = ("word_", "position_", "token_type_", "LayerNorm", "")
_IN_LAYER = ("attention.self.", ".structure.", "attention.output.", "cross_attention.", "")


def format_1_backbone(config: Any, shared: tuple[str, ...], given: dict[str, Any]) -> dict[str, Any]:
    """XLM-R and CamemBERT compute just what RoBERTa does."""
    return {
        "model_type": "roberta" if config.position_offset else "bert",
        **{name: getattr(config, name) for name in shared},
        **{name: given.get(name, default) for name, default in FORMAT_1_FIELDS.items()},
    }


def rename_format_1_weights(model: Any, weights: dict[str, Any], prefix: str, *_: Any) -> None:
    """A hook for `load_state_dict`, by which `Trainer` reads a stopped run."""
    for key in [key for key in weights if key.startswith(prefix)]:
        name = key.removeprefix(prefix)
        for pattern, replacement in FORMAT_1_WEIGHTS.items():
            name = re.sub(pattern, replacement, name)
        weights[prefix + name] = weights.pop(key)


def format_1_rank(name: str) -> tuple[int, int, int]:
    """A saved optimizer knows weights by their order alone, so that order stays format 1's."""
    if layer := re.search(r"\.(\d+)\.", name):
        return 2, int(layer[1]), next(rank for rank, part in enumerate(_IN_LAYER) if part in name)
    if "embeddings." in name:
        return 0, 0, next(rank for rank, part in enumerate(_EMBEDDINGS) if part in name)
    return 1 if "graph." in name else 3, 0, 0
