"""Open a checkpoint with the installed code."""

import os
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig

from modeling_noreventgen import NorEventGenForEventGeneration, NorEventGenPipeline
from modeling_rose import RoseForMultiEventArgExtraction, RosePipeline
from rolecall_core.errors import RolecallError
from rolecall_core.pipeline_base import EventPipeline

_MODELS: dict[str, tuple[Any, type[EventPipeline]]] = {
    "rose": (RoseForMultiEventArgExtraction, RosePipeline),
    "noreventgen": (NorEventGenForEventGeneration, NorEventGenPipeline),
}


def load(model: str | os.PathLike[str], **options: Any) -> EventPipeline:
    """Return the `event-extraction` pipeline for a folder or a Hub id, running no code from the checkpoint.

    `options` are the pipeline's: `device`, and defaults for its calls.
    """
    name = os.fspath(model)
    settings = read_config(name, "checkpoint")
    if settings.get("model_type") not in _MODELS:
        raise RolecallError(
            f"{name} is not a rolecall checkpoint: its model type is {settings.get('model_type')}. "
            "Give the --output-dir of a finished `rolecall train`."
        )
    model_class, pipeline_class = _MODELS[settings["model_type"]]
    pipeline_class.check_options(options.keys() - {"device"})
    weights, report = model_class.from_pretrained(
        name, use_safetensors=True, output_loading_info=True, ignore_mismatched_sizes=True
    )
    misshapen = (key for key, *_ in report["mismatched_keys"])
    if odd := sorted({*report["missing_keys"], *report["unexpected_keys"], *misshapen}):
        raise RolecallError(
            f"The weights in {name} do not match its config.json: they differ in {odd[0]} and {len(odd) - 1} more. "
            "Restore both files from one training run."
        )
    processor = pipeline_class.processor_class.from_pretrained(name, config=weights.config)
    return pipeline_class(weights, processor=processor, **options)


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
