"""RoSE's settings."""

from dataclasses import field
from typing import Any

import torch
from transformers import AutoModel, PreTrainedConfig

from rolecall_core.backbone import backbone_fields
from rolecall_core.config_base import FORMAT_VERSION, EventConfig, check_format_version, check_least, check_shares
from rolecall_core.errors import RolecallError
from rolecall_core.schema import Schema

from .anatomy_rose import first_position_of
from .format_1 import format_1_backbone

# What RoSE reads of the backbone's shape, under the names that transformers gives to every architecture.
SHAPE_FIELDS = (
    "vocab_size",
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "max_position_embeddings",
    "initializer_range",
    "pad_token_id",
)
# Slots and events are told apart up to this rank.
MAX_RANK = 16


def _of_backbone(name: str) -> property:
    def change(config: Any, value: Any) -> None:
        if name not in config.backbone:
            raise RolecallError(f"This backbone has no {name}. Its fields are in `config.backbone`.")
        config.backbone[name] = value

    return property(lambda config: config.backbone.get(name), change)


class RoseConfig(EventConfig, PreTrainedConfig):
    """The backbone's shape, the schema, and every setting of the model and its processor: see docs/rose.md."""

    model_type = "rose"

    format_version: int = FORMAT_VERSION
    schema: Schema = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)  # that an event of any type may have, such as Negation
    use_attributes: bool = True  # whether training lists them
    calibration: dict[str, Any] = field(default_factory=dict)  # see rolecall_core/calibration.py
    tokens_per_word: float | None = None  # of the training text, by which unlike text is known

    # The backbone's own config. Without it, the backbone is a RoBERTa of the shape below, which is roberta-base's.
    backbone: dict[str, Any] = field(default_factory=dict)
    vocab_size: int = 50265
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    max_position_embeddings: int = 514
    initializer_range: float = 0.02
    pad_token_id: int = 1
    position_offset: int = 2  # RoBERTa's first position id; BERT's is 0

    # Windows and spans.
    max_length: int = 512
    max_sentence_tokens: int = 0  # a longer sentence is read in pieces; 0 leaves that to max_length
    context_sentences: int = 0
    window_words: int = 0
    max_events_per_pass: int = 64
    max_span_words: int = 10
    whole_words: bool = True
    argument_threshold: float = 0.0
    sibling_threshold: float = 1.0

    # The paper's parts, with a switch for each row of its Table 2.
    use_roge: bool = True
    use_prior: bool = True
    use_intra_prior: bool = True
    use_inter_prior: bool = True
    use_caf: bool = True
    use_roif: bool = True
    graph_top_k: int = 8
    cross_attention: bool = False

    # What ties each prompt to its trigger, beyond the paper.
    tie_prompts: bool = True
    slot_embeddings: bool = True
    event_embeddings: bool = True
    sort_shared_triggers: bool = True

    # In training, this share of the text's tokens is masked, so that context decides as well as familiar words.
    token_dropout: float = 0.0
    mask_token_id: int = 50264

    # The trigger head, beyond the paper.
    trigger_head: bool = True
    max_trigger_words: int = 3
    max_events_per_trigger: int = 1
    overlapping_triggers: bool = True
    trigger_threshold: float = 0.4
    exit_layer: int = 0  # the layers before the gate for early exit, which training fits last; 0 means none

    # So that these can be given to `from_pretrained`, as for a stock BERT.
    hidden_dropout_prob = _of_backbone("hidden_dropout_prob")
    attention_probs_dropout_prob = _of_backbone("attention_probs_dropout_prob")

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version)
        check_least(self, max_length=32, context_sentences=0, window_words=0, max_events_per_pass=1, graph_top_k=1)
        check_least(self, max_span_words=1, max_trigger_words=1, max_events_per_trigger=1, max_sentence_tokens=0)
        check_shares(self, "trigger_threshold", "argument_threshold", "sibling_threshold", "token_dropout")
        if self.max_length > (positions := self.max_position_embeddings - self.position_offset):
            raise RolecallError(f"max_length is {self.max_length}, but the backbone reads at most {positions} tokens.")
        if not 0 <= self.exit_layer < self.num_hidden_layers:
            raise RolecallError(f"exit_layer must be from 0 to {self.num_hidden_layers - 1}, not {self.exit_layer}.")
        self.backbone = self.backbone or format_1_backbone(self, SHAPE_FIELDS, kwargs)
        super().__post_init__(**kwargs)

    @classmethod
    def from_backbone(cls, backbone: Any, **settings: Any) -> "RoseConfig":
        """Take the shape from a backbone or its config, and everything else from `settings`."""
        if isinstance(backbone, PreTrainedConfig):
            with torch.device("meta"):
                backbone = AutoModel.from_config(backbone, trust_remote_code=False)
        shape = {name: value for name in SHAPE_FIELDS if (value := getattr(backbone.config, name, None)) is not None}
        offset = first_position_of(backbone)
        max_length = min(cls.max_length, shape.get("max_position_embeddings", cls.max_position_embeddings) - offset)
        shape |= {"backbone": backbone_fields(backbone.config), "position_offset": offset, "max_length": max_length}
        return cls(**(shape | settings))

    @property
    def num_encoder_layers(self) -> int:
        """The graph-guided layers: 17 of the paper's 24. The rest are the decoder."""
        return max(self.num_hidden_layers * 17 // 24, 1)

    @property
    def nodes(self) -> list[tuple[str, str]]:
        """The (type, role) pairs that index the prior graphs."""
        return [(entry["type"], role["role"]) for entry in self.schema for role in entry["roles"]]

    @property
    def roles(self) -> list[str]:
        return sorted({role for _, role in self.nodes})

    @property
    def num_markers(self) -> int:
        """Equation 1 has four kinds of marker, numbered by trigger unless prompts are tied."""
        return 4 * (1 if self.tie_prompts else self.max_events_per_pass)
