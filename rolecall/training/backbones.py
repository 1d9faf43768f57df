"""Open a pretrained backbone, running none of its code."""

import logging
from collections.abc import Mapping
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, AutoConfig

from rolecall.extraction.checkpoints import read_config
from rolecall_core.errors import RolecallError
from rolecall_core.model_base import unreadable_weights

logger = logging.getLogger("rolecall")


def backbone_config(name: str, settings: Mapping[str, Any]) -> Any:
    fields = read_config(name, "backbone")
    own_code = "Training runs no code from a backbone, because the checkpoint could not carry it."
    if (kind := fields.get("model_type")) not in CONFIG_MAPPING:
        raise RolecallError(f"{name} cannot be a backbone: transformers has no model type {kind}. {own_code}")
    if "auto_map" in fields:
        logger.warning("%s has code of its own, and is read as a stock %s model. %s", name, kind, own_code)
    shape = AutoConfig.from_pretrained(name, trust_remote_code=False)
    for field, value in settings.items():
        if not hasattr(shape, field):
            raise RolecallError(f"--set backbone.{field}: the config.json of {name} has no such field.")
        try:
            setattr(shape, field, value)
        except StrictDataclassError as error:
            raise RolecallError(f"--set backbone.{field}: {' '.join(str(error).split())}") from error
    return shape


def backbone_weights(auto_class: Any, name: str, shape: Any) -> Any:
    try:
        model, report = auto_class.from_pretrained(
            name, config=shape, dtype="float32", trust_remote_code=False, use_kernels=False, output_loading_info=True
        )
    except SafetensorError as error:
        raise unreadable_weights(name, error) from error
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise RolecallError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. Download it again.")
    return model
