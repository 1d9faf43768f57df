"""The schema as a YAML file that people edit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, YAMLError

from rolecall_core.errors import RolecallError
from rolecall_core.schema import Schema, TypeSchema, label_key
from rolecall_core.words import split_words

_SHAPE = "Write each type as `Attack: {roles: {Attacker: 1, Target: 2}}`, where the numbers are the roles' slots."


class Guide(NamedTuple):
    """A schema file, as a language model is told it. A description that the file lacks is empty."""

    types: dict[str, str]  # each label's description
    roles: dict[str, dict[str, str]]  # by type
    attributes: dict[str, str]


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
    schema, translations, _ = _read(path, derived)
    return schema or derived, translations


def read_guide(path: Path) -> tuple[Schema, Guide]:
    schema, _, guide = _read(path, [])
    if not schema:
        raise RolecallError(f"{path} lists no event types. {_SHAPE}")
    return schema, guide


def _read(path: Path, derived: Schema) -> tuple[Schema, dict[str, str], Guide]:
    types = read_yaml(path, "base")  # every value as text, so that a label such as `true` or `007` stays as written
    if not isinstance(types, dict) or not types:
        raise RolecallError(f"{path} lists no event types. {_SHAPE}")
    translations = _take_section(types, "translations")
    if not isinstance(translations, dict) or not all(
        words and isinstance(words, str) for words in translations.values()
    ):
        raise RolecallError(f"{path}: write the translations as `translations: {{Attack: angrep, Target: mål}}`.")
    attributes = _by_name(_take_section(types, "attributes"))
    if attributes is None or not all(isinstance(words, str) for words in attributes.values()):
        raise RolecallError(f"{path}: write the attributes as `attributes: {{Negation: it did not happen}}`.")
    slots = {
        label_key(entry["type"]): {label_key(role["role"]): role["slots"] for role in entry["roles"]}
        for entry in derived
    }
    schema, guide = [], Guide({}, {}, attributes)
    for name, fields in types.items():
        place = f"{path}, type {name}"
        entry, guide.types[name], guide.roles[name] = _read_type(name, fields, slots.get(label_key(name), {}), place)
        schema.append(entry)
    return schema, translations, guide


def _take_section(types: dict[str, Any], name: str) -> Any:
    """An event type of the same name is told apart by its `roles`."""
    keys = (key for key, value in types.items() if not (isinstance(value, dict) and "roles" in value))
    key = next((key for key in keys if str(key).lower() == name), None)
    return (key and types.pop(key)) or {}


def _by_name(labels: Any) -> dict[str, Any] | None:
    """Labels may be a list of names, or names with values. Either kind of item may stand in a list."""
    items = [labels] if isinstance(labels, dict) else labels
    if not isinstance(items, list) or any(isinstance(item, list) for item in items):
        return None
    pairs = [pair for item in items for pair in (item.items() if isinstance(item, dict) else [(item, "")])]
    return dict(pairs) if all(isinstance(name, str) and name.strip() for name, _ in pairs) else None


def _fields(fields: dict[str, Any], known: tuple[str, ...], place: str) -> dict[str, Any]:
    fields = {str(key).lower(): value for key, value in fields.items()}
    if unknown := sorted(fields.keys() - set(known)):
        listed = " nor ".join(f'"{key}"' for key in known)
        raise RolecallError(f'{place}: "{unknown[0]}" is neither {listed}. {_SHAPE}')
    if not isinstance(fields.setdefault("description", ""), str):
        raise RolecallError(f"{place}: put the description in quotes.")
    return fields


def _read_type(
    name: str, fields: Any, derived: Mapping[str, int], place: str
) -> tuple[TypeSchema, str, dict[str, str]]:
    """Return the type, its description, and those of its roles."""
    fields = {"roles": fields} if isinstance(fields, list) else fields or {}
    if not isinstance(fields, dict):
        raise RolecallError(f'{place}: expected its roles, not "{fields}". {_SHAPE}')
    fields = _fields(fields, ("roles", "prompt", "description"), place)
    if (roles := _by_name(fields.get("roles") or {})) is None:
        raise RolecallError(f"{place}: its roles are neither a list of names nor names with numbers. {_SHAPE}")
    entry: TypeSchema = {"type": name, "roles": []}
    descriptions = {}
    for role, value in roles.items():
        count, descriptions[role] = _read_role(role, value, place)
        entry["roles"].append({"role": role, "slots": count or derived.get(label_key(role), 1)})
    if prompt := fields.get("prompt"):
        if not isinstance(prompt, str):
            raise RolecallError(f'{place}: put the prompt in quotes, as in `prompt: "{{Attacker}} hit {{Target}}"`.')
        entry["prompt"] = prompt
    return entry, fields["description"], descriptions


def _read_role(role: str, value: Any, place: str) -> tuple[int, str]:
    """Return the role's slots, or 0, and its description. One word, such as `two`, is more likely a wrong number."""
    if isinstance(value, str) and len(split_words(value)) > 1 and any(map(str.isalpha, value)):
        return 0, value
    fields = value if isinstance(value, dict) else {"slots": value}
    fields = _fields(fields, ("slots", "description"), f"{place}, role {role}")
    count = fields.get("slots", "")
    if count != "" and not (isinstance(count, str) and count.isdecimal() and 1 <= int(count) <= 16):
        raise RolecallError(
            f'{place}: {role} has "{count}" slots. Give a whole number from 1 to 16, or a description of several words.'
        )
    return int(count or 0), fields["description"]
