"""What both models' pipelines share: inputs, read in chunks so that batches fill across documents, and scores."""

import logging
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import Pipeline

from .calibration import calibrate, calibration_for, check_least_score, threshold_for
from .checks import check_input
from .cudnn import without_cudnn_attention
from .errors import RolecallError
from .familiarity import WordCounter
from .inputs import unpack
from .jobs import Job, goes_on
from .overlaps import without_overlaps
from .precision import running_in
from .record import Record, above_score, likely_events
from .runner import Runner

logger = logging.getLogger("rolecall")

# Documents are read this many characters at a time: enough to sort well, and few enough to bound memory.
CPU_CHUNK_CHARACTERS, ACCELERATOR_CHUNK_CHARACTERS = 200_000, 1_000_000
LEAST_DOCUMENT_CHARACTERS = 50


class EventPipeline(Pipeline):
    """Takes a text or a record and returns a record. Takes a list or a dataset, and returns a list."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False
    processor_class: Any
    option_names: tuple[str, ...] = (
        "given_triggers",
        "batch_size",
        "precision",
        "min_score",
        "min_precision",
        "calibrated",
    )
    engine: Any = None  # `rolecall.load` gives one, which may offer a faster runner than PyTorch

    def __init__(self, model: Any, tokenizer: Any = None, processor: Any = None, **kwargs: Any) -> None:
        tokenizer = tokenizer if processor is None else processor.tokenizer
        self.options = {name: kwargs.pop(name) for name in self.option_names if name in kwargs}
        kwargs.setdefault("task", "event-extraction")
        super().__init__(model, tokenizer, processor=self.processor_class(tokenizer, model.config), **kwargs)
        self._counter, self._has_warned = WordCounter(tokenizer), False
        self._notes: set[str] = set()
        model.drop_stale_calibration()

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """Find events. `given_triggers=True` fills in the records' own events; `batch_size` caps a batch's rows."""
        items, shape = unpack(inputs)
        records = list(self.stream(items, **options))
        if not self._has_warned and (warning := self._counter.compare(records, self.model.config).warning()):
            self._has_warned = True
            logger.warning(warning)
        return shape(records)

    def stream(self, inputs: Iterable[Any], **options: Any) -> Iterator[Record]:
        """Yield one record for each input, in order, holding only two chunks of them in memory."""
        self.check_options(options)
        options = self.options | options
        precision, batch_size = options.pop("precision", "auto"), options.pop("batch_size", None)
        if self.device.type == "cpu":  # There, a gate that was fitted to earlier weights would lose events.
            self.model.drop_stale_calibration()
        finish = self._score_finisher(options)
        jobs: list[tuple[list[Record], Job[None]]] = []

        def oldest() -> Iterator[Record]:
            chunk, job = jobs.pop(0)
            with self._running(precision):
                while goes_on(job):
                    for _, other in jobs:
                        goes_on(other)
            return map(finish, chunk)

        try:
            for chunk in self._chunks(inputs, options.get("given_triggers", False)):
                jobs.append((chunk, job := self._predict(chunk, precision, batch_size, options)))
                with self._running(precision):
                    is_waiting = goes_on(job)
                while len(jobs) > is_waiting:  # The next chunk is read while the model works on this one.
                    yield from oldest()
            while jobs:
                yield from oldest()
        finally:
            for _, job in jobs:
                job.close()

    def _chunks(self, inputs: Iterable[Any], given: bool) -> Iterator[list[Record]]:
        most = CPU_CHUNK_CHARACTERS if self.device.type == "cpu" else ACCELERATOR_CHUNK_CHARACTERS
        chunk, size, events = [], 0, 0
        for number, item in enumerate(unpack(inputs)[0], 1):
            if given and isinstance(item, str):
                raise RolecallError(f"input {number}: plain text has no triggers to give. Pass a record with events.")
            chunk.append(check_input(item, f"input {number}", keep_events=given))
            events += len(chunk[-1]["events"])
            size += max(len(chunk[-1]["text"]), LEAST_DOCUMENT_CHARACTERS)
            if size >= most:
                yield chunk
                chunk, size = [], 0
        if given and chunk and not events:
            logger.warning("Triggers were to be given, but no input has an event, so there is nothing to fill in.")
        if chunk:
            yield chunk

    def say_once(self, note: str) -> None:
        if note not in self._notes:
            self._notes.add(note)
            logger.warning(note)

    def _score_finisher(self, options: dict[str, Any]) -> Callable[[Record], Record]:
        """Take the options about scores out of `options`, and return what they do to a record."""
        given, calibrated = options.get("given_triggers", False), options.pop("calibrated", True)
        calibration = calibration_for(self.model.config, options) if calibrated else {}
        least, wanted = check_least_score(options.pop("min_score", None)), options.pop("min_precision", None)
        least_event = 0.0
        if wanted is not None:
            least_event, note = threshold_for(wanted, calibration, given_triggers=given)
            self.say_once(note)

        def finish(record: Record) -> Record:
            if calibrated:
                calibrate(record, calibration, given_triggers=given)
            if least_event:
                record["events"] = likely_events(record, least_event)
            return above_score(record, least) if least else record

        return finish

    @classmethod
    def check_options(cls, names: Iterable[str]) -> None:
        if unknown := sorted(set(names).difference(cls.option_names)):
            name, is_setting = unknown[0], hasattr(cls.processor_class.config_class, unknown[0])
            remedy = f" That is a setting of the model: assign to the pipeline's model.config.{name}." * is_setting
            raise RolecallError(f"{cls.__name__} has no option {name}. It has: {', '.join(cls.option_names)}.{remedy}")

    @contextmanager
    def _running(self, precision: str) -> Iterator[None]:
        was_training = self.model.training
        if was_training:
            self.model.eval()
        try:
            with torch.inference_mode(), running_in(precision, self.model), without_cudnn_attention():
                yield
        finally:
            if was_training:
                self.model.train()

    def _predict(self, records: list[Record], precision: str, rows: int | None, options: dict[str, Any]) -> Job[None]:
        characters = sum(len(record["text"]) for record in records)
        runner = self.engine and self.engine.runner(self.model, rows, precision, characters)
        if runner is None and precision == "int8":
            raise RolecallError(
                "int8 needs ONNX Runtime, a CPU, a model in fp32 and a pipeline from `rolecall.load`. "
                "Leave out the precision."
            )
        yield from self.find_events(records, runner or Runner(self.model, rows), **options)

    @abstractmethod
    def find_events(self, records: list[Record], runner: Runner, *, given_triggers: bool = False) -> Job[None]:
        """Run the model's passes, and write what they find into the records."""

    def drop_rivals(self, records: list[Record]) -> None:
        for record in () if self.model.config.overlapping_triggers else records:
            record["events"] = without_overlaps(record["events"])

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        self.processor.save_pretrained(save_directory)
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the checkpoint. The repository must be private or new, unless `private=False`."""
        return self.model.push_to_hub(repo_id, processor=self.processor, **options)

    # `Pipeline` requires these four. Its one-input-at-a-time steps cannot fill a batch across documents,
    # so the whole of the work is the middle one.
    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        self.check_options(options)
        return {}, {}, {}

    def preprocess(self, inputs: Any) -> Any:
        return inputs

    def _forward(self, inputs: Any) -> Any:
        return self(inputs)

    def postprocess(self, outputs: Any) -> Any:
        return outputs
