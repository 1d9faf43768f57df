"""One run of a sweep: trained, resumed or skipped, and then scored."""

import json
import logging
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import rolecall
from dataset_scripts.io.split_folders import SPLIT_OF
from rolecall.data.atomic_files import replace_file
from rolecall.data.digests import digest, digest_code, digest_files
from rolecall.data.evaluation_task import default_split, fair_task, unmarked
from rolecall.data.held_out import hold_out
from rolecall.data.writing import write_records
from rolecall.training.recipe import SweepPlan
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .continuing import kind_of_checkpoint
from .output_folder import whole_checkpoints
from .plan import Run
from .provenance import INCIDENTAL
from .run import MODELS, train

logger = logging.getLogger("rolecall")


def check_plan(run: Run, plan: SweepPlan) -> None:
    """Refuse before any training what would fail after it."""
    _split_to_score(run, plan)
    if not plan.given_triggers and not run.settings.get("trigger_head", True):
        raise RolecallError(
            "Without a trigger head, a model is given the triggers, and its scores would not compare with those from "
            "raw text. Put `given_triggers: true` under `sweep` in the recipe."
        )
    MODELS[run.model].config_class(**{name: value for name, value in run.settings.items() if name != "max_length"})
    if plan.match not in ("offsets", "text"):
        raise RolecallError(f'`match` is "{plan.match}". Write offsets or text.')
    if plan.given_triggers and run.model != "rose":
        raise RolecallError("NorEventGen finds its own triggers. Take `given_triggers` out of the recipe.")
    if run.arguments.get("push_to_hub"):
        raise RolecallError("A sweep uploads nothing. Leave out --push-to-hub, and push the run that you choose.")


def _split_to_score(run: Run, plan: SweepPlan) -> tuple[str, list[Record]]:
    """Where the data has no validation split, that name stands for what training holds out."""
    corpus, name = run.corpus, plan.split or default_split(run.corpus)
    is_validation = SPLIT_OF.get(name.lower()) == "validation"
    if "validation" not in corpus.splits and (is_validation or (len(corpus.splits) == 1 and not plan.split)):
        trained = [record for split, records in corpus.splits.items() if _trains_on(run, split) for record in records]
        earlier = run.backbone if kind_of_checkpoint(run.backbone) else None
        settings = MODELS[run.model].config_class.get_config_dict(earlier)[0] if earlier else {}
        if held_out := hold_out(trained, settings.get("training_data")):
            return "held-out", [trained[index] for index in held_out]
    records = corpus.split(name)
    if _trains_on(run, name):
        raise RolecallError(
            f"The {name} split is trained on, so its scores would mean nothing. Score another with --split, or "
            "train without it, as with --train-splits train."
        )
    return name, records


def _trains_on(run: Run, split: str) -> bool:
    return any(run.corpus.split(name) is run.corpus.split(split) for name in run.train_splits)


def finish_run(run: Run, name: str, plan: SweepPlan) -> dict[str, Any]:
    """Return a run's scores. Its folder is named by all that shapes its model, so a changed run replaces nothing."""
    label = re.sub(r"[^\w.=,-]", "_", name)[:100]
    folder = run.output_dir / f"{label}-{_fingerprint(run)[:10]}"
    model = folder / "model"
    if (model / "config.json").exists():
        logger.info("%s is already trained, in %s.", name, folder)
    else:
        resumes = bool(whole_checkpoints(model))
        logger.info("%s %s, in %s.", "Resuming" if resumes else "Training", name, folder)
        if not resumes:
            shutil.rmtree(model, ignore_errors=True)
        train(replace(run, output_dir=model, arguments={**run.arguments, "resume_from_checkpoint": resumes or None}))
    (split, gold), also_raw = _split_to_score(run, plan), any(key.startswith("raw_") for key in plan.keys)
    scored = folder / f"{split}-{digest([gold, plan.given_triggers, plan.match, also_raw])[:10]}"
    if not (scored / "scores.json").exists():
        pipeline = rolecall.load(model, trust_remote_code=run.trust_remote_code)
        gold, given = fair_task(pipeline.model.config, gold, plan.given_triggers)
        passes = {"": given} | (
            {"raw_": False} if also_raw and getattr(pipeline.model.config, "trigger_head", True) else {}
        )
        result: dict[str, Any] = {"split": split, "events": sum(len(record["events"]) for record in gold), "scores": {}}
        for prefix, gives in passes.items():
            predictions = pipeline(unmarked(gold), given_triggers=gives)
            write_records(predictions, scored / f"{prefix}predictions.jsonl")
            scores = rolecall.score(gold, predictions, match=plan.match, keys="all")
            result["scores"] |= {prefix + key: value for key, value in scores.items()}
        write_records(gold, scored / "gold.jsonl")
        replace_file([json.dumps(result, indent=2) + "\n"], scored / "scores.json")
    return json.loads((scored / "scores.json").read_text(encoding="utf-8"))


def _fingerprint(run: Run) -> str:
    backbone = run.backbone
    if backbone is not None and Path(backbone).is_dir():
        backbone = digest_files(file for file in sorted(Path(backbone).iterdir()) if file.is_file())
    arguments = {name: value for name, value in run.arguments.items() if not name.startswith(INCIDENTAL)}
    used = {name: run.corpus.split(name) for name in run.train_splits}
    return digest(
        {
            "settings": [run.model, backbone, run.language, run.corpus.language, run.settings, arguments],
            "trusted": run.trust_remote_code,
            "data": [
                used,
                hold_out([record for records in used.values() for record in records]),
                run.data_credit,
                [corpus.splits for corpus in run.weak_labels],
                run.corpus.splits.get("validation"),
                run.schema and digest_files([run.schema]),
            ],
            "code": digest_code(f"modeling_{run.model}", "rolecall_core", "rolecall.scoring", "rolecall.training"),
        }
    )
