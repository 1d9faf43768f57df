"""Open a pretrained backbone, running none of its code."""

from typing import Any

from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, AutoConfig

from rolecall.checkpoints import read_config
from rolecall_core.errors import RolecallError
from rolecall_core.standalone import unreadable_weights


def backbone_config(name: str) -> Any:
    if (kind := read_config(name, "backbone").get("model_type")) not in CONFIG_MAPPING:
        raise RolecallError(f"{name} cannot be a backbone: transformers has no model type {kind}.")
    return AutoConfig.from_pretrained(name, trust_remote_code=False)


def backbone_weights(auto_class: Any, name: str, **options: Any) -> Any:
    try:
        model, report = auto_class.from_pretrained(
            name, dtype="float32", trust_remote_code=False, output_loading_info=True, **options
        )
    except SafetensorError as error:
        raise unreadable_weights(name, error) from error
    if missing := sorted(report["missing_keys"]):
        raise RolecallError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. Download it again.")
    return model
