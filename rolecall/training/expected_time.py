"""How long training will take on a CPU, from a rehearsal that leaves the weights and the random state as they were."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch.utils.data import BatchSampler
from transformers import TrainerCallback

logger = logging.getLogger("rolecall")

REASONABLE_SECONDS = 30 * 60  # of a shorter run, nothing is said
LEAST_BATCHES = 50  # a run with fewer is not rehearsed
# The timed batches are those that hold these quantiles of an epoch's tokens, as a token costs more in a long row.
# Any odd number of the first ones is balanced.
QUANTILES = (0.5, 0.85, 0.15, 0.7, 0.3, 0.95, 0.05)
LEAST_TIMED, ENOUGH_SECONDS = 3, 15
SAMPLED_WEIGHTS = 2**23  # more than a processor's cache holds, with their gradients and moments

Rows = list[dict[str, Any]]


class ExpectedTime(TrainerCallback):
    """Warns before the first step of a long run. `advice` ends the warning."""

    def __init__(self, trainer: Any, advice: str) -> None:
        self.trainer, self.advice = trainer, advice

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        steps = state.max_steps - state.global_step
        if args.device.type != "cpu" or steps * args.gradient_accumulation_steps < LEAST_BATCHES:
            return
        with _random_state_kept():
            seconds = steps * _step_seconds(self.trainer, unless_below=REASONABLE_SECONDS / steps)
        if seconds >= REASONABLE_SECONDS:
            logger.warning(
                "On this CPU, expect the %s steps to take about %s, plus validation.%s",
                f"{steps:,}{' remaining' * bool(state.global_step)}",
                describe_duration(seconds),
                self.advice,
            )


def describe_duration(seconds: float) -> str:
    """Round to what such an estimate can tell."""
    minutes, hours = seconds / 60, seconds / 3600
    if minutes < 90:
        return f"{5 * max(round(minutes / 5), 1)} minutes"
    if hours < 48:
        return f"{round(2 * hours) / 2 if hours < 5 else round(hours):g} hours"
    return f"{hours / 24:,.0f} days"


def _step_seconds(trainer: Any, unless_below: float) -> float:
    """A first pass is slower than the rest, so it is the answer only if even it is well below `unless_below`."""
    rows, accumulated = trainer.train_dataset, trainer.args.gradient_accumulation_steps
    drawn = BatchSampler(trainer._get_train_sampler(), trainer.args.train_batch_size, drop_last=False)
    batches = sorted(([rows[index] for index in batch] for batch in drawn), key=_padded_tokens)
    so_far = np.cumsum([_padded_tokens(batch) for batch in batches])
    sample = [batches[so_far.searchsorted(quantile * so_far[-1])] for quantile in QUANTILES]
    if (first := accumulated * _pass_seconds(trainer, sample[0])) < unless_below / 2:
        return first
    times: list[float] = []
    for batch in sample:
        times.append(_pass_seconds(trainer, batch))
        if len(times) >= LEAST_TIMED and len(times) % 2 and sum(times) > ENOUGH_SECONDS:
            break
    per_token = fmean(seconds / _padded_tokens(batch) for seconds, batch in zip(times, sample, strict=False))
    return accumulated * per_token * float(so_far[-1]) / len(batches) + _update_seconds(trainer.model)


def _padded_tokens(batch: Rows) -> int:
    """A generator's `labels` are tokens too, which its decoder reads."""
    return len(batch) * sum(max(len(row.get(key, ())) for row in batch) for key in ("input_ids", "labels"))


def _pass_seconds(trainer: Any, batch: Rows) -> float:
    """`trainer.model` is the bare model, so no other process has to take part."""
    started = time.perf_counter()
    trainer.model.train()(**trainer.data_collator(batch))["loss"].backward()
    trainer.model.zero_grad()
    return time.perf_counter() - started


def _update_seconds(model: Any) -> float:
    """Time clipping and AdamW on a stand-in for some of the weights. Both take a time in proportion to their number."""
    total = sum(weight.numel() for weight in model.parameters() if weight.requires_grad)
    weights = torch.ones(min(total, SAMPLED_WEIGHTS), requires_grad=True)
    weights.grad = torch.ones_like(weights)
    optimizer = torch.optim.AdamW([weights], fused=True)
    optimizer.step()  # makes its moments
    started = time.perf_counter()
    torch.nn.utils.clip_grad_norm_(weights, 1.0)
    optimizer.step()
    return (time.perf_counter() - started) * total / len(weights)


@contextmanager
def _random_state_kept() -> Iterator[None]:
    pythons, numpys = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(devices=[]):
        yield
    random.setstate(pythons)
    np.random.set_state(numpys)
