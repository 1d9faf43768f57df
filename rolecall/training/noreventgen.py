"""NorEventGen's training: brackets, letters and wording for the backbone, and its learning rate."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from transformers import AutoModelForSeq2SeqLM, Seq2SeqTrainer, Seq2SeqTrainingArguments

from modeling_noreventgen import (
    NorEventGenConfig,
    NorEventGenForEventGeneration,
    NorEventGenProcessor,
)
from modeling_noreventgen.fast_t5 import FAST_MODEL_TYPES
from rolecall.scoring.scorer import score
from rolecall_core.backbone import backbone_fields
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, has_partial_triggers, likely_events
from rolecall_core.standalone import OWN_CODE

from .backbones import backbone_config, backbone_tokenizer, backbone_weights
from .continuing import grown
from .limits import has_overlapping_triggers, spans_keep_words_whole
from .missing_letters import add_missing_letters
from .plan import ModelKind, Prepared, Task
from .trainer import EventTrainerMixin
from .translations import built_in_translations, word_labels
from .validation import score_names
from .varied_rows import VariedTrainingArguments

logger = logging.getLogger("rolecall")

TARGET_STEPS = 2600
THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
NORWEGIAN_LETTERS = "æøåÆØÅ"


@dataclass
class NorEventGenTrainingArguments(VariedTrainingArguments, Seq2SeqTrainingArguments):
    pass


class NorEventGenTrainer(EventTrainerMixin, Seq2SeqTrainer):
    def choose_settings(self: Any, fixed: Collection[str]) -> None:
        config, gold = self.model.config, self.eval_dataset
        if "event_threshold" in fixed or not config.constrained or self.args.eval_strategy == "no":
            return
        config.event_threshold, scores = best_threshold(gold, self.validator.find_events(gold), score_names(config)[0])
        self.state.log_history.append({"step": self.kept_step(), **{f"eval_{key}": f1 for key, f1 in scores.items()}})
        logger.info("On the validation data, the best event_threshold is %s.", config.event_threshold)


def best_threshold(gold: Sequence[Record], found: list[Record], keys: list[str]) -> tuple[float, dict[str, float]]:
    """Return the lowest threshold with the best mean F1, and its scores."""
    trials = {}
    for threshold in THRESHOLDS:
        scores = score(gold, [{**record, "events": likely_events(record, threshold)} for record in found])
        trials[threshold] = {key: scores[key]["f1"] for key in keys if key in scores}
    return max(trials.items(), key=lambda trial: sum(trial[1].values()))


def prepare(task: Task) -> Prepared:
    if any(map(has_partial_triggers, task.records)):
        raise RolecallError(
            "The training data labels only some of its triggers, and NorEventGen would learn to leave out the rest. "
            "Use --model rose, which fills in the arguments of given triggers."
        )
    shape = backbone_config(AutoModelForSeq2SeqLM, task)
    if not shape.is_encoder_decoder:
        raise RolecallError(
            f"NorEventGen needs an encoder-decoder, and {task.backbone} is a {shape.model_type} model. "
            "Name a T5, such as google-t5/t5-small."
        )
    chosen = NorEventGenConfig(**task.settings)
    if chosen.use_triggers:
        task.require_triggers("Label the word that says it, or train with --set use_triggers=false.")
    tokenizer = backbone_tokenizer(task)
    if hasattr(shape, OWN_CODE):
        _agree_on_ends(shape, tokenizer)
    brackets = _brackets(tokenizer, chosen, task.backbone)
    attributes = task.attributes
    translations = built_in_translations(task.language) | dict(task.translations) if chosen.translate_labels else {}
    learnt = task.earlier.model.config.wording if task.earlier else {}
    wording = word_labels(task.schema, translations, attributes, learnt)
    backbone = backbone_weights(AutoModelForSeq2SeqLM, task, shape)
    alphabet = NORWEGIAN_LETTERS * (task.language == "no")
    if letters := add_missing_letters(
        tokenizer, backbone, [alphabet, *wording.values(), *(item["text"] for item in task.records)]
    ):
        logger.info("Added letters that the tokenizer lacked: %s.", " ".join(letters))

    head = backbone.get_output_embeddings()
    derived = {
        "schema": task.schema,
        "attributes": attributes,
        "wording": wording,
        "overlapping_triggers": has_overlapping_triggers(task.records),
        "backbone": backbone_fields(shape),
        "separate_output_layer": head is not None and head.weight is not backbone.get_input_embeddings().weight,
    }

    def processor_with(**fields: Any) -> NorEventGenProcessor:
        settings = {**grown(derived | fields, task.earlier), **task.settings, **brackets}
        return NorEventGenProcessor(tokenizer, NorEventGenConfig(**settings))

    derived["whole_words"] = spans_keep_words_whole(processor_with().read(task.records))
    rows = processor_with().training_rows(task.records)
    processor = processor_with(
        max_target_length=max(2 * max(len(row["labels"]) for row in rows), chosen.max_target_length)
    )
    _report_round_trip(processor, task.records)

    model = NorEventGenForEventGeneration(processor.config)
    model.backbone.load_state_dict(backbone.state_dict())
    # T5's weights are far larger than BART's, and need a far larger rate: 1e-3 for small, 4.4e-4 for base.
    rate = (4.4e-4 if shape.model_type in (*FAST_MODEL_TYPES, "umt5") else 5e-5) * (768 / shape.hidden_size) ** 2
    recommended = {"learning_rate": min(round(rate, 5), 1e-3), "per_device_train_batch_size": 8}
    return Prepared(model, processor, rows, recommended, TARGET_STEPS)


def _agree_on_ends(shape: Any, tokenizer: Any) -> None:
    """NorT5's inputs lie between [CLS] and [SEP], and its outputs between two tokens that its config names."""
    if getattr(shape, "pad_token_id", None) is None:
        shape.pad_token_id = tokenizer.pad_token_id
    starts = (getattr(shape, f"{name}_token_id", None) for name in ("decoder_start", "bos", "pad"))
    shape.decoder_start_token_id = next((start for start in starts if start is not None), None)
    if isinstance(end := getattr(shape, "eos_token_id", None), int):
        tokenizer.eos_token = tokenizer.convert_ids_to_tokens(end)
    shape.eos_token_id = tokenizer.eos_token_id


