"""The one Arrow schema of records."""

import json
from typing import Any

from datasets import Features, List, Value

from rolecall_core.record import Record

_RANGE = List(Value("int64"))  # [start, end]
_SPAN = {"start": Value("int64"), "end": Value("int64"), "text": Value("string")}
_EVENT = {
    "type": Value("string"),
    "trigger": _SPAN,
    "arguments": List({"role": Value("string"), **_SPAN, "score": Value("float64")}),
    "score": Value("float64"),
    "attributes": List(Value("string")),
    "sentence": _RANGE,
}
FEATURES = Features(
    {
        "id": Value("string"),
        "text": Value("string"),
        "events": List(_EVENT),
        "meta": Value("string"),  # JSON, because its keys differ from record to record
        "sentences": List(_RANGE),
        "words": List(_RANGE),
        "invalid": List({**dict.fromkeys(("kind", "type", "role", "text"), Value("string")), "sentence": _RANGE}),
    }
)


def to_row(record: Record) -> dict[str, Any]:
    meta = json.dumps(record["meta"], ensure_ascii=False) if "meta" in record else None
    return {**dict.fromkeys(FEATURES), **record, "meta": meta}
