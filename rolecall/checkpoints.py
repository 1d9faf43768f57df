"""Open a checkpoint with the installed code or, when told to, with its own."""

import logging
import os
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from modeling_noreventgen import NorEventGenForEventGeneration
from modeling_rose import RoseForMultiEventArgExtraction
from rolecall_core.errors import RolecallError
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.processor_base import load_tokenizer
from rolecall_core.standalone import check_format_version, code_of

logger = logging.getLogger("rolecall")

MODEL_CLASSES: dict[str, Any] = {"rose": RoseForMultiEventArgExtraction, "noreventgen": NorEventGenForEventGeneration}
_OWN_CODE = "If you trust its code, add --trust-remote-code (in Python, trust_remote_code=True)."


def load(model: str | os.PathLike[str], *, trust_remote_code: bool = False, **options: Any) -> EventPipeline:
    """Return the `event-extraction` pipeline for a folder or a Hub id.

    No code from the checkpoint runs without `trust_remote_code`. `options` are the pipeline's: `device`, and defaults
    for its calls.
    """
    name = os.fspath(model)
    settings = read_config(name, "checkpoint")
    check_format_version(settings.get("format_version", 0))
    if "schema" not in settings or not (trust_remote_code or settings.get("model_type") in MODEL_CLASSES):
        remedy = _OWN_CODE if "schema" in settings else "Give the --output-dir of a finished `rolecall train`."
        raise RolecallError(
            f"{name} is not a rolecall checkpoint: its model type is {settings.get('model_type')}. {remedy}"
        )
    loader = _own_class(name, settings) if trust_remote_code else MODEL_CLASSES[settings["model_type"]]
    weights, report = loader.from_pretrained(
        name, use_safetensors=True, output_loading_info=True, ignore_mismatched_sizes=True
    )
    weights.pipeline_class.check_options(options.keys() - {"device"})
    _check_device(options.get("device"))
    is_other_code = settings.get("architectures") != [type(weights).__name__] or not (
        trust_remote_code or _holds_code_of(name, type(weights))
    )
    misshapen = (key for key, *_ in report["mismatched_keys"])
    if odd := sorted({*report["missing_keys"], *report["unexpected_keys"], *misshapen}):
        raise RolecallError(
            f"The weights in {name} do not match its config.json: they differ in {odd[0]} and {len(odd) - 1} more. "
            + (f"It was saved with other code. {_OWN_CODE}" if is_other_code else "Restore both files from one run.")
        )
    if is_other_code:
        _check_same_outputs(name, weights, trust_remote_code)
    return weights.pipeline_class(weights, load_tokenizer(name, config=weights.config), **options)


def _check_device(device: object) -> None:
    if isinstance(device, str):
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError):  # by the kind of device that this build of PyTorch lacks
            raise RolecallError(
                f'There is no device "{device}" here. Leave it out, or give one such as cpu, cuda:0 or mps.'
            ) from None


def _own_class(name: str, settings: dict[str, Any]) -> Any:
    """`AutoModel` would reuse the class of an earlier checkpoint whose folder has the same name."""
    if not (reference := settings.get("auto_map", {}).get("AutoModel")):
        raise RolecallError(f"{name} names no code of its own in its config.json. Leave out --trust-remote-code.")
    return get_class_from_dynamic_module(reference, name)


def _holds_code_of(name: str, model_class: type) -> bool:
    files = {Path(name, file): code for file, code in code_of(model_class).items()}
    return all(file.is_file() and file.read_bytes() == code.encode() for file, code in files.items())


def _check_same_outputs(name: str, model: Any, trusted: bool) -> None:
    """Code differs between releases too, so the question is whether it computes the same."""
    matches = model.matches_probe(model.probe())
    if matches is None:
        logger.warning("%s may have been saved with other code than now runs it, which cannot be checked.", name)
    elif not matches:
        unsaved = "Its class was defined in a script or a notebook: put it in a module, and save the model again."
        raise RolecallError(
            f"{name} was saved with code that computes something else than this. {unsaved if trusted else _OWN_CODE}"
        )


def read_config(name: str, kind: str) -> dict[str, Any]:
    """Return the config.json of a folder or a Hub id."""
    if Path(name).exists() and not Path(name, "config.json").is_file():
        raise RolecallError(f"{name} is not a {kind}: that is a folder with a config.json in it.")
    try:
        return PreTrainedConfig.get_config_dict(name)[0]
    except OSError as error:
        if Path(name).exists():
            raise
        raise RolecallError(
            f"Found no {kind} {name}: there is no such folder, and the Hugging Face Hub did not provide it "
            f"({str(error).splitlines()[0].rstrip('.')})."
        ) from error
