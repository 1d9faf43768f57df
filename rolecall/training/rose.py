"""RoSE's training: settings read off the data, weights from the backbone, and learning rates."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModel, Trainer

from modeling_rose import RoseConfig, RoseForMultiEventArgExtraction, RoseProcessor
from modeling_rose.configuration_rose import SHAPE_FIELDS
from modeling_rose.format_1 import format_1_rank
from modeling_rose.labels_rose import REACHED, Reach
from rolecall_core.cudnn import without_cudnn_attention
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, has_partial_triggers

from .backbones import backbone_config, backbone_tokenizer, backbone_weights
from .continuing import grown
from .early_exit import fit_exit_gate
from .limits import has_overlapping_triggers, joined_share, rose_limits, spans_keep_words_whole
from .plan import ModelKind, Prepared, Task
from .rose_backbone import check_guidable
from .rose_weights import carry_over, is_new_weight, start_from_backbone
from .thinning import thinning_for
from .trainer import EventTrainerMixin
from .validation import full_precision
from .varied_rows import VariedTrainingArguments

logger = logging.getLogger("rolecall")

TARGET_STEPS = 5800
RECOMMENDED = {"token_dropout": 0.1, "argument_threshold": 0.2, "sibling_threshold": 0.03}
RECOMMENDED_FLAGS = {"per_device_train_batch_size": 8, "swap_fillers": 0.4, "train_word_embeddings": False}
CROSS_ATTENTION_FACTOR = 1.5


@dataclass
class RoseTrainingArguments(VariedTrainingArguments):
    new_weights_factor: float = 1.0  # the learning rate of weights that the backbone lacks, over the backbone's
    train_word_embeddings: bool = True
    thin_eventless: int = 1  # each epoch takes one in this many of the sentences without events

    def __post_init__(self) -> None:
        if self.thin_eventless < 1:
            raise RolecallError(f"--thin-eventless must be at least 1, not {self.thin_eventless}.")
        super().__post_init__()


class RoseTrainer(EventTrainerMixin, Trainer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model_accepts_loss_kwargs = True
        self.model.get_input_embeddings().requires_grad_(self.args.train_word_embeddings)

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: Any) -> Any:
        """Count the update's rows, so that each weighs the same however they are split into batches."""
        rows = torch.tensor(sum(len(batch["input_ids"]) for batch in batch_samples), device=device)
        return self.accelerator.reduce(rows) if self.args.average_tokens_across_devices else rows

    def calibrate(self, training: Sequence[Record], fixed: Collection[str]) -> None:
        super().calibrate(training, fixed)
        config = self.model.config
        is_wanted = config.exit_layer or ("exit_layer" not in fixed and config.num_hidden_layers > 1)
        if is_wanted and "events" in config.calibration:
            with full_precision(self.model), without_cudnn_attention():
                fit_exit_gate(self.validator.pipeline, training, self.eval_dataset)

    def ordered_parameters(self, model: Any) -> list[tuple[str, Any]]:
        return sorted(model.named_parameters(), key=lambda item: format_1_rank(item[0]))

    def rate_factor(self, parameter_name: str) -> float:
        if "cross_attention" in parameter_name:
            return CROSS_ATTENTION_FACTOR
        return self.args.new_weights_factor if is_new_weight(parameter_name) else 1.0


def prepare(task: Task) -> Prepared:
    task.require_triggers("RoSE needs one: label the word that says it.")
    shape, tokenizer = backbone_config(AutoModel, task), backbone_tokenizer(task)
    backbone, records = backbone_weights(AutoModel, task, shape), task.records
    if task.earlier is None:
        check_guidable(backbone, tokenizer)
    settings = {**RECOMMENDED, "schema": task.schema, "mask_token_id": tokenizer.mask_token_id, **task.settings}
    settings["attributes"] = task.attributes
    if all(map(has_partial_triggers, records)):
        reason = "The training data labels only some of its triggers"
        if settings.setdefault("trigger_head", False):
            raise RolecallError(f"{reason}, so it cannot train a trigger head. Give --set trigger_head=false.")
        logger.info("%s, so the trigger head is off: the model fills in the arguments of given triggers.", reason)

    def processor_with(**derived: Any) -> RoseProcessor:
        return RoseProcessor(tokenizer, RoseConfig.from_backbone(backbone, **grown(derived, task.earlier) | settings))

    whole_words = spans_keep_words_whole(processor_with().read(records))
    documents = processor_with(whole_words=whole_words).read(records)
    overlapping = has_overlapping_triggers(records)
    processor = processor_with(whole_words=whole_words, overlapping_triggers=overlapping, **rose_limits(documents))
    config = processor.config

    reach: Reach = defaultdict(Counter)
    rows = processor.training_rows(records, reach)
    if not rows:
        raise RolecallError("There is nothing to learn: no event has an argument, and the trigger head is off.")
    logger.info(
        "A window is a trigger's sentence and %d on each side%s. Arguments have up to %d %s.",
        config.context_sentences,
        f", widened to {config.window_words} words" * bool(config.window_words),
        config.max_span_words,
        "words" if config.whole_words else "tokens",
    )
    for kind, outcomes in sorted(reach.items()):
        _report_reach(kind, outcomes)

    model = RoseForMultiEventArgExtraction(config)
    start_from_backbone(model, backbone, tokenizer, records, rows)
    if task.earlier is not None:
        carry_over(task.earlier.model, model)
    # 2e-4 for MiniLM, 5e-5 for a base model and 2.8e-5 for a large one. New weights get ten times that, up to 1e-3.
    rate = min(5e-5 * (768 / config.hidden_size) ** 2, 1e-3)
    recommended = {"learning_rate": rate, "new_weights_factor": min(10, 1e-3 / rate), **RECOMMENDED_FLAGS}
    recommended |= {"join_sentences": joined_share(documents), "thin_eventless": thinning_for(rows)}
    return Prepared(model, processor, rows, recommended, TARGET_STEPS)


def _report_reach(kind: str, outcomes: Counter[str]) -> None:
    total, missed = outcomes.total(), outcomes.total() - outcomes[REACHED]
    causes = ", ".join(f"{count:,} {cause}" for cause, count in outcomes.most_common() if cause != REACHED)
    if total:
        message = f"{missed:,} of {total:,} training {kind} are out of reach ({missed / total:.1%})"
        logger.info("%s%s.", message, f": {causes}" if causes else "")


ROSE = ModelKind(
    config_class=RoseConfig,
    fixed_settings=("format_version", "position_offset", "mask_token_id", *SHAPE_FIELDS),
    arguments_class=RoseTrainingArguments,
    trainer_class=RoseTrainer,
    backbones={"en": "FacebookAI/roberta-base", "other": "FacebookAI/xlm-roberta-base"},
    small_backbones={
        "en": "sentence-transformers/all-MiniLM-L6-v2",
        "other": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    },
    small_width=384,
    prepare=prepare,
)
