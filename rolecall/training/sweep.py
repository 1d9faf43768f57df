"""One run of a sweep: trained, resumed or skipped, and then scored."""

import json
import logging
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import rolecall
from rolecall.atomic import replace_file
from rolecall.digests import digest, digest_code, digest_files
from rolecall.evaluation import default_split, fair_task
from rolecall.output import write_records
from rolecall.recipe import SweepPlan
from rolecall_core.errors import RolecallError
from rolecall_core.scoring import KEYS

from .output_folder import whole_checkpoints
from .plan import Run
from .run import train

logger = logging.getLogger("rolecall")


def check_plan(run: Run, plan: SweepPlan) -> None:
    """Refuse before any training what would fail after it."""
    run.corpus.split(plan.split or default_split(run.corpus))
    if unknown := [key for key in plan.keys if key.removeprefix("raw_") not in KEYS]:
        raise RolecallError(f"There is no score {unknown[0]}. The scores are: {', '.join(KEYS)}.")
    if plan.match not in ("offsets", "text"):
        raise RolecallError(f'`match` is "{plan.match}". Write offsets or text.')
    if plan.given_triggers and run.model != "rose":
        raise RolecallError("NorEventGen finds its own triggers. Take `given_triggers` out of the recipe.")
    if run.arguments.get("push_to_hub"):
        raise RolecallError("A sweep uploads nothing. Leave out --push-to-hub, and push the run that you choose.")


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
    split = plan.split or default_split(run.corpus)
    gold, also_raw = run.corpus.split(split), any(key.startswith("raw_") for key in plan.keys)
    scored = folder / f"{split}-{digest([gold, plan.given_triggers, plan.match, also_raw])[:10]}"
    if not (scored / "scores.json").exists():
        pipeline = rolecall.load(model)
        gold, given = fair_task(pipeline.model.config, gold, plan.given_triggers)
        passes = {"": given} | (
            {"raw_": False} if also_raw and getattr(pipeline.model.config, "trigger_head", True) else {}
        )
        result: dict[str, Any] = {"split": split, "events": sum(len(record["events"]) for record in gold), "scores": {}}
        for prefix, gives in passes.items():
            predictions = pipeline(gold, given_triggers=gives)
            write_records(predictions, scored / f"{prefix}predictions.jsonl")
            scores = rolecall.score(gold, predictions, match=plan.match)
            result["scores"] |= {prefix + key: value for key, value in scores.items()}
        write_records(gold, scored / "gold.jsonl")
        replace_file([json.dumps(result, indent=2) + "\n"], scored / "scores.json")
    return json.loads((scored / "scores.json").read_text(encoding="utf-8"))


def _fingerprint(run: Run) -> str:
    backbone = run.backbone
    if backbone is not None and Path(backbone).is_dir():
        backbone = digest_files(file for file in sorted(Path(backbone).iterdir()) if file.is_file())
    used = {name: run.corpus.split(name) for name in run.train_splits}
    return digest(
        {
            "settings": [run.model, backbone, run.language, run.corpus.language, run.settings, run.arguments],
            "data": [used, run.corpus.splits.get("validation"), run.schema and digest_files([run.schema])],
            "code": digest_code(f"modeling_{run.model}", "rolecall_core", "rolecall.training"),
        }
    )
