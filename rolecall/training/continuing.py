"""Going on from a finished model: what the new one keeps of its labels and settings."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME

from rolecall.extraction.checkpoints import load, read_config
from rolecall_core.card import own_settings
from rolecall_core.errors import RolecallError
from rolecall_core.schema import Schema, TypeSchema, label_key
from rolecall_core.standalone import read_settings

logger = logging.getLogger("rolecall")

# The settings that are read off the data, each with the way to suit both the old data and the new.
_GROWING = {
    **dict.fromkeys(("context_sentences", "max_sentence_tokens", "max_span_words", "max_trigger_words"), max),
    **dict.fromkeys(("max_events_per_trigger", "max_target_length", "overlapping_triggers"), max),
    "whole_words": min,
}
_OF_ONE_RUN = ("format_version", "tokens_per_word", "event_threshold", "trigger_head", "exit_layer")


def kind_of_checkpoint(backbone: str | None) -> str | None:
    """Return "rose" or "noreventgen" for a rolecall checkpoint, and None for any other backbone."""
    settings = read_config(backbone, "backbone") if backbone else {}
    return settings.get("model_type") if "schema" in settings and "format_version" in settings else None


def open_earlier(backbone: str, kind: str, trusted: bool) -> Any:
    """Return the pipeline of a backbone that is a rolecall checkpoint, or else None."""
    if (found := kind_of_checkpoint(backbone)) is None:
        return None
    if found != kind:
        raise RolecallError(f"{backbone} is a {found} checkpoint, and cannot go on as {kind}. Give --model {found}.")
    return load(backbone, device="cpu", dtype="float32", trust_remote_code=trusted)


def kept_settings(config: Any) -> dict[str, Any]:
    scalars = {name: value for name, value in own_settings(config).items() if not isinstance(value, list | dict)}
    return {name: value for name, value in scalars.items() if name not in (*_GROWING, *_OF_ONE_RUN)}


def limits_of(stopped: Path | None) -> dict[str, Any]:
    """A stopped run keeps the settings that it read off the data, though today's rules may give others."""
    saved = read_settings(stopped / CONFIG_NAME) if stopped else {}
    return {name: saved[name] for name in _GROWING if name in saved}


def grown(derived: Mapping[str, Any], earlier: Any) -> dict[str, Any]:
    """Widen the settings that were read off the new data, so that they admit all that the earlier model did."""
    if earlier is None:
        return dict(derived)
    config = earlier.model.config
    return {
        name: _GROWING[name](value, getattr(config, name)) if name in _GROWING else value
        for name, value in derived.items()
    }


def grown_schema(old: Schema, new: Schema) -> Schema:
    """Return the old types and roles in their order, and then the new. Both must spell their labels alike."""
    types: dict[str, TypeSchema] = {}
    for entry in *old, *new:
        known = types.get(entry["type"], entry)
        slots: dict[str, int] = {}
        for role in *known["roles"], *entry["roles"]:
            slots[role["role"]] = max(role["slots"], slots.get(role["role"], 0))
        types[entry["type"]] = merged = known.copy()
        merged["roles"] = [{"role": role, "slots": count} for role, count in slots.items()]
        if "prompt" in known:  # It must name every role.
            merged["prompt"] += "".join(f" {{{role}}}" for role in list(slots)[len(known["roles"]) :])
    return list(types.values())


def warn_of_forgetting(kind: str, old: list[str], new: list[str]) -> None:
    present = set(map(label_key, new))
    if absent := [label for label in old if label_key(label) not in present]:
        logger.warning(
            "The training data has no example of these %s, so the model will forget them: %s. "
            "To keep them, add some of the earlier labelled documents.",
            kind,
            ", ".join(absent),
        )
