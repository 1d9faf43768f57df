"""Open a checkpoint with the installed code or, when told to, with its own."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from modeling_noreventgen import NorEventGenForEventGeneration
from modeling_rose import RoseForMultiEventArgExtraction
from rolecall_core.bundling import bundle
from rolecall_core.config_base import check_format_version
from rolecall_core.errors import RolecallError
from rolecall_core.model_base import source_processor
from rolecall_core.own_code import TRUST_REMEDY
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.processor_base import load_tokenizer
from rolecall_core.publishing import publish

from .engine import Engine

logger = logging.getLogger("rolecall")

MODEL_CLASSES: dict[str, Any] = {"rose": RoseForMultiEventArgExtraction, "noreventgen": NorEventGenForEventGeneration}


def load(
    model: str | os.PathLike[str] | torch.nn.Module,
    *,
    revision: str | None = None,
    token: str | bool | None = None,
    dtype: str | torch.dtype | None = None,
    tokenizer: Any = None,
    trust_remote_code: bool = False,
    engine: bool | None = None,
    **options: Any,
) -> EventPipeline:
    """Return the `event-extraction` pipeline for a folder, a Hub id or a model in memory.

    No code from the checkpoint runs without `trust_remote_code`. `tokenizer` may be a processor, and is by default the
    checkpoint's. On a CPU, ONNX Runtime takes over from PyTorch once there is enough text: `engine=True` starts it at
    once, and `engine=False` never. `options` are the pipeline's: `device`, and defaults for its calls.
    """
    _check_device(options.get("device"))
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer = load_tokenizer(tokenizer, token=token)
    if isinstance(model, str | os.PathLike):
        hub = {"revision": revision, "token": token}
        weights = _open(os.fspath(model), hub, _as_dtype(dtype), trust_remote_code)
        if tokenizer is None:
            tokenizer = load_tokenizer(model, config=weights.config, **hub)
    else:
        weights = model
        if not hasattr(weights, "pipeline_class"):
            raise RolecallError(
                f"Give a checkpoint's folder or Hub id, or a rolecall model, not a {type(model).__name__}."
            )
        if revision is not None or dtype is not None:
            raise RolecallError(
                "revision and dtype say how to read a checkpoint. Leave them out for a model in memory."
            )
        if tokenizer is None and (tokenizer := source_processor(weights, token)) is None:
            raise RolecallError("This model came from no checkpoint, so it has no tokenizer. Add tokenizer=processor.")
        if options.get("device") is None and not hasattr(weights, "hf_device_map"):
            options["device"] = weights.device
    _upload_safely(weights)
    weights.pipeline_class.check_options(options.keys() - {"device"})
    pipeline = weights.pipeline_class(weights, getattr(tokenizer, "tokenizer", tokenizer), **options)
    pipeline.engine = Engine(engine)
    return pipeline


def _open(name: str, hub: dict[str, Any], dtype: torch.dtype | None, trusted: bool) -> Any:
    settings = read_config(name, "checkpoint", **hub)
    check_format_version(settings.get("format_version", 0))
    if "schema" not in settings or not (trusted or settings.get("model_type") in MODEL_CLASSES):
        remedy = TRUST_REMEDY if "schema" in settings else "Give the --output-dir of a finished `rolecall train`."
        raise RolecallError(
            f"{name} is not a rolecall checkpoint: its model type is {settings.get('model_type')}. {remedy}"
        )
    loader = _own_class(name, settings, hub) if trusted else MODEL_CLASSES[settings["model_type"]]
    options = {"use_safetensors": True, "trust_remote_code": trusted, **hub}
    weights, report = loader.from_pretrained(name, output_loading_info=True, ignore_mismatched_sizes=True, **options)
    is_other_code = settings.get("architectures") != [type(weights).__name__] or not (
        trusted or _holds_code_of(name, settings, weights)
    )
    misshapen = (key for key, *_ in report["mismatched_keys"])
    if odd := sorted({*report["missing_keys"], *report["unexpected_keys"], *misshapen}):
        raise RolecallError(
            f"The weights in {name} do not match its config.json: they differ in {odd[0]} and {len(odd) - 1} more. "
            + (f"It was saved with other code. {TRUST_REMEDY}" if is_other_code else "Restore both files from one run.")
        )
    if is_other_code:
        _check_same_outputs(name, weights, trusted)
    if dtype not in (None, weights.dtype):  # only now, since that check needs the weights as they were saved
        weights = loader.from_pretrained(name, dtype=dtype, **options)
    return weights


def _upload_safely(model: Any) -> None:
    """The code in a checkpoint of rolecall 0.1.0 would upload its digests, and in public. Give it today's upload."""
    for base in () if hasattr(model, "save_code") else type(model).__mro__:
        if base.__name__ in ("EventModel", "SavesCode"):
            vars(sys.modules[base.__module__])["publish"] = publish


def _as_dtype(given: str | torch.dtype | None) -> torch.dtype | None:
    if given is None or given == "auto":
        return None
    dtype = getattr(torch, given, None) if isinstance(given, str) else given
    if dtype not in (torch.float32, torch.bfloat16, torch.float16, torch.float64):
        raise RolecallError(f'The weights cannot have dtype "{given}". Give float32, bfloat16 or float16.')
    return dtype


def _check_device(device: object) -> None:
    if isinstance(device, str):
        try:
            torch.empty(0, device=device)
        except RuntimeError, AssertionError, ImportError:  # by the kind of device that this build of PyTorch lacks
            raise RolecallError(
                f'There is no device "{device}" here. Leave it out, or give one such as cpu, cuda:0 or mps.'
            ) from None


def _own_class(name: str, settings: dict[str, Any], hub: dict[str, Any]) -> Any:
    if not (reference := settings.get("auto_map", {}).get("AutoModel")):
        raise RolecallError(f"{name} names no code of its own in its config.json. Leave out --trust-remote-code.")
    return get_class_from_dynamic_module(reference, name, **hub)


def _holds_code_of(name: str, settings: dict[str, Any], model: Any) -> bool:
    entry, modules = bundle(type(model), type(model.config), model.pipeline_class)
    files = {Path(name, f"{module}.py"): code for module, code in modules.items()}
    return settings.get("auto_map", {}).get("AutoModel", "").startswith(entry) and all(
        file.is_file() and file.read_bytes() == code.encode() for file, code in files.items()
    )


def _check_same_outputs(name: str, model: Any, trusted: bool) -> None:
    """Code differs between releases too, so the question is whether it computes the same."""
    matches = model.matches_probe(model.probe())
    if matches is None:
        logger.warning("%s may have been saved with other code than now runs it, which cannot be checked.", name)
    elif not matches:
        unsaved = "Its class was defined in a script or a notebook: put it in a module, and save the model again."
        raise RolecallError(
            f"{name} was saved with code that computes something else than this. {unsaved if trusted else TRUST_REMEDY}"
        )


def read_config(name: str, kind: str, **hub: Any) -> dict[str, Any]:
    """Return the config.json of a folder or a Hub id."""
    if Path(name).exists() and not Path(name, "config.json").is_file():
        raise RolecallError(f"{name} is not a {kind}: that is a folder with a config.json in it.")
    try:
        return PreTrainedConfig.get_config_dict(name, **hub)[0]
    except OSError as error:
        if Path(name).exists():
            raise
        raise RolecallError(
            f"Found no {kind} {name}: there is no such folder, and the Hugging Face Hub did not provide it "
            f"({str(error).splitlines()[0].rstrip('.')})."
        ) from error
