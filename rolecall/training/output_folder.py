"""The folder that training writes to: nothing in it is replaced unasked, and only the same run is resumed."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from transformers.trainer import TRAINER_STATE_NAME, TRAINING_ARGS_NAME
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME

from rolecall.extraction.checkpoints import MODEL_CLASSES
from rolecall_core.card import CARD_NAME, is_generated, own_settings
from rolecall_core.config_base import TRAINING_DATA_FILE
from rolecall_core.errors import RolecallError
from rolecall_core.standalone import read_settings, replacing_code

# Saving and `Trainer` set these, and the token ids, or they only describe the run.
_NOT_SETTINGS = {
    *("architectures", "auto_map", "custom_pipelines", "dtype", "transformers_version", "use_cache"),
    *("format_version", "probe", "provenance", "tokens_per_word"),
}
_STAGING = ".saving"


def check_folder(folder: Path, resume: str | bool | None, overwrite: bool) -> Path | None:
    """Return the checkpoint to resume from, if any."""
    if folder.exists() and not folder.is_dir():
        raise RolecallError(f"{folder} is a file. Give --output-dir a folder.")
    own, checkpoint = whole_checkpoints(folder), None
    if resume:
        checkpoint = Path(resume) if isinstance(resume, str) else own[-1] if own else folder
        if not (checkpoint / TRAINER_STATE_NAME).is_file():
            raise RolecallError(f"{checkpoint} holds no checkpoint to resume from.")
        if checkpoint.resolve().parent == folder.resolve() and not (folder / CONFIG_NAME).exists():
            return checkpoint
    if folder.exists() and any(folder.iterdir()) and not overwrite:
        stopped = own and not (folder / CONFIG_NAME).exists()
        remedy = "To go on with the run that stopped there, add --resume-from-checkpoint. " if stopped else ""
        if checkpoint is not None and own:
            remedy = "It holds a finished model: to resume and replace that, give --overwrite as well. "
        raise RolecallError(
            f"{folder} is not empty. {remedy}Name a new folder or, with `rolecall train`, add --overwrite to replace "
            "any model and checkpoints in this one."
        )
    return checkpoint


def settings_gained_since(checkpoint: Path | None, config_class: Any) -> dict[str, Any]:
    """Return the defaults of the settings that did not exist when a stopped run began. They keep its behaviour."""
    saved = read_settings(checkpoint / CONFIG_NAME) if checkpoint else {}
    known = {"backbone", *saved}
    return {name: value for name, value in own_settings(config_class()).items() if saved and name not in known}


def flags_known_to(checkpoint: Path | None, recommended: Mapping[str, Any]) -> Mapping[str, Any]:
    """Likewise, leave out the recommended flags that did not exist then."""
    saved = read_settings(checkpoint / CONFIG_NAME) if checkpoint else {}
    known = saved.get("provenance", {}).get("settings", recommended)
    return {name: value for name, value in recommended.items() if name in known}


def check_same_run(checkpoint: Path, config: Any) -> None:
    saved = settings_gained_since(checkpoint, type(config)) | config.get_config_dict(checkpoint)[0]
    current = json.loads(config.to_json_string())
    for side, data in (saved, saved.get("training_data")), (current, config.training_data):
        side["training_data"] = (data or {}).get("fingerprint")
    shape, was = current.pop("backbone"), saved.get("backbone", saved)  # RoSE's format 1 has it among its settings
    keys = [key for key in current if key not in _NOT_SETTINGS and not key.endswith("_token_id")]
    before, now = (side.get("provenance", {}).get("settings", {}) for side in (saved, current))
    changed = [key for key in keys if saved.get(key) != current[key]]
    reshaped = (key for key in shape if key not in {"model_type", *_NOT_SETTINGS} and not key.endswith("_token_id"))
    changed += [f"backbone.{key}" for key in reshaped if was.get(key, shape[key]) != shape[key]]
    changed += ["backbone"] * (saved.get("provenance", {}).get("backbone") != current["provenance"]["backbone"])
    if changed := changed or [key for key in sorted({*before, *now}) if before.get(key) != now.get(key)]:
        raise RolecallError(
            f"{checkpoint} is from another run: it differs in {', '.join(changed)}. "
            "Resume with the same data and settings, or train anew in another folder."
        )


@contextmanager
def saving_to(part: Path) -> Iterator[None]:
    """If this part of the output folder cannot be written, remove what there is of it, and say how to go on."""
    try:
        yield
    except RolecallError:
        raise
    except Exception as error:  # torch, safetensors and tokenizers each report a full disk in a way of their own.
        folder = part.parent
        free, whole = shutil.disk_usage(folder).free, whole_checkpoints(folder)
        if part not in whole:
            shutil.rmtree(part, ignore_errors=True)
        then = f"add --resume-from-checkpoint to go on from {whole[-1].name}" if whole else "train again"
        raise RolecallError(
            f"Training could not save to {folder}, where {free // 10**6:,} MB were free. If the disk or your quota is "
            f"full, make room, and {then}. The error was: {' '.join(str(error).split())}"
        ) from error


def save_finished(trainer: Any, folder: Path, keep_checkpoints: bool) -> None:
    """Move config.json in last: it marks a finished model, so a run that is killed here can still be resumed."""
    staging = folder / _STAGING
    if trainer.is_world_process_zero():
        shutil.rmtree(staging, ignore_errors=True)
    with saving_to(staging):
        trainer.save_model(str(staging))
    if not trainer.is_world_process_zero():
        return
    (staging / TRAINING_ARGS_NAME).unlink()  # a pickle, with local paths in it
    if (folder / CARD_NAME).exists() and not _is_generated_card(folder, staging):
        (staging / CARD_NAME).rename(staging / "MODEL_CARD.md")
    files = (file.relative_to(staging) for file in staging.rglob("*") if file.is_file())
    (folder / TRAINING_DATA_FILE).parent.mkdir(parents=True, exist_ok=True)
    with replacing_code(folder):
        (folder / CONFIG_NAME).unlink(missing_ok=True)
        for file in sorted(files, key=lambda file: (file.name == CONFIG_NAME, file.name != SAFE_WEIGHTS_NAME)):
            (staging / file).replace(folder / file)
    for unwanted in [staging] if keep_checkpoints else [staging, *whole_checkpoints(folder)]:
        shutil.rmtree(unwanted)


def _is_generated_card(folder: Path, staging: Path) -> bool:
    """The folder's README may be the user's own, an earlier model's card, or this one's from a save that was killed."""
    card = (folder / CARD_NAME).read_bytes()
    with suppress(Exception):  # whatever config is there, if any, it is then not the source of the README
        kind = read_settings(folder / CONFIG_NAME)["model_type"]
        if is_generated(card, MODEL_CLASSES[kind].config_class.from_pretrained(folder)):
            return True
    return card == (staging / CARD_NAME).read_bytes()


def whole_checkpoints(folder: Path) -> list[Path]:
    """Return them oldest first. `Trainer` writes its state last."""
    states = sorted(folder.glob(f"checkpoint-*/{TRAINER_STATE_NAME}"), key=lambda file: file.stat().st_mtime)
    return [file.parent for file in states if file.read_bytes().endswith(b"\n}\n")]
