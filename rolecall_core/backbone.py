"""A model's backbone: a transformers model, stock or with its own code, which the config holds as plain fields."""

import copy
from typing import Any

from transformers import AutoConfig

from .own_code import with_code
from .standalone import OWN_CODE

_NOT_SHAPE = ("task_specific_params", "dtype", "auto_map", "transformers_version")


def backbone_fields(shape: Any) -> dict[str, Any]:
    """Return a backbone's config as fields from which it can be built again, without its path."""
    fields = {key: value for key, value in shape.to_dict().items() if not key.startswith("_")}
    if "scale_decoder_outputs" in fields:  # T5's config derives this from `tie_word_embeddings`, then sets that to true
        fields["tie_word_embeddings"] = fields["scale_decoder_outputs"]
    return {key: value for key, value in fields.items() if key not in _NOT_SHAPE}


def build_backbone(auto_class: Any, config: Any) -> Any:
    """Build, with untrained weights, the backbone that a rolecall config describes."""
    if OWN_CODE in config.backbone:
        config.backbone[OWN_CODE] = code = with_code(config.backbone[OWN_CODE])
        config_class, model_class = code.classes()
        return model_class._from_config(config_class(**copy.deepcopy(config.backbone)), dtype=config.dtype)
    shape = AutoConfig.for_model(**copy.deepcopy(config.backbone))
    return auto_class.from_config(shape, dtype=config.dtype, trust_remote_code=False)
