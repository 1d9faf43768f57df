"""The folder that training writes to: nothing in it is replaced unasked, and only the same run is resumed."""

import json
import shutil
from pathlib import Path
from typing import Any

from transformers.trainer import TRAINER_STATE_NAME, TRAINING_ARGS_NAME

from rolecall_core.errors import RolecallError

# Saving and `Trainer` set these, and the token ids.
_NOT_SETTINGS = {"architectures", "auto_map", "dtype", "transformers_version", "use_cache"}


def check_folder(folder: Path, resume: str | bool | None, overwrite: bool) -> Path | None:
    """Return the checkpoint to resume from, if any."""
    if folder.exists() and not folder.is_dir():
        raise RolecallError(f"{folder} is a file. Give --output-dir a folder.")
    own, checkpoint = _checkpoints(folder), None
    if resume:
        checkpoint = Path(resume) if isinstance(resume, str) else own[-1] if own else folder
        if not (checkpoint / TRAINER_STATE_NAME).is_file():
            raise RolecallError(f"{checkpoint} holds no checkpoint to resume from.")
        if checkpoint.resolve().parent == folder.resolve() and not (folder / "config.json").exists():
            return checkpoint
    if folder.exists() and any(folder.iterdir()) and not overwrite:
        stopped = own and not (folder / "config.json").exists()
        remedy = "To go on with the run that stopped there, add --resume-from-checkpoint. " if stopped else ""
        raise RolecallError(
            f"{folder} is not empty. {remedy}Name a new folder or, with `rolecall train`, add --overwrite to replace "
            "any model and checkpoints in this one."
        )
    return checkpoint


def check_same_run(checkpoint: Path, config: Any) -> None:
    saved = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
    current = json.loads(config.to_json_string())
    keys = [key for key in current if key not in _NOT_SETTINGS and not key.endswith("_token_id")]
    if changed := [key for key in keys if saved.get(key) != current[key]]:
        raise RolecallError(
            f"{checkpoint} is from another run: it differs in {', '.join(changed)}. "
            "Resume with the same data and settings, or train anew in another folder."
        )


def tidy(folder: Path, keep_checkpoints: bool) -> None:
    (folder / TRAINING_ARGS_NAME).unlink()  # a pickle, with local paths in it
    for checkpoint in [] if keep_checkpoints else _checkpoints(folder):
        shutil.rmtree(checkpoint)


def _checkpoints(folder: Path) -> list[Path]:
    """Return the whole ones, oldest first. `Trainer` writes its state last."""
    return [
        file.parent
        for file in sorted(folder.glob(f"checkpoint-*/{TRAINER_STATE_NAME}"), key=lambda f: f.stat().st_mtime)
    ]
