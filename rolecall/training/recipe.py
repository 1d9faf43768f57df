"""A recipe: the flags of `rolecall train` in a YAML file, and how a sweep scores the result."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from rolecall.data.corpus import expand_home
from rolecall.data.schema_file import read_yaml
from rolecall_core.errors import RolecallError

SUFFIXES = (".yaml", ".yml")
# Flags that take no true or false.
_SWITCHES = ("overwrite", "skip_invalid", "resume_from_checkpoint", "trust_remote_code")
_PATHS = ("dataset", "data_dir", "output_dir", "backbone", "schema", "weak_labels")
# A flag on the left also sets aside the recipe's entries on the right, which would defeat it.
_DISPLACES = {"num_train_epochs": ("max_steps",), "dataset": ("data_dir", "format", "data_credit")}


@dataclass
class SweepPlan:
    seeds: list[int] = field(default_factory=list)
    ablations: list[str] = field(default_factory=list)
    split: str | None = None
    given_triggers: bool = False
    match: str = "offsets"
    keys: list[str] = field(default_factory=list)


@dataclass
class Recipe:
    flags: dict[str, Any]
    settings: dict[str, Any]
    sweep: SweepPlan
    paper: dict[str, Any]  # for readers: `departures`, `preprocessing`, `test_events`, `scores`


def read_recipe(path: Path) -> Recipe:
    if not path.is_file():
        raise RolecallError(f"There is no recipe {path}. A checkout has some in examples/recipes.")
    entries = _section(read_yaml(path), path, "a recipe")
    settings, sweep, paper = (_section(entries.pop(key, None), path, f"`{key}`") for key in ("set", "sweep", "paper"))
    defaults = vars(SweepPlan())
    for key, value in sweep.items():
        if key not in defaults:
            known = ", ".join(item.name for item in fields(SweepPlan))
            raise RolecallError(f"{path}: `sweep` has no entry {key}. It has: {known}.")
        if isinstance(defaults[key], list) and not isinstance(value, list):
            sweep[key] = [value]
        elif isinstance(defaults[key], bool) and not isinstance(value, bool):
            raise RolecallError(f'{path}: `{key}` is "{value}". Write true or false.')
    return Recipe(entries, settings, SweepPlan(**sweep), paper)


def expand_recipe(arguments: Sequence[str]) -> list[str]:
    """Replace a recipe among command-line arguments with its flags, which go first so that the others win."""
    found = [
        index
        for index, argument in enumerate(arguments)
        if argument.lower().endswith(SUFFIXES)
        and not argument.startswith("-")
        and (index == 0 or _name(arguments[index - 1]) not in _PATHS)
    ]
    if not found:
        return list(arguments)
    if len(found) > 1:
        raise RolecallError(f"Give one recipe, not {' and '.join(arguments[index] for index in found)}.")
    given = [argument for index, argument in enumerate(arguments) if index != found[0]]
    recipe = read_recipe(Path(arguments[found[0]]))
    named = {_name(argument.partition("=")[0]) for argument in given if argument.startswith("--")}
    displaced = {key for name in named for key in _DISPLACES.get(name, ())}
    flags = []
    for key, value in recipe.flags.items():
        flag = f"--{key.replace('_', '-')}"
        if value is None or key in displaced:
            continue
        if key in _SWITCHES and isinstance(value, bool):
            flags += [flag] * value
        else:
            flags.append(f"{flag}={expand_home(value) if key in _PATHS and str(value)[:1] == '~' else _text(value)}")
    return [*flags, *(f"--set={key}={_text(value)}" for key, value in recipe.settings.items()), *given]


def _section(value: Any, path: Path, what: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise RolecallError(f"{path}: {what} is a list of `name: value` lines, as in examples/recipes.")
    return {_name(str(key)): item for key, item in (value or {}).items()}


def _name(flag: str) -> str:
    return flag.removeprefix("--").strip().lower().replace("-", "_")


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return json.dumps(value) if isinstance(value, bool | dict) else str(value)
