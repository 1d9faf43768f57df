"""Command-line flags as `TrainingArguments` fields and as config fields."""

import argparse
import dataclasses
import difflib
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from transformers import HfArgumentParser, PreTrainedConfig
from transformers.hf_argparser import string_to_bool

from rolecall_core.errors import RolecallError

from .plan import BACKBONE


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RolecallError(f"{message[0].upper()}{message[1:]}.")


def parse_training_flags(flags: Sequence[str], arguments_class: type) -> dict[str, Any]:
    """Return the fields that the flags set, and no others: defaults depend on the data and the backbone."""
    parser = _Parser(arguments_class, allow_abbrev=False)
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        if action.dest == "resume_from_checkpoint":
            action.nargs, action.const = "?", True
    parsed, unknown = parser.parse_known_args(flags)
    if unknown:
        names = [f"--{field.name.replace('_', '-')}" for field in dataclasses.fields(arguments_class)]
        raise RolecallError(
            f"{unknown[0]} is neither an option of `rolecall train` nor a field of {arguments_class.__name__}."
            f"{_suggest(unknown[0], names)}"
        )
    return vars(parsed)


def parse_settings(assignments: Sequence[str], config_class: type, fixed: Collection[str]) -> dict[str, Any]:
    """Read `FIELD=VALUE` pairs as the types that the config declares. Fields in `fixed` cannot be set."""
    hidden = {field.name for field in dataclasses.fields(PreTrainedConfig)} | {*fixed}
    kinds: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(config_class)}
    kinds = {name: kind for name, kind in kinds.items() if kind in (bool, int, float, str) and name not in hidden}
    settings = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if (name := name.strip().replace("-", "_")).startswith(BACKBONE):
            settings[name] = value
            with suppress(ValueError):
                settings[name] = json.loads(value)
            continue
        if name not in kinds:
            raise RolecallError(
                f"--set {assignment}: there is no such setting.{_suggest(name, kinds)} "
                f"The settings are: {', '.join(kinds)}, and {BACKBONE}FIELD for a field of the backbone's config."
            )
        try:
            settings[name] = string_to_bool(value) if kinds[name] is bool else kinds[name](value)
        except ValueError, argparse.ArgumentTypeError:
            expected = {bool: "true or false", int: "a whole number", float: "a number"}[kinds[name]]
            raise RolecallError(f"--set {assignment}: write {name}=VALUE, where the value is {expected}.") from None
    return settings


def _suggest(name: str, names: Collection[str]) -> str:
    return "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name, list(names), n=1))
