"""One training run, from a corpus to a saved checkpoint."""

import logging
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import PrinterCallback, ProgressCallback, set_seed
from transformers.trainer import TRAINING_ARGS_NAME

from rolecall.data import Corpus
from rolecall.holdout import TrainingData, fingerprint, hold_out
from rolecall.schema_file import read_schema
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.schema import check_labels, derive_schema

from .noreventgen import NOREVENTGEN
from .plan import ModelKind, Task
from .progress import ProgressReport, describe_scores
from .rose import ROSE
from .schedule import build_arguments

logger = logging.getLogger("rolecall")

MODELS: dict[str, ModelKind] = {"rose": ROSE, "noreventgen": NOREVENTGEN}
_LANGUAGES = dict.fromkeys(("eng", "english"), "en") | dict.fromkeys(
    ("nb", "nn", "nor", "nob", "nno", "norwegian", "norsk"), "no"
)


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


def train(run: Run) -> None:
    kind = MODELS[run.model]
    _check_output(run)
    records, places, validation, data = _training_data(run)
    schema = derive_schema(records)
    if not schema:
        raise RolecallError(f"The training data in {run.corpus.name} has no events. Label some: see docs/data.md.")
    translations: dict[str, str] = {}
    if run.schema is not None:
        schema, translations = read_schema(run.schema, schema)
        for split, in_split in run.corpus.splits.items():
            if split == "train" or _is_trained_on(run, split):
                check_labels(schema, in_split, run.corpus.places[split])

    language = (run.language or run.corpus.language or "en").lower().replace("_", "-").split("-")[0]
    language = _LANGUAGES.get(language, language)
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
    prepared = kind.prepare(Task(backbone, schema, records, places, run.settings, language, translations))
    prepared.model.config.training_data = data

    arguments = build_arguments(
        kind.arguments_class,
        {"disable_tqdm": False, **prepared.recommended, **run.arguments, "output_dir": str(run.output_dir)},
        rows=len(prepared.rows),
        target_steps=prepared.target_steps,
        validates=bool(validation),
    )
    trainer = kind.trainer_class(
        model=prepared.model,
        args=arguments,
        data_collator=prepared.processor.collate,
        train_dataset=prepared.rows,
        eval_dataset=validation,
        processing_class=prepared.processor,
    )
    _fit(trainer)
    _finish(trainer, run.output_dir)


def _check_output(run: Run) -> None:
    folder = run.output_dir
    if run.arguments.get("push_to_hub"):
        raise RolecallError(f"--push-to-hub is not supported. Train without it, then upload {folder} with `hf upload`.")
    if folder.exists() and not folder.is_dir():
        raise RolecallError(f"{folder} is a file. Give --output-dir a folder.")
    if resume := run.arguments.get("resume_from_checkpoint"):
        if not any(
            folder.glob("checkpoint-*/trainer_state.json")
            if resume is True
            else Path(resume).glob("trainer_state.json")
        ):
            raise RolecallError(f"{folder if resume is True else resume} holds no checkpoint to resume from.")
    elif folder.exists() and any(folder.iterdir()) and not run.overwrite:
        raise RolecallError(f"{folder} is not empty. Name a new folder, or add --overwrite to save into this one.")


def _is_trained_on(run: Run, split: str) -> bool:
    return any(run.corpus.split(name) is run.corpus.splits[split] for name in run.train_splits)


def _training_data(run: Run) -> tuple[list[Record], list[str], list[Record], TrainingData]:
    """Return the training records, their places, the validation records, and what to remember of the data."""
    corpus = run.corpus
    splits = [split for split in corpus.splits if _is_trained_on(run, split)]
    records = [record for split in splits for record in corpus.splits[split]]
    places = [place for split in splits for place in corpus.places[split]]
    data = TrainingData(fingerprint=fingerprint(records), held_out=[])
    if "validation" in splits:
        logger.info("The validation split is trained on, so nothing is held out and the last step is kept.")
        return records, places, [], data
    if validation := corpus.splits.get("validation"):
        return records, places, validation, data
    data["held_out"] = hold_out(records)
    if data["held_out"]:
        logger.info(
            "There is no validation split, so %d of the %d documents are held out as one.",
            len(data["held_out"]),
            len(records),
        )
    else:
        logger.info("There is no validation split and too few documents to hold one out, so the last step is kept.")
    kept = sorted(set(range(len(records))).difference(data["held_out"]))
    return [records[i] for i in kept], [places[i] for i in kept], [records[i] for i in data["held_out"]], data


def _fit(trainer: Any) -> None:
    report = ProgressReport()
    for callback in PrinterCallback, ProgressCallback:
        trainer.remove_callback(callback)
    if trainer.is_world_process_zero():
        trainer.add_callback(report)
    try:
        trainer.train(resume_from_checkpoint=trainer.args.resume_from_checkpoint)
    finally:
        if report.bar.live.is_started:
            report.bar.stop()


def _finish(trainer: Any, folder: Path) -> None:
    """Leave the folder holding the final model alone."""
    trainer.save_model()
    if not trainer.is_world_process_zero():
        return
    (folder / TRAINING_ARGS_NAME).unlink()  # a pickle, with local paths in it
    for checkpoint in folder.glob("checkpoint-*"):
        if (checkpoint / "trainer_state.json").exists():
            shutil.rmtree(checkpoint)
    state = trainer.state
    step = (
        state.best_global_step if trainer.args.load_best_model_at_end and state.best_global_step else state.global_step
    )
    scores = [text for entry in state.log_history if entry["step"] == step and (text := describe_scores(entry))]
    logger.info("Saved the model of step %d to %s.%s", step, folder, f" Validation F1: {scores[-1]}." if scores else "")
