"""Running a model's passes on PyTorch, in batches of rows of like length."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence, Sized
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from .errors import RolecallError
from .jobs import Job, together

Row = TypeVar("Row", bound=Sized)
Tensors = dict[str, Tensor]


class Pass(NamedTuple):
    """A model's work on one batch. An engine can take it over by tracing it, so it must not branch on its inputs."""

    name: str
    run: Callable[[Any, Tensors], Tensors]  # takes the model
    # Takes the model and a size from 1 up, and returns inputs. Axes that vary grow with it, each in its own way.
    example: Callable[[Any, int], Tensors]


class Budget(NamedTuple):
    tokens: int  # in a batch
    padding: float  # the share of them that may be padding


CPU_BUDGET = Budget(2048, 0.1)
# On an accelerator, a small batch takes as long as a large one, so few batches matter more than little padding.
ACCELERATOR_BUDGET = Budget(32768, 0.35)


class Runner:
    int8 = False
    cores = 1  # the batches that it computes at the same time

    def __init__(self, model: Any, batch_size: int | None = None) -> None:
        if batch_size is not None and batch_size < 1:
            raise RolecallError(f"The batch size must be at least 1, not {batch_size}.")
        self.model, self.device, self.most_rows = model, model.device, batch_size or sys.maxsize
        self.budget = CPU_BUDGET if self.device.type == "cpu" else ACCELERATOR_BUDGET
        self.lanes = 2  # the batches that it takes to keep the device busy
        self._fitting = sys.maxsize  # the tokens that memory has room for

    def compute(self, work: Pass, inputs: Tensors, for_host: Collection[str] | None = None) -> Job[Tensors]:
        """Return a pass's outputs. Those `for_host`, by default all, are on the CPU, and the rest on the device."""
        outputs = work.run(self.model, {name: self.on_device(tensor) for name, tensor in inputs.items()})
        is_queued = self.device.type == "cuda"
        for name in outputs if for_host is None else for_host:
            outputs[name] = outputs[name].to("cpu", non_blocking=is_queued)
        if is_queued:  # This waits for its own outputs alone, while the device goes on to other batches.
            copied = torch.cuda.current_stream(self.device).record_event()
            yield
            copied.synchronize()
        return outputs

    def on_device(self, tensor: Tensor) -> Tensor:
        if self.device.type == "cuda" and tensor.is_cpu:  # Any other copy would wait for all the queued work.
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def batches(self, rows: Sequence[Row], budget: Budget | None = None) -> Iterator[list[Row]]:
        (tokens, padding), rows, done = budget or self.budget, sorted(rows, key=len, reverse=True), 0
        while done < len(rows):
            most = min(max(min(tokens, self._fitting) // len(rows[done]), 1), self.most_rows)
            yield (batch := _little_padded(rows[done : done + most], padding))
            done += len(batch)

    def in_batches(
        self,
        rows: Sequence[Row],
        run: Callable[[list[Row]], Job[None]],
        budget: Budget | None = None,
        at_once: int = sys.maxsize,
    ) -> Job[None]:
        """Do the job `run` on each batch, and on smaller ones if memory runs out."""

        def attempt(batch: list[Row]) -> Job[None]:
            try:
                return (yield from run(batch))
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not _is_out_of_memory(error):
                    raise
            self._fitting = min(self._fitting, len(batch) // 2 * len(batch[0]))
            yield from together(map(attempt, self.batches(batch, budget)), 1)

        self._fitting = sys.maxsize  # What memory has room for differs by pass.
        return together(map(attempt, self.batches(rows, budget)), at_once)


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
