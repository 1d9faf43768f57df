"""Saving checkpoints that run where rolecall is not installed."""

import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME, PROCESSOR_NAME

from .bundling import bundle, has_source
from .publishing import publish

logger = logging.getLogger("rolecall")

OWN_CODE = "own_code"  # the field of `config.backbone` that names the backbone's own classes
SIBLING_IMPORT = re.compile(rb"^\s*from \.(\w+) import", re.MULTILINE)
_UPLOAD_OPTIONS = ("repo_id", "private", "token", "commit_message", "create_pr", "revision")


class SavesCode:
    """Makes `save_pretrained` write the code that the saved object needs, and remove the code that it replaces."""

    @classmethod
    def register_for_auto_class(cls, auto_class: object = None) -> None:
        """Do nothing. transformers would copy each source file of a registered class, and not the core files."""

    def save_code(self, folder: Path) -> None:
        """Write the code, and name it in the settings that are about to be saved."""
        raise NotImplementedError

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *args: Any, push_to_hub: bool = False, **kwargs: Any
    ) -> Any:
        upload = {name: kwargs.pop(name) for name in _UPLOAD_OPTIONS if name in kwargs}
        folder, save = Path(save_directory), super().save_pretrained  # type: ignore[misc]
        if not kwargs.get("is_main_process", True):
            return save(os.fspath(folder), *args, **kwargs)
        folder.mkdir(parents=True, exist_ok=True)
        with replacing_code(folder):
            self.save_code(folder)
            result = save(os.fspath(folder), *args, **kwargs)
        if push_to_hub:
            self.push_to_hub(**{"repo_id": folder.resolve().name} | upload)
        return result

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload to the Hub. The repository must be private or new, unless `private=False`."""
        return publish(lambda folder, _: self.save_pretrained(folder), repo_id, **options)


def write_code(folder: Path, *classes: type, overwrite: bool = False) -> list[str]:
    """Return how `auto_map` names each class. Files of the same name hold the same code, unless they were edited."""
    saved = [next(filter(has_source, cls.__mro__)) for cls in classes]
    for cls, base in zip(classes, saved, strict=True):
        if base is not cls:
            message = "%s is saved as %s. To save its own code, define it at the top of a module, and import that."
            logger.warning(message, cls.__name__, base.__name__)
    entry, modules = bundle(*saved)
    for name, code in modules.items():
        if overwrite or not (folder / f"{name}.py").exists():
            (folder / f"{name}.py").write_bytes(code.encode())
    return [f"{entry}.{cls.__name__}" for cls in saved]


@contextmanager
def replacing_code(folder: Path) -> Iterator[None]:
    """Afterwards, delete the files that the folder's checkpoint ran before, and runs no longer."""

    def in_use() -> set[Path]:
        config, processor = (read_settings(folder / name) for name in (CONFIG_NAME, PROCESSOR_NAME))
        return named_code(folder, config) | named_code(folder, processor) if "format_version" in config else set()

    before = in_use()
    yield
    for file in before - in_use():
        file.unlink(missing_ok=True)


def named_code(folder: Path, settings: Mapping[str, Any]) -> set[Path]:
    """Return the folder's files that these settings name, and those that they import."""
    pipelines = (task["impl"] for task in settings.get("custom_pipelines", {}).values())
    classes = (*settings.get("auto_map", {}).values(), *settings.get("backbone", {}).get(OWN_CODE, {}).values())
    pending = [reference.partition(".")[0] for reference in (*classes, *pipelines)]
    files = set()
    while pending:
        file = folder / f"{(module := pending.pop())}.py"
        if module.isidentifier() and file not in files and file.is_file():
            files.add(file)
            pending += map(bytes.decode, SIBLING_IMPORT.findall(file.read_bytes()))
    return files


def read_settings(file: Path) -> dict[str, Any]:
    """Return a JSON file's object, or nothing if there is none."""
    try:
        settings = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
