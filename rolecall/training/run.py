"""One training run, from a corpus to a saved checkpoint."""

import logging
import shutil
from pathlib import Path
from typing import Any

from transformers import PrinterCallback, ProgressCallback, set_seed

from rolecall.data.evaluation_task import unmarked
from rolecall.data.schema_file import read_schema
from rolecall_core.bundling import bundle
from rolecall_core.cudnn import without_cudnn_attention
from rolecall_core.errors import RolecallError
from rolecall_core.familiarity import WordCounter
from rolecall_core.schema import Schema, attributes_in, check_labels, derive_schema, follow_schema

from .continuing import grown_schema, kept_settings, limits_of, open_earlier, warn_of_forgetting
from .diagnosis import why_useless
from .expected_time import ExpectedTime
from .noreventgen import NOREVENTGEN
from .output_folder import (
    check_folder,
    check_same_run,
    flags_known_to,
    save_finished,
    settings_gained_since,
    whole_checkpoints,
)
from .plan import Labelled, ModelKind, Run, Task
from .progress import ProgressReport
from .provenance import ancestry, describe_training, drafters_of
from .rose import ROSE
from .schedule import build_arguments
from .splits import split_data
from .thinning import thinned
from .upload import check_access, split_hub_flags, upload

logger = logging.getLogger("rolecall")

MODELS: dict[str, ModelKind] = {"rose": ROSE, "noreventgen": NOREVENTGEN}
_LANGUAGES = dict.fromkeys(("eng", "english"), "en") | dict.fromkeys(
    ("nb", "nn", "nor", "nob", "nno", "norwegian", "norsk"), "no"
)


def train(run: Run) -> None:
    kind = MODELS[run.model]
    _check_flags(run)
    flags, hub = split_hub_flags(run.arguments, run.output_dir)
    checkpoint = check_folder(run.output_dir, run.arguments.get("resume_from_checkpoint"), run.overwrite)
    earlier = open_earlier(run.backbone, run.model, run.trust_remote_code) if run.backbone else None
    before = earlier and earlier.model.config
    inherited = getattr(before, "provenance", {}).get("language")
    language = language_code(run.language or run.corpus.language or inherited or "en")
    training, validation, weak, data, doubt = split_data(run, getattr(before, "training_data", None))
    records = training.records
    if not any(record["events"] for record in records):
        raise RolecallError(f"The training data in {run.corpus.name} has no events. Label some, and train again.")
    schema, translations = choose_schema(run.schema, training, validation, before)

    backbone = run.backbone or kind.backbones.get(language, kind.backbones["other"])
    events = sum(len(record["events"]) for record in records)
    logger.info(
        "Training %s on %s documents with %s events of %d types.",
        backbone,
        f"{len(records):,}",
        f"{events:,}",
        len(schema),
    )
    set_seed(run.arguments.get("seed", 42))
    kept = kept_settings(before) if before else {}
    settings = {**kept, **limits_of(checkpoint), **settings_gained_since(checkpoint, kind.config_class), **run.settings}
    task = Task(
        backbone, schema, training, validation, settings, language, translations, run.trust_remote_code, earlier
    )
    prepared = kind.prepare(task)
    recommended = flags_known_to(checkpoint, prepared.recommended)
    chosen = {"disable_tqdm": False, **recommended, **flags, "output_dir": str(run.output_dir)}
    arguments = build_arguments(
        kind.arguments_class,
        chosen,
        rows=len(thinned(prepared.rows, chosen.get("thin_eventless", 1))),
        target_steps=prepared.target_steps,
        validates=bool(validation.records),
    )
    config = prepared.model.config
    bundle(type(prepared.model))  # Code that cannot be saved is refused now, and not after the first epoch.
    config.training_data = data
    counts = WordCounter(prepared.processor.tokenizer).count(record["text"] for record in records)
    config.tokens_per_word = round(counts.tokens / counts.words, 2) if counts.words else None
    config.provenance = describe_training(
        backbone, run.corpus, run.data_credit, language, len(records) - weak, arguments, chosen
    )
    notes = {"weak_documents": weak, "drafters": drafters_of(records), "doubt": doubt, "earlier": ancestry(before)}
    config.provenance |= {name: value for name, value in notes.items() if value}
    if checkpoint is not None:
        check_same_run(checkpoint, config)
    if hub is not None and arguments.process_index == 0:
        check_access(hub)
    precision = "bf16" if arguments.bf16 else "fp16" if arguments.fp16 else "fp32"
    logger.info("Device: %s, in %s, with world size %d.", arguments.device.type, precision, arguments.world_size)
    try:
        trainer = kind.trainer_class(
            model=prepared.model,
            args=arguments,
            data_collator=prepared.processor.collate,
            train_dataset=prepared.rows,
            eval_dataset=validation.records,
            processing_class=prepared.processor,
        )
        trainer.create_optimizer()
    except (ImportError, RuntimeError, ValueError) as error:
        raise RolecallError(f"Training cannot start with these flags: {error}") from error
    if checkpoint is None and trainer.is_world_process_zero():  # --overwrite: a resumed run must never find these
        for stale in whole_checkpoints(run.output_dir):
            shutil.rmtree(stale)
    trainer.augment(records if config.attributes else unmarked(records), language)
    starts_afresh = earlier is None and checkpoint is None  # otherwise another backbone would lose what was learnt
    _fit(trainer, checkpoint, _smaller_backbone(kind, prepared.model, language) if starts_afresh else "")
    trainer.choose_settings(run.settings.keys())
    if not doubt:
        trainer.calibrate(records, run.settings.keys())
    save_finished(trainer, run.output_dir, keep_checkpoints=any(flag.startswith("save_") for flag in flags))
    diagnosis = why_useless(trainer, records[: len(records) - weak])
    if trainer.is_world_process_zero():
        scores = ", ".join(f"{key} {100 * f1:.1f}" for key, f1 in config.provenance["scores"].items())
        summary = f" Validation F1: {scores}." if scores else ""
        summary += " These are not to be trusted, as said above." * bool(scores and doubt)
        logger.info("Saved the model of step %d to %s.%s", trainer.kept_step(), run.output_dir, summary)
        if diagnosis:
            logger.warning(diagnosis)
        if hub is not None:
            upload(trainer.validator.pipeline, hub, run.output_dir)


