"""Records as a `datasets.DatasetDict`, in one fixed Arrow schema."""

import json
import os

import pyarrow as pa
from datasets import Dataset, DatasetDict, DatasetInfo, Features, List, NamedSplit, Value

from rolecall.data import read_corpus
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


def load_dataset(
    name_or_path: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None = None, format: str | None = None
) -> DatasetDict:
    """Read and check a named corpus, a file or a folder, as the splits `train`, `validation` and `test` that it has.

    The rows are records, with null for what is absent and `meta` as a JSON string. Nothing is cached, so an edited
    file is never served stale.
    """
    corpus = read_corpus(name_or_path, data_dir, format)
    return DatasetDict({split: _to_dataset(records, split) for split, records in corpus.splits.items()})


def _to_dataset(records: list[Record], split: str) -> Dataset:
    rows = [
        {**record, "meta": json.dumps(record["meta"], ensure_ascii=False) if "meta" in record else None}
        for record in records
    ]
    # Unlike `Dataset.from_list`, this takes zero rows, and keys that the first row lacks.
    table = pa.Table.from_pylist(rows, schema=FEATURES.arrow_schema)
    return Dataset(table, info=DatasetInfo(features=FEATURES), split=NamedSplit(split))
