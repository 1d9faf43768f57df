"""The containers in which people hand texts to a pipeline, and the shape in which each expects its answer."""

from collections.abc import Callable, Iterable, Mapping, Sized
from operator import itemgetter
from typing import Any

from .errors import RolecallError
from .record import Record, to_row


def unpack(inputs: Any) -> tuple[Iterable[Any], Callable[[list[Record]], Any]]:
    """Return the texts or records, and what makes the answer of their results."""
    if _is_pandas_row(inputs):
        inputs = inputs.to_dict()
    elif hasattr(inputs, "_asdict"):  # a row from `itertuples`
        inputs = inputs._asdict()
    if isinstance(inputs, Mapping):
        if any(map(_is_text, inputs)) and _is_batch(list(inputs.values())):
            return (dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)), _to_columns
        if type(inputs).__module__.startswith("datasets."):  # a row from `Dataset.map`
            return [dict(inputs)], lambda records: to_row(records[0])
    if hasattr(inputs, "columns"):  # iterating over a table yields its column names, which look like texts
        raise RolecallError('Got a table. Pass its column of texts, or its rows: `table.to_dict("records")`.')
    if isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes | Mapping):
        return inputs, list
    if not isinstance(inputs, Iterable) and hasattr(inputs, "__len__") and hasattr(inputs, "__getitem__"):
        return map(inputs.__getitem__, range(len(inputs))), list  # a torch dataset
    return [inputs], itemgetter(0)


def _is_pandas_row(inputs: Any) -> bool:
    """A row and a column are both a `Series`. A row is indexed by names, and mostly named by a number."""
    if not (hasattr(inputs, "to_dict") and hasattr(inputs, "index") and hasattr(inputs, "name")):
        return False
    has_label = inputs.name is not None and not isinstance(inputs.name, str)
    return any(map(_is_text, inputs.index)) or (has_label and all(isinstance(key, str) for key in inputs.index))


def _is_text(key: object) -> bool:
    return isinstance(key, str) and key.lower() == "text"


def _is_batch(values: list[Any]) -> bool:
    are_columns = all(isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping) for value in values)
    return are_columns and len(set(map(len, values))) == 1


def _to_columns(records: list[Record]) -> dict[str, list[Any]]:
    rows = list(map(to_row, records))
    return {name: [row[name] for row in rows] for name in Record.__annotations__}
