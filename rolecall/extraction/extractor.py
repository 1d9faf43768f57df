"""The work on one shard, which is the same in this process and on a cluster."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

import rolecall
from rolecall.data.atomic_files import replacing
from rolecall.data.digests import digest_code, digest_files
from rolecall.data.shards import is_output, shard_path
from rolecall_core.errors import RolecallError
from rolecall_core.familiarity import WordCounter, WordCounts
from rolecall_core.record import Record, above_score

# These change how a result is reached, so that a run can be resumed on another machine or with less memory.
_NOT_IN_THE_RESULT = ("batch_size", "device")
_MODEL_FILES = ("*.json", "*.safetensors", "*.model", "*.txt", "*.py")


class Tally(NamedTuple):
    documents: int = 0
    events: int = 0
    invalid: int = 0
    words: WordCounts = WordCounts()

    def plus(self, more: Tally) -> Tally:
        counts, words = map(add, self[:3], more[:3], strict=True), map(add, self.words, more.words, strict=True)
        return Tally._make([*counts, WordCounts(*words)])


@dataclass
class Extractor:
    model: str
    options: dict[str, Any]  # of `rolecall.load`
    given_triggers: bool = False
    min_score: float = 0.0
    seconds: float = field(default=0.0, init=False)  # that the model has worked in this process

    @cached_property
    def pipeline(self) -> Any:
        return rolecall.load(self.model, **self.options)

    @cached_property
    def counter(self) -> WordCounter:
        return WordCounter(self.pipeline.tokenizer)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """Everything but the input that the result depends on."""
        folder = _model_folder(self.model)
        files = sorted({file for pattern in _MODEL_FILES for file in folder.glob(pattern)})
        options = {name: value for name, value in self.options.items() if name not in _NOT_IN_THE_RESULT}
        return {
            "model": digest_files(files),
            "code": digest_code("rolecall_core", "modeling_rose", "modeling_noreventgen"),
            "options": {
                "constrained": True,
                "early_exit": True,
                "min_precision": None,
                **options,
                "given_triggers": self.given_triggers,
                "min_score": self.min_score,
            },
        }

    def warm_up(self) -> None:
        """Load the model, and meet any mistake in the options. The slow first call is then not in a projection."""
        self.pipeline([] if self.given_triggers else ["A first text."], given_triggers=self.given_triggers)

    def predict(self, records: Iterable[Record]) -> Iterator[Record]:
        found = self.pipeline.stream(records, given_triggers=self.given_triggers)
        while True:
            started = time.perf_counter()
            record = next(found, None)
            self.seconds += time.perf_counter() - started
            if record is None:
                return
            yield above_score(record, self.min_score) if self.min_score else record

    def write_shard(self, folder: Path, number: int, records: Iterable[Record]) -> Tally:
        import pyarrow.parquet as pq

        from dataset_scripts.io.arrow_schema import to_table

        if not is_output(folder):
            raise RolecallError(f"{folder} is gone, or a worker cannot see it. On a cluster, write to shared storage.")
        found = list(self.predict(records))
        with replacing(shard_path(folder, number)) as stream:
            pq.write_table(to_table(found), stream, compression="zstd")
        return self.tally(found)

    def tally(self, records: list[Record]) -> Tally:
        events = sum(len(record["events"]) for record in records)
        invalid = sum(len(record.get("invalid", ())) for record in records)
        return Tally(len(records), events, invalid, self.counter.compare(records, self.pipeline.model.config))


def _model_folder(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import snapshot_download

    from .checkpoints import read_config

    read_config(model, "checkpoint")  # says what is wrong with a name
    return Path(snapshot_download(model, allow_patterns=list(_MODEL_FILES)))
