"""Checks of single JSON values. Their errors give the cause and the remedy; the caller adds the place."""

import json
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from .errors import RolecallError


def show(value: object) -> str:
    """Spell a value for a message: as JSON, on one line, short, and with escapes for what cannot be seen."""
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, str):
        value = value if len(value) <= 60 else value[:57] + "..."
    elif not isinstance(value, int | float | None):
        return f"a value of type {type(value).__name__}"
    written = json.dumps(value, ensure_ascii=False)
    return "".join(sign if sign.isprintable() else json.dumps(sign)[1:-1] for sign in written)


def check_object(raw: object, keys: Set[str], what: str, example: str) -> Mapping[str, Any]:
    """Return the fields with `keys` in lower case, however they were written. Other keys stay as they are."""
    if type(raw) is dict and raw.keys() <= keys:
        return raw
    if not isinstance(raw, Mapping):
        raise RolecallError(f"{what} must be an object such as {example}, but it is {show(raw)}.")
    fields: dict[str, Any] = {}
    for key, value in raw.items():
        if value is None:
            continue
        name = str(key).strip().lower()
        name = name if name in keys else str(key)
        if name in fields:
            raise RolecallError(f"{what} has the key {show(name)} twice, in different spellings. Keep one.")
        fields[name] = value
    return fields


def check_list(value: object, what: str) -> Sequence[Any]:
    if isinstance(value, list | tuple):
        return value
    if value is None:
        return ()
    raise RolecallError(f"{what} must be a list, in [ ], but it is {show(value)}.")


def check_string(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise RolecallError(f"{what} must be a string, in quotes, but it is {show(value)}.")
    if not value.isascii():
        try:
            value.encode("utf-8")
        except UnicodeEncodeError as error:
            raise RolecallError(
                f"{what} holds a lone surrogate, {show(value[error.start])}, at offset {error.start}. "
                "That is half of a character, often of an emoji that was cut in two: restore it or replace it."
            ) from None
    return value


def check_label(value: object, what: str) -> str:
    label = "" if value is None else check_string(value, what).strip()
    if not label:
        raise RolecallError(f"{what} is missing or blank. Give it a name.")
    return label


def check_integer(value: object, what: str) -> int:
    """Accept 7, and also 7.0 and "7", as data frames and spreadsheets write it."""
    if type(value) is int:
        return value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str) and len(value) < 20 and value.strip().isdecimal():
        return int(value.strip())
    raise RolecallError(f"{what} must be a whole number, but it is {show(value)}.")


def check_yes_or_no(value: object, what: str) -> bool:
    """Accept true and false, and also what people type or tick in a spreadsheet."""
    word = str(value).strip().lower()
    if word in ("true", "yes", "y", "x", "1", "1.0", "ok", "ja", "✓", "✔"):
        return True
    if word in ("false", "no", "n", "0", "0.0", "nei", ""):
        return False
    raise RolecallError(f"{what} must be yes or no, but it is {show(value)}.")


def check_score(value: Any) -> float:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    is_number = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not (is_number and 0 <= value <= 1):
        raise RolecallError(f'"score" must be a number from 0 to 1, but it is {show(value)}.')
    return float(value)
