"""Saving checkpoints that run where rolecall is not installed."""

import inspect
import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from .errors import RolecallError
from .publishing import publish

FORMAT_VERSION = 1
_CORE_IMPORT = re.compile(r"^from rolecall_core\.(\w+) import", re.MULTILINE)
_MODEL_IMPORT = re.compile(
    r"^from (rolecall|modeling_(?:rose|noreventgen)(?:\.\w+)?) import (\([^)]*\)|[^*\n]+$)", re.MULTILINE
)
_SIBLING_IMPORT = re.compile(r"^\s*from \.(\w+) import", re.MULTILINE)
_UPLOAD_OPTIONS = ("repo_id", "private", "token", "commit_message", "create_pr")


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

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *args: Any, push_to_hub: bool = False, **kwargs: Any
    ) -> Any:
        upload = {name: kwargs.pop(name) for name in _UPLOAD_OPTIONS if name in kwargs}
        result = super().save_pretrained(os.fspath(save_directory), *args, **kwargs)  # type: ignore[misc]
        if kwargs.get("is_main_process", True):
            for name, code in code_of(type(self)).items():
                Path(save_directory, name).write_text(code, encoding="utf-8")
            if push_to_hub:
                self.push_to_hub(**{"repo_id": Path(save_directory).name} | upload)
        return result

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload to the Hub. A new repository is private, unless `private=False`."""
        return publish(lambda folder, _: self.save_pretrained(folder), repo_id, **options)


def code_of(saved: type) -> dict[str, str]:
    """Return the files that a class needs, flat. A user's subclass brings its own file, unless that is her script."""
    own = (base for base in saved.__mro__ if issubclass(base, SavesCode) and base.__module__ != "__main__")
    pending, files = [Path(inspect.getfile(base)) for base in own], {}

    def flatten(statement: re.Match[str]) -> str:
        """Import each of rolecall's names from the file that defines it."""
        lines = []
        for name in filter(None, map(str.strip, re.sub(r"#.*|[()]", "", statement[2]).split(","))):
            value = getattr(import_module(statement[1]), name.split()[0])
            home = getattr(value, "__module__", statement[1])
            if not home.startswith(("modeling_", "rolecall_core.")) or "." not in home:
                return statement[0]
            pending.append(Path(inspect.getfile(import_module(home))))
            lines.append(f"from .{pending[-1].stem} import {name}")
        return "\n".join(lines)

    while pending:
        if (source := pending.pop()).name in files:
            continue
        code = source.read_text(encoding="utf-8")
        files[source.name] = _CORE_IMPORT.sub(r"from .\1 import", _MODEL_IMPORT.sub(flatten, code))
        pending += (source.with_name(f"{module}.py") for module in _SIBLING_IMPORT.findall(code))
        pending += (Path(__file__).with_name(f"{module}.py") for module in _CORE_IMPORT.findall(code))
    return files


def check_shares(config: Any, *names: str) -> None:
    for name in names:
        if not 0 <= getattr(config, name) <= 1:
            raise RolecallError(f"{name} must lie between 0 and 1, not {getattr(config, name)}.")
