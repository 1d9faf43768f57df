"""An untrained model and its processor, for people who write their own training loop."""

import os
from collections.abc import Iterable
from typing import Any

from rolecall_core.errors import RolecallError
from rolecall_core.schema import derive_schema
from rolecall_core.scoring import check_side

from .plan import Labelled, Task
from .run import MODELS, language_code


def new_model(
    kind: str, backbone: str | os.PathLike[str], records: Iterable[Any], *, language: str = "en", **settings: Any
) -> tuple[Any, Any]:
    """Return the model and processor with which `rolecall train` would start on these training records."""
    if kind not in MODELS:
        raise RolecallError(f'There is no model "{kind}". The models are: {", ".join(MODELS)}.')
    if unknown := sorted(name for name in settings if not hasattr(MODELS[kind].config_class, name)):
        raise RolecallError(f"{kind} has no setting {unknown[0]}. They are listed in docs/{kind}.md.")
    gold = check_side(records, "record")
    if not (schema := derive_schema(gold)):
        raise RolecallError("The records have no events. Label some: see docs/data.md.")
    training = Labelled(gold, [f"record {number + 1}" for number in range(len(gold))])
    task = Task(os.fspath(backbone), schema, training, Labelled([], []), settings, language_code(language))
    prepared = MODELS[kind].prepare(task)
    return prepared.model, prepared.processor
