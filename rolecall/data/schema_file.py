"""The schema as a YAML file that people edit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from rolecall_core.errors import RolecallError
from rolecall_core.schema import Schema, TypeSchema, label_key

_SHAPE = "Write each type as `Attack: {roles: {Attacker: 1, Target: 2}}`, where the numbers are the roles' slots."


def read_yaml(path: Path, kind: str = "safe") -> Any:
    try:
        return YAML(typ=kind, pure=True).load(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise RolecallError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise RolecallError(
            f"{place}: this is not valid YAML: {getattr(error, 'problem', error)}. "
            "Indent with spaces, and put quotes around text that starts with a brace."
        ) from error


def write_schema(schema: Schema, path: Path) -> None:
    if path.exists():
        raise RolecallError(f"{path} exists, and may hold edits. Delete it, or name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    types = {entry["type"]: {"roles": {role["role"]: role["slots"] for role in entry["roles"]}} for entry in schema}
    YAML().dump(types, path)


def read_schema(path: Path, derived: Schema) -> tuple[Schema, dict[str, str]]:
    """Read a schema and its label translations. What the file leaves out (slots, or all types) is as in `derived`."""
    types = read_yaml(path, "base")  # every value as text, so that a label such as `true` or `007` stays as written
    if not isinstance(types, dict) or not types:
        raise RolecallError(f"{path} lists no event types. {_SHAPE}")
    translations = next((types.pop(key) for key in list(types) if str(key).lower() == "translations"), None) or {}
    if not isinstance(translations, dict) or not all(
        words and isinstance(words, str) for words in translations.values()
    ):
        raise RolecallError(f"{path}: write the translations as `translations: {{Attack: angrep, Target: mål}}`.")
    slots = {
        label_key(entry["type"]): {label_key(role["role"]): role["slots"] for role in entry["roles"]}
        for entry in derived
    }
    schema = [
        _read_type(name, fields, slots.get(label_key(name), {}), f"{path}, type {name}")
        for name, fields in types.items()
    ]
    return schema or derived, translations


def _read_type(name: str, fields: Any, derived: Mapping[str, int], place: str) -> TypeSchema:
    fields = {"roles": fields} if isinstance(fields, list) else fields or {}
    if not isinstance(fields, dict):
        raise RolecallError(f'{place}: expected its roles, not "{fields}". {_SHAPE}')
    fields = {str(key).lower(): value for key, value in fields.items()}
    if unknown := sorted(fields.keys() - {"roles", "prompt"}):
        raise RolecallError(f'{place}: "{unknown[0]}" is neither "roles" nor "prompt". {_SHAPE}')
    roles = fields.get("roles") or {}
    if isinstance(roles, list) and all(isinstance(role, str) for role in roles):
        roles = dict.fromkeys(roles, "")
    if not isinstance(roles, dict):
        raise RolecallError(f"{place}: its roles are neither a list of names nor names with numbers. {_SHAPE}")
    entry: TypeSchema = {"type": name, "roles": []}
    for role, count in roles.items():
        if count != "" and not (isinstance(count, str) and count.isdecimal() and 1 <= int(count) <= 16):
            raise RolecallError(f'{place}: {role} has "{count}" slots. Give a whole number from 1 to 16.')
        entry["roles"].append({"role": role, "slots": int(count or derived.get(label_key(role), 1))})
    if prompt := fields.get("prompt"):
        if not isinstance(prompt, str):
            raise RolecallError(f'{place}: put the prompt in quotes, as in `prompt: "{{Attacker}} hit {{Target}}"`.')
        entry["prompt"] = prompt
    return entry
