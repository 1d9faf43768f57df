"""Training batches of rows of like length, in random order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch.utils.data import Sampler

SORTED_BATCHES = 25


class LikeLengthSampler(Sampler[int]):
    """`Trainer`'s own grouping runs from long batches to short ones, so that like rows come many steps in a row."""

    def __init__(self, rows: Any, batch_size: int, seed: int) -> None:
        self.rows, self.batch_size, self.seed, self.epoch = rows, batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[int]:
        lengths = np.array([len(self.rows[index]["input_ids"]) for index in range(len(self))])
        random = np.random.default_rng([self.seed, self.epoch])
        remainder, rows = np.split(random.permutation(len(self)), [len(self) % self.batch_size])
        pools = np.arange(len(rows)) // (SORTED_BATCHES * self.batch_size)
        batches = rows[np.lexsort((lengths[rows], pools))].reshape(-1, self.batch_size)
        return iter([*random.permutation(batches).flatten().tolist(), *remainder.tolist()])
