"""`TrainingArguments` from a model's recommended values, the size of the data and the user's flags."""

import logging
import math
from collections.abc import Mapping
from typing import Any

from rolecall_core.errors import RolecallError

from .hardware import device_fields, launched_processes

logger = logging.getLogger("rolecall")

LEAST_EPOCHS, MOST_EPOCHS = 3, 20
LEAST_STEPS = 500
MOST_VALIDATIONS = 20


def default_epochs(steps_per_epoch: int, target_steps: int) -> int:
    """Aim at `target_steps`, but pass over large data a few times, and give tiny data enough steps."""
    epochs = min(max(round(target_steps / steps_per_epoch), LEAST_EPOCHS), MOST_EPOCHS)
    return max(epochs, math.ceil(LEAST_STEPS / steps_per_epoch))


def build_arguments(
    arguments_class: Any, chosen: Mapping[str, Any], *, rows: int, target_steps: int, validates: bool
) -> Any:
    """Complete the `chosen` fields. Validation and saving stay in step, so that the best checkpoint can be kept."""
    fields = {
        "warmup_steps": 0.1,
        "weight_decay": 0.01,
        "train_sampling_strategy": "group_by_length",
        "remove_unused_columns": False,
        "save_total_limit": 2,
        "logging_nan_inf_filter": False,
        **chosen,
        **device_fields(chosen),
    }
    if chosen.get("bf16") and not fields["bf16"]:
        logger.warning("This device has no bf16, so training is in fp32.")
    batch = fields["per_device_train_batch_size"] * fields.get("gradient_accumulation_steps", 1)
    if batch < 1:
        raise RolecallError("The batch size and the gradient accumulation steps must be at least 1.")
    steps_per_epoch = math.ceil(rows / (batch * launched_processes()))
    epochs = fields.setdefault("num_train_epochs", default_epochs(steps_per_epoch, target_steps))
    if fields.get("max_steps", 0) > 0:
        epochs = fields["max_steps"] / steps_per_epoch
    elif epochs <= 0:
        raise RolecallError(f"--num-train-epochs must be above 0, not {epochs}.")
    interval = fields.get("eval_steps") or fields.get("save_steps")
    strategy = next((fields[key] for key in ("eval_strategy", "save_strategy") if fields.get(key) == "epoch"), "steps")
    if (
        interval is None
        and epochs <= MOST_VALIDATIONS
        and "steps" not in map(fields.get, ("eval_strategy", "save_strategy"))
    ):
        strategy = "epoch"
    for action in "eval", "save", "logging":
        fields.setdefault(f"{action}_strategy", strategy)
        fields.setdefault(f"{action}_steps", interval or steps_per_epoch * math.ceil(epochs / MOST_VALIDATIONS))
    if not validates:
        fields["eval_strategy"] = "no"
    if "no" not in (fields["eval_strategy"], fields["save_strategy"]):
        fields = {"load_best_model_at_end": True, "metric_for_best_model": "selection"} | fields
    try:
        arguments = arguments_class(**fields)
    except ValueError as error:
        raise RolecallError(f"The training flags do not work together: {error}") from error
    if arguments.world_size != launched_processes():
        raise RolecallError(
            f"{launched_processes()} processes were launched, but each would train alone. "
            "Launch with one of the configs in examples/accelerate."
        )
    if arguments.n_gpu > 1:  # `DataParallel` would multiply the batch size unasked
        logger.info("Training uses one of %d GPUs. For all, start it with `accelerate launch`.", arguments.n_gpu)
        arguments._n_gpu = 1
    return arguments
