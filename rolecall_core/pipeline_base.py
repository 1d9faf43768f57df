"""What both models' pipelines share: inputs, and length-sorted batches that fill across documents."""

import logging
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import Any, TypeVar

import torch
from transformers import Pipeline

from .calibration import calibrate, calibration_for, check_least_score, threshold_for
from .checks import check_input
from .cudnn import without_cudnn_attention
from .errors import RolecallError
from .familiarity import WordCounter
from .inputs import unpack
from .overlaps import without_overlaps
from .precision import running_in
from .record import Record, above_score, likely_events

logger = logging.getLogger("rolecall")

Row = TypeVar("Row", bound=Sized)

# Documents are read this many characters at a time: enough to sort well, and few enough to bound memory.
CHUNK_CHARACTERS = 200_000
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
    cpu_batch_tokens = 2048
    accelerator_batch_tokens = 32768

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
        """Yield one record for each input, in order, holding only a chunk of them in memory."""
        self.check_options(options)
        options = self.options | options
        precision, given = options.pop("precision", "auto"), options.get("given_triggers", False)
        finish = self._score_finisher(options)
        chunk, size, events = [], 0, 0
        for number, item in enumerate(unpack(inputs)[0], 1):
            if given and isinstance(item, str):
                raise RolecallError(f"input {number}: plain text has no triggers to give. Pass a record with events.")
            chunk.append(check_input(item, f"input {number}", keep_events=given))
            events += len(chunk[-1]["events"])
            size += max(len(chunk[-1]["text"]), LEAST_DOCUMENT_CHARACTERS)
            if size >= CHUNK_CHARACTERS:
                yield from map(finish, self._predict(chunk, precision, options))
                chunk, size = [], 0
        if given and chunk and not events:
            logger.warning("Triggers were to be given, but no input has an event, so there is nothing to fill in.")
        if chunk:
            yield from map(finish, self._predict(chunk, precision, options))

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

    def _predict(self, records: list[Record], precision: str, options: dict[str, Any]) -> list[Record]:
        was_training = self.model.training
        if was_training:
            self.model.eval()
        try:
            with torch.inference_mode(), running_in(precision, self.model), without_cudnn_attention():
                self.find_events(records, **options)
        finally:
            if was_training:
                self.model.train()
        return records

    @abstractmethod
    def find_events(
        self, records: list[Record], *, given_triggers: bool = False, batch_size: int | None = None
    ) -> None:
        """Run the model's passes, and write what they find into the records."""

    def drop_rivals(self, records: list[Record]) -> None:
        for record in () if self.model.config.overlapping_triggers else records:
            record["events"] = without_overlaps(record["events"])

    def run_batches(
        self,
        rows: Sequence[Row],
        run: Callable[[list[Row]], None],
        batch_size: int | None,
        *,
        scale: int = 1,
        most_padding: float = 0.1,
    ) -> None:
        """Call `run` on batches of rows of like length, with smaller ones if memory runs out.

        A batch holds up to `scale` times the device's token budget, of which at most `most_padding` is padding.
        """
        if batch_size is not None and batch_size < 1:
            raise RolecallError(f"The batch size must be at least 1, not {batch_size}.")
        budget = scale * (self.cpu_batch_tokens if self.device.type == "cpu" else self.accelerator_batch_tokens)
        rows, done = sorted(rows, key=len, reverse=True), 0
        while done < len(rows):
            width = len(rows[done])
            batch = _little_padded(
                rows[done : done + min(max(budget // width, 1), batch_size or len(rows))], most_padding
            )
            try:
                run(batch)
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not _is_out_of_memory(error):
                    raise
                budget = len(batch) // 2 * width
            else:
                done += len(batch)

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


def _little_padded(rows: list[Row], most_padding: float) -> list[Row]:
    """Return as many of the leading rows, longest first, as can share a batch."""
    width, padding = len(rows[0]), 0
    for count, row in enumerate(rows):
        padding += width - len(row)
        if padding > most_padding * width * (count + 1):
            return rows[:count]
    return rows


def _is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an error class for it; the CPU's and Apple's allocators raise a plain RuntimeError.
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error) for words in ("can't allocate memory", "out of memory")
    )
