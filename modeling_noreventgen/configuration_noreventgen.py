"""NorEventGen's settings."""

from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig

from rolecall_core.config_base import FORMAT_VERSION, EventConfig, check_format_version, check_least, check_shares
from rolecall_core.schema import Schema


class NorEventGenConfig(EventConfig, PreTrainedConfig):
    """The backbone's config, the schema, and every setting of the model and its processor: see docs/noreventgen.md."""

    model_type = "noreventgen"

    format_version: int = FORMAT_VERSION
    schema: Schema = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)  # that an event of any type may have, such as Negation
    use_attributes: bool = True  # whether training lists them
    calibration: dict[str, Any] = field(default_factory=dict)  # see rolecall_core/calibration.py
    tokens_per_word: float | None = None  # of the training text, by which unlike text is known
    wording: dict[str, str] = field(default_factory=dict)  # how each label is written in a generated record

    backbone: dict[str, Any] = field(default_factory=lambda: {"model_type": "t5"})
    separate_output_layer: bool = False  # true for Flan-T5 and mT5, whose own configs claim otherwise

    # The brackets. Training looks the ids up, and finds T5's, mT5's and NorT5's sentinels by itself.
    open_token: str = ""
    close_token: str = ""
    open_id: int = 32099
    close_id: int = 32098

    use_triggers: bool = True
    translate_labels: bool = True
    constrained: bool = True
    event_threshold: float = 0.0
    overlapping_triggers: bool = True
    whole_words: bool = True
    max_source_length: int = 256
    max_target_length: int = 512

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version)
        check_least(self, max_source_length=16, max_target_length=4)
        check_shares(self, "event_threshold")
        super().__post_init__(**kwargs)
