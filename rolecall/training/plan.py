"""What a run asks for, what training gives a kind of model, and what it needs back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rolecall.data.corpus import Corpus
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.schema import Schema, attributes_in, label_key

BACKBONE = "backbone."  # as in `--set backbone.hidden_dropout_prob=0.2`


@dataclass
class Run:
    model: str
    corpus: Corpus
    output_dir: Path
    backbone: str | None = None
    language: str | None = None
    schema: Path | None = None
    train_splits: tuple[str, ...] = ("train",)
    settings: Mapping[str, Any] = field(default_factory=dict)  # config fields
    arguments: Mapping[str, Any] = field(default_factory=dict)  # `TrainingArguments` fields
    overwrite: bool = False
    data_credit: str | None = None
    trust_remote_code: bool = False  # run the backbone's own code
    weak_labels: Sequence[Corpus] = ()


class Labelled(NamedTuple):
    records: Sequence[Record]
    places: Sequence[str]  # where each was read

    def select(self, indices: Sequence[int]) -> Labelled:
        return Labelled([self.records[index] for index in indices], [self.places[index] for index in indices])


@dataclass
class Task:
    backbone: str
    schema: Schema
    training: Labelled
    validation: Labelled  # only ever checked here: no weight or setting may come from it
    settings: Mapping[str, Any] = field(default_factory=dict)  # the user's config fields
    language: str = "en"
    translations: Mapping[str, str] = field(default_factory=dict)
    trust_remote_code: bool = False
    earlier: Any = None  # the pipeline of the finished model to go on from, if the backbone is one

    def __post_init__(self) -> None:
        """Set apart the settings that are meant for the backbone's own config."""
        given = self.settings.items()
        self.backbone_settings = {key.partition(".")[2]: value for key, value in given if key.startswith(BACKBONE)}
        self.settings = {key: value for key, value in given if not key.startswith(BACKBONE)}

    @property
    def records(self) -> Sequence[Record]:
        return self.training.records

    @property
    def attributes(self) -> list[str]:
        if "attributes" in self.settings:
            return self.settings["attributes"]
        known = self.earlier.model.config.attributes if self.earlier else []
        new = [name for name in attributes_in(self.records) if label_key(name) not in map(label_key, known)]
        return [*known, *new] if self.settings.get("use_attributes", True) else []

    def require_triggers(self, remedy: str) -> None:
        for record, place in (*zip(*self.training, strict=True), *zip(*self.validation, strict=True)):
            if any(event["trigger"] is None for event in record["events"]):
                raise RolecallError(f"{place}: an event has no trigger. {remedy}")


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
    config_class: Any
    fixed_settings: tuple[str, ...]  # config fields that the backbone or the format decides
    arguments_class: type
    trainer_class: type
    backbones: Mapping[str, str]  # the default for each language, and under "other" for the rest
    small_backbones: Mapping[str, str]  # likewise, for a CPU
    small_width: int  # their hidden size
    prepare: Callable[[Task], Prepared]
