"""What the fast decoder keeps between its steps."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rolecall_core.jobs import Job
from rolecall_core.runner import Runner

from .fast_t5 import FREE_STEP_PASS, STEP_PASS, position_bias

CACHE_STEPS = 16


class Decoder:
    """Steps many rows at once, and drops those that have finished."""

    def __init__(self, runner: Runner, encoded: Sequence[Tensor]) -> None:  # (tokens, hidden) for each row
        self.runner, self.stack, config = runner, runner.model.backbone.decoder, runner.model.backbone.config
        self.memory = nn.utils.rnn.pad_sequence(list(encoded), batch_first=True)
        is_real = torch.arange(self.memory.shape[1]) < torch.tensor([len(row) for row in encoded])[:, None]
        self.padding = runner.on_device(is_real.to(self.memory.dtype).log())
        # (a key and a value for each layer, rows, heads, steps, head size). It is never empty, for the engine's sake.
        self.cache = self.memory.new_zeros(2 * len(self.stack.block), len(encoded), config.num_heads, 1, config.d_kv)
        self.steps, self.added, self.bias = 0, self.cache[..., :0, :], self.memory.new_empty(0)

    def step(self, ids: Tensor, columns: Tensor | None) -> Job[Tensor]:  # (rows, new tokens) to (rows, columns)
        self._store()
        start, end, cached = self.steps, self.steps + ids.shape[1], self.cache.shape[3]
        if end > self.bias.shape[-1]:
            bias = position_bias(self.stack, 2 * end)
            self.bias = bias + torch.full_like(bias, -torch.inf).triu(1)
        earlier, own = self.bias[:, :, start:end, :end].split([start, end - start], dim=3)
        inputs = {
            "ids": ids,
            "memory": self.memory,
            "padding": self.padding,
            "bias": torch.cat([F.pad(earlier, (0, cached - start), value=-torch.inf), own], dim=3),
            **{f"cache_{number}": part for number, part in enumerate(self.cache)},
        }
        work, more = (FREE_STEP_PASS, {}) if columns is None else (STEP_PASS, {"columns": columns})
        outputs = yield from self.runner.compute(work, inputs | more, for_host=["logits"])
        self.added = outputs["added"]
        return outputs["logits"]

    def keep(self, rows: list[int]) -> list[int]:
        """Drop all other rows, by moving the last ones into the gaps. Return the kept rows in their new order."""
        count, order = len(rows), list(range(len(rows)))
        gaps, movers = sorted(set(order).difference(rows)), [row for row in rows if row >= count]
        for gap, row in zip(gaps, movers, strict=True):
            order[gap] = row
        if gaps:
            to, source = self.runner.on_device(torch.tensor([gaps, movers]))
            for part in self.memory[None], self.padding[None], self.cache, self.added:
                part[:, to] = part[:, source]
        self.memory, self.padding = self.memory[:count], self.padding[:count]
        self.cache, self.added = self.cache[:, :count], self.added[:, :count]
        return order

    def _store(self) -> None:
        start, self.steps = self.steps, self.steps + self.added.shape[3]
        if self.steps > self.cache.shape[3]:
            self.cache = F.pad(self.cache, (0, 0, 0, max(self.steps // 2, CACHE_STEPS)))
        self.cache[:, :, :, start : self.steps] = self.added
