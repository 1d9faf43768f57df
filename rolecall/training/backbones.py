"""Open a pretrained backbone, running none of its code."""

import logging
from typing import Any

from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, AutoConfig

from rolecall.extraction.checkpoints import read_config
from rolecall_core.errors import RolecallError
from rolecall_core.model_base import unreadable_weights

logger = logging.getLogger("rolecall")


def backbone_config(name: str) -> Any:
    fields = read_config(name, "backbone")
    own_code = "Training runs no code from a backbone, because the checkpoint could not carry it."
    if (kind := fields.get("model_type")) not in CONFIG_MAPPING:
        raise RolecallError(f"{name} cannot be a backbone: transformers has no model type {kind}. {own_code}")
    if "auto_map" in fields:
        logger.warning("%s has code of its own, and is read as a stock %s model. %s", name, kind, own_code)
    return AutoConfig.from_pretrained(name, trust_remote_code=False)


def backbone_weights(auto_class: Any, name: str, **options: Any) -> Any:
    try:
        model, report = auto_class.from_pretrained(
            name, dtype="float32", trust_remote_code=False, use_kernels=False, output_loading_info=True, **options
        )
    except SafetensorError as error:
        raise unreadable_weights(name, error) from error
    if missing := sorted(report["missing_keys"]):
        raise RolecallError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. Download it again.")
    return model
