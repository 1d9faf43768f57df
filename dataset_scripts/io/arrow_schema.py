"""The one Arrow schema of records."""

from collections.abc import Iterable

import pyarrow as pa

from rolecall_core.record import Record, to_row

_RANGE = pa.list_(pa.int64())  # [start, end]
_SPAN = {"start": pa.int64(), "end": pa.int64(), "text": pa.string()}
_EVENT = {
    "type": pa.string(),
    "trigger": pa.struct(_SPAN),
    "arguments": pa.list_(pa.struct({"role": pa.string(), **_SPAN, "score": pa.float64()})),
    "score": pa.float64(),
    "attributes": pa.list_(pa.string()),
    "sentence": _RANGE,
}
_INVALID = {**dict.fromkeys(("kind", "type", "role", "text"), pa.string()), "sentence": _RANGE}
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "events": pa.list_(pa.struct(_EVENT)),
        "meta": pa.string(),  # JSON, because its keys differ from record to record
        "sentences": pa.list_(_RANGE),
        "words": pa.list_(_RANGE),
        "invalid": pa.list_(pa.struct(_INVALID)),
    }
)


def to_table(records: Iterable[Record]) -> pa.Table:
    return pa.Table.from_pylist(list(map(to_row, records)), schema=SCHEMA)
