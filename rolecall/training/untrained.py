"""An untrained model and its processor, for people who write their own training loop."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dataset_scripts.io.label_spellings import Spellings
from rolecall.scoring.scorer import check_side
from rolecall_core.errors import RolecallError
from rolecall_core.schema import Schema

from .plan import BACKBONE, Labelled, Task
from .run import MODELS, choose_schema, language_code

GivenSchema = str | os.PathLike[str] | Mapping[str, Any] | Schema
_NO_DATA = Labelled([], [])


def new_model(
    kind: str,
    backbone: str | os.PathLike[str],
    records: Iterable[Any],
    *,
    schema: GivenSchema | None = None,
    language: str = "en",
    trust_remote_code: bool = False,
    **settings: Any,
) -> tuple[Any, Any]:
    """Return the model and processor with which `rolecall train` would start on these training records.

    `schema` is a schema file, a dict in that file's shape, or another model's `config.schema`.
    `trust_remote_code` runs a backbone's own code, which every save of the model then carries.
    """
    if kind not in MODELS:
        raise RolecallError(f'There is no model "{kind}". The models are: {", ".join(MODELS)}.')
    own = (name for name in settings if not name.startswith(BACKBONE))
    if unknown := sorted(name for name in own if not hasattr(MODELS[kind].config_class, name)):
        raise RolecallError(f"{kind} has no setting {unknown[0]}. Give a field of its config.")
    gold = check_side(records, "record")
    if not any(record["events"] for record in gold):
        raise RolecallError("The records have no events. Give some of them an event, with its type and trigger.")
    training = Labelled(gold, [f"record {number + 1}" for number in range(len(gold))])
    Spellings().unify(list(zip(training.places, gold, strict=True)))
    types, translations = _schema(schema, training)
    language = language_code(language)
    task = Task(os.fspath(backbone), types, training, _NO_DATA, settings, language, translations, trust_remote_code)
    prepared = MODELS[kind].prepare(task)
    return prepared.model, prepared.processor


def _schema(given: GivenSchema | None, training: Labelled) -> tuple[Schema, dict[str, str]]:
    """A schema in memory is read as a file is, so that it meets the same checks."""
    if given is None or isinstance(given, str | os.PathLike):
        return choose_schema(None if given is None else Path(given), training, _NO_DATA)
    try:
        text = json.dumps(dict(given) if isinstance(given, Mapping) else _as_mapping(given), ensure_ascii=False)
    except KeyError, TypeError:
        raise RolecallError(
            'Give as the schema a file, a dict such as {"Hire": ["Employer", "Person"]}, or a model\'s config.schema.'
        ) from None
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "schema")).write_text(text, encoding="utf-8")
        try:
            return choose_schema(file, training, _NO_DATA)
        except RolecallError as error:
            raise RolecallError(str(error).replace(str(file), "The schema")) from None


def _as_mapping(schema: Schema) -> dict[str, Any]:
    return {
        entry["type"]: {
            "roles": {role["role"]: role["slots"] for role in entry["roles"]},
            "prompt": entry.get("prompt", ""),
        }
        for entry in schema
    }
