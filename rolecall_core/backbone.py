"""A model's backbone: a stock transformers model, which the config holds as plain fields."""

import copy
from typing import Any

from transformers import AutoConfig

_NOT_SHAPE = ("task_specific_params", "dtype", "auto_map", "transformers_version")


def backbone_fields(shape: Any) -> dict[str, Any]:
    """Return a backbone's config as fields from which it can be built again, without its path."""
    fields = {key: value for key, value in shape.to_dict().items() if not key.startswith("_")}
    if "scale_decoder_outputs" in fields:  # T5's config derives this from `tie_word_embeddings`, then sets that to true
        fields["tie_word_embeddings"] = fields["scale_decoder_outputs"]
    return {key: value for key, value in fields.items() if key not in _NOT_SHAPE}


def build_backbone(auto_class: Any, config: Any, **options: Any) -> Any:
    """Build, with untrained weights, the backbone that a rolecall config describes."""
    shape = AutoConfig.for_model(**copy.deepcopy(config.backbone))
    return auto_class.from_config(shape, dtype=config.dtype, trust_remote_code=False, **options)
