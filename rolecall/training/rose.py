"""RoSE's training: settings read off the data, weights from the backbone, and learning rates."""

import logging
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from transformers import AutoModel, Trainer, TrainingArguments

from modeling_rose import RoseConfig, RoseForMultiEventArgExtraction, RosePipeline, RoseProcessor
from modeling_rose.configuration_rose import BACKBONE_FIELDS
from modeling_rose.labels_rose import REACHED, Reach
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, Span
from rolecall_core.schema import Schema, covering
from rolecall_core.sentences import sentences_of

from .backbones import backbone_config, backbone_tokenizer, backbone_weights
from .plan import ModelKind, Prepared
from .rose_weights import is_new_weight, start_from_backbone
from .trainer import EventTrainerMixin, Scores

logger = logging.getLogger("rolecall")

TARGET_STEPS = 3500
CROSS_ATTENTION_FACTOR = 1.5
# The share of the training data that each derived limit admits.
WINDOW_COVERAGE, SPAN_COVERAGE, WHOLE_WORD_COVERAGE, REPEAT_COVERAGE = 0.98, 0.995, 0.98, 0.98
MOST_CONTEXT_SENTENCES = 8


@dataclass
class RoseTrainingArguments(TrainingArguments):
    new_weights_factor: float = field(
        default=1.0, metadata={"help": "The learning rate of weights that the backbone lacks, over the backbone's."}
    )


class RoseTrainer(EventTrainerMixin, Trainer):
    pipeline_class = RosePipeline

    def validate(self, gold: Sequence[Record]) -> tuple[Scores, list[str]]:
        scores = {"arg_c": self.score_pipeline(gold, given_triggers=True)["arg_c"]}
        if self.model.config.trigger_head:
            raw = self.score_pipeline(gold)
            scores |= {"raw_trg_c": raw["trg_c"], "raw_arg_c": raw["arg_c"]}
        return scores, [key for key in scores if key.endswith("arg_c")]

    def rate_factor(self, parameter_name: str) -> float:
        if "cross_attention" in parameter_name:
            return CROSS_ATTENTION_FACTOR
        return self.args.new_weights_factor if is_new_weight(parameter_name) else 1.0


def prepare(
    backbone: str, schema: Schema, records: Sequence[Record], places: Sequence[str], settings: Mapping[str, Any]
) -> Prepared:
    for record, place in zip(records, places, strict=True):
        if any(event["trigger"] is None for event in record["events"]):
            raise RolecallError(f"{place}: an event has no trigger, and RoSE needs one. Label the word that says it.")
    shape, tokenizer = backbone_config(backbone), backbone_tokenizer(backbone)
    settings = {"schema": schema, **settings}

    def processor_with(**derived: Any) -> RoseProcessor:
        return RoseProcessor(tokenizer, RoseConfig.from_backbone(shape, **{**derived, **settings}))

    whole_words = _spans_keep_words_whole(processor_with(), records)
    processor = processor_with(whole_words=whole_words, **_limits(processor_with(whole_words=whole_words), records))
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
    start_from_backbone(model, backbone_weights(AutoModel, backbone, add_pooling_layer=False), tokenizer, records, rows)
    # 2e-4 for MiniLM, 5e-5 for a base model and 2.8e-5 for a large one. New weights get ten times that, up to 1e-3.
    rate = min(5e-5 * (768 / config.hidden_size) ** 2, 1e-3)
    recommended = {"learning_rate": rate, "new_weights_factor": min(10, 1e-3 / rate), "per_device_train_batch_size": 8}
    return Prepared(model, processor, rows, recommended, TARGET_STEPS)


def _spans(record: Record) -> tuple[list[Span], list[Span]]:
    """Return a record's triggers, and its arguments."""
    triggers = [event["trigger"] for event in record["events"] if event["trigger"]]
    return triggers, [argument for event in record["events"] for argument in event["arguments"]]


def _spans_keep_words_whole(processor: RoseProcessor, records: Sequence[Record]) -> bool:
    documents = (document for document in processor.read(records) if document.pieces)
    cuts = [not doc.is_on_words(span) for doc in documents for spans in _spans(doc.record) for span in spans]
    return not covering(cuts, WHOLE_WORD_COVERAGE)


def _limits(processor: RoseProcessor, records: Sequence[Record]) -> dict[str, int]:
    """Set the window and the span limits by how far and how long the training data's spans are."""
    distances, repeats = [], []
    trigger_words: list[int] = []
    argument_words: list[int] = []
    for document in processor.read(records):
        if not document.pieces:
            continue
        for lengths, spans in zip((trigger_words, argument_words), _spans(document.record), strict=True):
            lengths += (end - start for start, end in map(document.word_range, spans))
        starts = [start for start, _ in sentences_of(document.record)]
        on_trigger: Counter[tuple[int, int, str]] = Counter()
        for event in document.record["events"]:
            assert event["trigger"] is not None
            on_trigger[event["trigger"]["start"], event["trigger"]["end"], event["type"]] += 1
            home = bisect_right(starts, event["trigger"]["start"])
            for span in event["arguments"]:
                distances.append(max(abs(bisect_right(starts, at) - home) for at in (span["start"], span["end"] - 1)))
        repeats += on_trigger.values()
    return {
        "context_sentences": min(covering(distances, WINDOW_COVERAGE), MOST_CONTEXT_SENTENCES),
        "max_span_words": max(covering(argument_words, SPAN_COVERAGE), RoseConfig.max_span_words),
        "max_trigger_words": max(covering(trigger_words, SPAN_COVERAGE), RoseConfig.max_trigger_words),
        "max_events_per_trigger": max(covering(repeats, REPEAT_COVERAGE), 1),
    }


def _report_reach(kind: str, outcomes: Counter[str]) -> None:
    total, missed = outcomes.total(), outcomes.total() - outcomes[REACHED]
    causes = ", ".join(f"{count:,} {cause}" for cause, count in outcomes.most_common() if cause != REACHED)
    if total:
        message = f"{missed:,} of {total:,} training {kind} ({missed / total:.1%}) are out of reach"
        logger.info("%s%s.", message, f": {causes}" if causes else "")


ROSE = ModelKind(
    config_class=RoseConfig,
    fixed_settings=("format_version", "position_offset", *(name for name in BACKBONE_FIELDS if "dropout" not in name)),
    arguments_class=RoseTrainingArguments,
    trainer_class=RoseTrainer,
    default_backbone=lambda language: "FacebookAI/roberta-base" if language == "en" else "FacebookAI/xlm-roberta-base",
    prepare=prepare,
)
