"""Open a pretrained backbone. Its own code, if it has any, runs only when trusted."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, AutoConfig, AutoModelForSeq2SeqLM

from rolecall.extraction.checkpoints import read_config
from rolecall_core.errors import RolecallError
from rolecall_core.mending import restore_buffers
from rolecall_core.model_base import unreadable_weights
from rolecall_core.own_code import TRUST_REMEDY, OwnCode
from rolecall_core.processor_base import load_tokenizer
from rolecall_core.standalone import OWN_CODE

from .plan import Task

logger = logging.getLogger("rolecall")


def backbone_config(auto_class: Any, task: Task) -> Any:
    name, fields = task.backbone, read_config(task.backbone, "backbone")
    kind, classes = fields.get("model_type"), fields.get("auto_map", {})
    has_code = auto_class.__name__ in classes
    if task.earlier is not None:
        shape = task.earlier.model.backbone.config
    elif has_code and task.trust_remote_code:
        shape = _own_config(auto_class, name, fields)
    elif kind in CONFIG_MAPPING:
        if has_code:
            logger.warning("%s has code of its own, and is read as a stock %s model. %s", name, kind, TRUST_REMEDY)
        shape = AutoConfig.from_pretrained(name, trust_remote_code=False)
        vars(shape).pop(OWN_CODE, None)
    elif has_code:
        raise RolecallError(f"{name} runs only on code of its own, which the checkpoint would carry. {TRUST_REMEDY}")
    else:
        raise RolecallError(
            f"{name} cannot be a backbone: transformers has no model type {kind}, and its config.json names no code "
            f"for {auto_class.__name__}. Name another, or check --model."
        )
    for field, value in task.backbone_settings.items():
        if field == OWN_CODE or not hasattr(shape, field):
            raise RolecallError(f"--set backbone.{field}: the config.json of {name} has no such field.")
        try:
            setattr(shape, field, value)
        except StrictDataclassError as error:
            raise RolecallError(f"--set backbone.{field}: {' '.join(str(error).split())}") from error
    return shape


def _own_config(auto_class: Any, name: str, fields: dict[str, Any]) -> Any:
    """The class is that of the copy which the checkpoint will carry, so a copy that cannot run fails now."""
    parts, classes = {"model": auto_class.__name__, "config": "AutoConfig"}, fields["auto_map"]
    with _running_code_of(name):
        code = OwnCode.of_backbone(name, {part: classes[key] for part, key in parts.items() if key in classes})
        shape = code.classes()[0].from_dict(fields)
    setattr(shape, OWN_CODE, code)
    shape.model_type = shape.model_type or type(shape).__name__.removesuffix("Config")  # for messages
    shape.is_encoder_decoder |= auto_class is AutoModelForSeq2SeqLM
    return shape


@contextmanager
def _running_code_of(name: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, TypeError) as error:
        raise RolecallError(
            f"The code of {name} does not run here: {type(error).__name__}: {error}. Install any package that it "
            "needs, or correct it in a copy of the backbone's folder, and name that copy as the backbone."
        ) from error


def backbone_tokenizer(task: Task) -> Any:
    return load_tokenizer(task.backbone) if task.earlier is None else task.earlier.tokenizer


def backbone_weights(auto_class: Any, task: Task, shape: Any) -> Any:
    if task.earlier is not None:
        return task.earlier.model.backbone
    name = task.backbone
    options = {"config": shape, "dtype": "float32", "use_kernels": False, "output_loading_info": True}
    try:
        if code := getattr(shape, OWN_CODE, None):
            with _running_code_of(name):
                model, report = code.classes()[1].from_pretrained(name, trust_remote_code=False, **options)
            restore_buffers(model)
        else:
            model, report = auto_class.from_pretrained(name, trust_remote_code=False, **options)
    except SafetensorError as error:
        raise unreadable_weights(name, error) from error
    except (KeyError, RuntimeError, ValueError) as error:
        if not task.backbone_settings:
            raise
        changes = " ".join(f"backbone.{field}={value}" for field, value in task.backbone_settings.items())
        raise RolecallError(
            f"{name} does not load with --set {changes}. Give values that its weights fit. The error was: {error}"
        ) from error
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise RolecallError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. Download it again.")
    return model
