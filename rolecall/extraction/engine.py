"""Running a model's passes on ONNX Runtime, where that computes the same as PyTorch and is worth its start."""

import logging
import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants

from rolecall.data.atomic_files import replacing
from rolecall.data.digests import digest, digest_code
from rolecall_core.card import own_settings
from rolecall_core.errors import RolecallError
from rolecall_core.jobs import Job
from rolecall_core.runner import Budget, Pass, Runner, Tensors
from rolecall_core.stock import is_stock

from .onnx_export import export

logger = logging.getLogger("rolecall")

# Each core takes a batch of its own, which is small enough to stay in that core's cache.
BUDGET, BATCH_CHARACTERS = Budget(256, 0.1), 1200
# The engine takes over once a pipeline has been given this much: characters, and characters times weights.
LEAST_CHARACTERS, LEAST_WORK = 16_000, 2e11
TOLERANCE = 1e-3
_PACKAGES = ("rolecall_core", "modeling_rose", "modeling_noreventgen")
_LIBRARIES = ("onnx", "onnxruntime")
_PLAIN = (bool, int, float)
_NOT_IN_A_GRAPH = ("calibration", "tokens_per_word", "event_threshold", "trigger_threshold", "argument_threshold")


class Engine:
    """A pipeline's sessions. They hold copies of the weights, so they end when the model changes."""

    def __init__(self, is_wanted: bool | None = None) -> None:
        self.is_wanted, self.characters = is_wanted, 0
        self.sessions: dict[tuple[str, bool], Any] = {}
        self._state: object = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.is_wanted,)

    def runner(self, model: Any, batch_size: int | None, precision: str, characters: int) -> Runner | None:
        """Return None to leave these characters to PyTorch."""
        self.characters += characters
        if self.is_wanted is False or precision == "bf16":
            return None
        int8 = precision == "int8"
        is_needed = int8 or self.is_wanted
        if not (is_needed or self._is_worthwhile(model, characters)):
            return None
        if model.device.type != "cpu" or model.dtype != torch.float32 or not all(map(find_spec, _LIBRARIES)):
            return None
        # A trace would run a user's hook only once, and a cached graph would know nothing of an adapter.
        if not (is_plain := is_stock(model, _PACKAGES)) and not int8:
            return None
        hooks = [(*module._forward_pre_hooks, *module._forward_hooks) for module in model.modules()]
        if (state := (description := _describe(model), hooks, _sample_weights(model))) != self._state:
            self.sessions, self._state = {}, state
        return _EngineRunner(model, batch_size, self.sessions, int8, description if is_plain else None)

    def _is_worthwhile(self, model: Any, characters: int) -> bool:
        """PyTorch spreads even one sentence over all the cores, and the engine does not."""
        if self.characters < LEAST_CHARACTERS or characters < BATCH_CHARACTERS * (torch.get_num_threads() - 1):
            return False
        return bool(self.sessions) or self.characters * model.num_parameters() >= LEAST_WORK


class _EngineRunner(Runner):
    def __init__(
        self, model: Any, batch_size: int | None, sessions: dict[Any, Any], int8: bool, description: object
    ) -> None:
        super().__init__(model, batch_size)
        self.sessions, self.int8, self.description = sessions, int8, description
        self.budget = BUDGET
        self.lanes = self.cores = torch.get_num_threads()

    def compute(self, work: Pass, inputs: Tensors, for_host: Collection[str] | None = None) -> Job[Tensors]:
        if (work.name, self.int8) not in self.sessions:
            self.sessions[work.name, self.int8] = self._start(work)
        if (session := self.sessions[work.name, self.int8]) is None:
            return (yield from super().compute(work, inputs, for_host))
        future = _workers(os.getpid(), self.cores).submit(session, inputs)
        try:
            yield
            return future.result()
        finally:
            future.cancel()

    def _start(self, work: Pass) -> Any:
        from .onnx_session import Session

        file = _cache_file(work, self.description) if self.description else None
        with suppress(Exception):  # A file that is missing or damaged is made anew.
            if file:
                return Session(file.read_bytes(), self.model, int8=self.int8)
        try:
            session = Session(graph := export(self.model, work), self.model, int8=False)
            _check(session, self.model, work)
        except Exception as error:  # neither the exporter nor the engine has one class for its errors
            cause = f"ONNX Runtime cannot run this model's {work.name} pass ({str(error).strip().splitlines()[0]})"
            if self.int8:
                raise RolecallError(f"{cause}. Leave out the precision int8.") from error
            logger.warning("%s, so it runs on PyTorch, which is slower.", cause)
            return None
        with suppress(OSError):  # Without a cache, each process exports for itself.
            if file:
                with replacing(file) as stream:
                    stream.write(graph)
        return Session(graph, self.model, int8=True) if self.int8 else session


def _check(session: Any, model: Any, work: Pass) -> None:
    """A trace records one route through the code, so try it on inputs of other shapes."""
    outputs = session(inputs := work.example(model, 3))
    for name, expected in work.run(model, inputs).items():
        found, expected = (values.nan_to_num(neginf=0) for values in (outputs[name], expected))
        if found.shape != expected.shape or (found - expected).abs().max() > TOLERANCE * expected.abs().max():
            raise RolecallError(f"it gives other {name}")


def _describe(model: Any) -> object:
    """Return all that a trace depends on, but for the code."""
    settings = {name: value for name, value in own_settings(model.config).items() if name not in _NOT_IN_A_GRAPH}
    modules = [
        (name, type(module), [item for item in vars(module).items() if type(item[1]) in _PLAIN and item[0][0] != "_"])
        for name, module in model.named_modules()
    ]
    return repr(settings), modules


def _sample_weights(model: Any) -> list[tuple[Any, ...]]:
    """A fused optimizer changes a weight and not its version, so some of its values are read too."""
    return [
        (weight.data_ptr(), weight.is_inference() or weight._version, values.flat[:: values.size // 16 + 1].tobytes())
        for weight in (*model.parameters(), *model.buffers())
        for values in [weight.detach().numpy()]
    ]


def _cache_file(work: Pass, description: object) -> Path:
    return Path(constants.HF_ASSETS_CACHE, "rolecall", f"{work.name}-{digest([_code(), description])[:32]}.onnx")


@cache
def _code() -> object:
    return digest_code(*_PACKAGES, __package__), version("torch"), version("transformers")


@cache
def _workers(process: int, count: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, and so gets its own."""
    return ThreadPoolExecutor(count, thread_name_prefix="rolecall")
