"""What training needs to know about a kind of model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rolecall_core.record import Record
from rolecall_core.schema import Schema


@dataclass
class Prepared:
    """An untrained model, and its training data as rows."""

    model: Any
    processor: Any
    rows: list[dict[str, Any]]
    recommended: dict[str, Any]  # `TrainingArguments` fields
    target_steps: int


@dataclass
class ModelKind:
    config_class: type
    fixed_settings: tuple[str, ...]  # config fields that the backbone or the format decides
    arguments_class: type
    trainer_class: type
    default_backbone: Callable[[str], str]  # for a language
    # From the backbone's name, the schema, the training records and their places, and the user's config fields.
    prepare: Callable[[str, Schema, Sequence[Record], Sequence[str], Mapping[str, Any]], Prepared]