def choose_schema(
    file: Path | None, training: Labelled, validation: Labelled, before: Any = None
) -> tuple[Schema, dict[str, str]]:
    """Return the schema and its translations: those of the file if there is one, to which the data is then held.

    `before` is the config of the model that training goes on from. Without a file, all its labels are kept.
    """
    if before is not None:
        follow_schema(before.schema, [*training.records, *validation.records])
    derived = derive_schema(training.records)
    if before is not None:
        warn_of_forgetting("event types", *([entry["type"] for entry in side] for side in (before.schema, derived)))
        warn_of_forgetting("attributes", before.attributes, attributes_in(training.records))
        derived = grown_schema(before.schema, derived)
    if file is None:
        return derived, {}
    schema, translations = read_schema(file, derived)
    for part in training, validation:
        check_labels(schema, *part)
    return schema, translations


def _check_flags(run: Run) -> None:
    if run.arguments.get("label_smoothing_factor"):
        raise RolecallError("--label-smoothing-factor is not supported: both models compute their own loss.")
    if not 0 <= run.arguments.get("seed", 0) < 2**32:
        raise RolecallError(f"--seed must lie between 0 and {2**32 - 1}.")


def language_code(given: str) -> str:
    name = given.lower().replace("_", "-").split("-")[0]
    if name not in _LANGUAGES and not (name.isalpha() and len(name) in (2, 3)):
        raise RolecallError(f"--language takes a code, such as en, no or de, not {given}.")
    return _LANGUAGES.get(name, name)


def _smaller_backbone(kind: ModelKind, model: Any, language: str) -> str:
    """Return the advice for a slow run. English is also the language of data that names none."""
    if model.backbone.config.hidden_size <= kind.small_width:
        return ""
    other = kind.small_backbones["other"]
    name = kind.small_backbones.get(language, other) + f" for English, or {other} for other languages" * (
        language == "en"
    )
    return f" A smaller backbone is several times faster, if less accurate: --backbone {name}."


def _fit(trainer: Any, checkpoint: Path | None, advice: str) -> None:
    report = ProgressReport()
    for callback in PrinterCallback, ProgressCallback:
        trainer.remove_callback(callback)
    if trainer.is_world_process_zero():
        trainer.add_callback(ExpectedTime(trainer, advice))
        trainer.add_callback(report)
    try:
        with without_cudnn_attention():
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
    finally:
        if report.bar.live.is_started:
            report.bar.stop()
    trainer.check_finite()
    trainer.accelerator.wait_for_everyone()  # others may still be reading the best checkpoint