def _brackets(tokenizer: Any, chosen: NorEventGenConfig, backbone: str) -> dict[str, Any]:
    vocabulary = tokenizer.get_vocab()
    fields: dict[str, Any] = {}
    reserved = {tokenizer.unk_token_id, tokenizer.pad_token_id, tokenizer.eos_token_id}
    for number, (side, named) in enumerate({"open": chosen.open_token, "close": chosen.close_token}.items()):
        spellings = [named] if named else [f"[MASK_{number}]", f"▁<extra_id_{number}>", f"<extra_id_{number}>"]
        token = next((token for token in spellings if token in vocabulary and vocabulary[token] not in reserved), None)
        if token is None:
            raise RolecallError(
                f"{backbone} has no token {spellings[-1]} to use as a bracket. Name two different tokens of its "
                "vocabulary that texts do not need, with --set open_token=TOKEN --set close_token=TOKEN."
            )
        reserved.add(vocabulary[token])
        fields |= {f"{side}_token": token, f"{side}_id": vocabulary[token]}
    return fields


def _report_round_trip(processor: NorEventGenProcessor, records: Sequence[Record]) -> None:
    scores = score(records, processor.round_trip(records))
    keys = [key for key in score_names(processor.config)[0] if key in scores]
    logger.info(
        "Written as records and grounded again, the training gold scores %s. %.1f%% of its arguments are out of reach.",
        ", ".join(f"{key} {100 * scores[key]['f1']:.1f}" for key in keys),
        100 * (1 - scores[keys[1]]["recall"]) if scores[keys[1]]["gold"] else 0,
    )


NOREVENTGEN = ModelKind(
    config_class=NorEventGenConfig,
    fixed_settings=("format_version", "separate_output_layer", "open_id", "close_id"),
    arguments_class=NorEventGenTrainingArguments,
    trainer_class=NorEventGenTrainer,
    backbones={"en": "google/flan-t5-base", "no": "north/t5_base_NCC", "other": "google/mt5-base"},
    small_backbones={"en": "google-t5/t5-small", "no": "google-t5/t5-small", "other": "google/mt5-small"},
    small_width=512,
    prepare=prepare,
)
