"""What both models' configs share."""

import json
import os
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME

from .errors import RolecallError
from .standalone import SavesCode, named_code, read_settings, write_code

FORMAT_VERSION = 2
# huggingface_hub leaves .cache/huggingface out of every upload of a folder, so also those of `hf upload` and `Trainer`.
TRAINING_DATA_FILE = Path(".cache", "huggingface", "rolecall", "training_data.json")


class EventConfig(SavesCode):
    """`training_data` holds digests, from which anyone who has a text can tell whether it was trained on.

    So it is saved in a local file of its own, and never with the settings.
    """

    @classmethod
    def get_config_dict(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> Any:
        folder = Path(pretrained_model_name_or_path, kwargs.get("subfolder") or "")
        settings, unused = super().get_config_dict(pretrained_model_name_or_path, **kwargs)  # type: ignore[misc]
        if data := read_settings(folder / TRAINING_DATA_FILE):
            settings["training_data"] = data
        return settings, unused

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in super().to_dict().items() if key != "training_data"}  # type: ignore[misc]

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        file = Path(save_directory, TRAINING_DATA_FILE)
        if data := getattr(self, "training_data", None):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.with_name(".gitignore").write_text("*\n", encoding="utf-8")
            file.write_text(json.dumps(data), encoding="utf-8")
        else:
            file.unlink(missing_ok=True)
        return super().save_pretrained(save_directory, *args, **kwargs)

    def save_code(self, folder: Path) -> None:
        """A config that is saved without its model leaves the folder's model its code."""
        for settings in vars(self), read_settings(folder / CONFIG_NAME):
            classes = settings.get("auto_map", {})
            if classes.get("AutoConfig", "").endswith(f".{type(self).__name__}") and named_code(folder, settings):
                self.auto_map, self.custom_pipelines = classes, settings.get("custom_pipelines", {})
                return
        self.auto_map, self.custom_pipelines = {"AutoConfig": write_code(folder, type(self))[0]}, {}


def check_format_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise RolecallError(
            f"The checkpoint has format version {version}, and this rolecall reads up to version {FORMAT_VERSION}. "
            "Upgrade rolecall."
        )


def check_least(config: Any, **least: int) -> None:
    for name, bound in least.items():
        if getattr(config, name) < bound:
            raise RolecallError(f"{name} must be at least {bound}, not {getattr(config, name)}.")


def check_shares(config: Any, *names: str) -> None:
    for name in names:
        if not 0 <= getattr(config, name) <= 1:
            raise RolecallError(f"{name} must lie between 0 and 1, not {getattr(config, name)}.")
