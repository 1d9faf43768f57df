"""Saving and loading checkpoints that run where rolecall is not installed."""

import inspect
import os
import re
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers.dynamic_module_utils import get_relative_import_files
from transformers.utils import SAFE_WEIGHTS_NAME

from .errors import RolecallError

FORMAT_VERSION = 1
_CORE_IMPORT = re.compile(r"^from rolecall_core\.(\w+) import", re.MULTILINE)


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


class SavesCode:
    """Makes `save_pretrained` copy the core files that the saved code imports, and import them from there."""

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        result = super().save_pretrained(os.fspath(save_directory), *args, **kwargs)  # type: ignore[misc]
        if kwargs.get("is_main_process", True):
            _copy_code(Path(inspect.getfile(type(self))), Path(save_directory))
        return result


def _copy_code(entry: Path, folder: Path) -> None:
    pending, copied = [entry], set()
    while pending:
        if (source := pending.pop()) in copied:
            continue
        copied.add(source)
        code = source.read_text(encoding="utf-8")
        (folder / source.name).write_text(_CORE_IMPORT.sub(r"from .\1 import", code), encoding="utf-8")
        pending += map(Path, get_relative_import_files(source))
        pending += (Path(__file__).with_name(f"{module}.py") for module in _CORE_IMPORT.findall(code))


class StandaloneModel(SavesCode):
    """A model that saves its code, and names its weights file when that cannot be read."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        try:
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)  # type: ignore[misc]
        except SafetensorError as error:
            raise unreadable_weights(pretrained_model_name_or_path, error) from error


def unreadable_weights(model: str | os.PathLike[str], error: Exception) -> RolecallError:
    return RolecallError(
        f"{Path(model, SAFE_WEIGHTS_NAME)} does not hold weights ({error}). It may be a web page, a Git LFS "
        "pointer or an unfinished download. Copy or download it again."
    )
