"""Training rows that are drawn anew for each epoch, from the seed and the epoch alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from transformers import TrainerCallback, TrainingArguments

from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .edited_records import as_read
from .joins import SentenceJoiner
from .swaps import FillerSwapper
from .thinning import Rows, thinned


@dataclass
class VariedTrainingArguments(TrainingArguments):
    swap_fillers: float = 0.0  # the share of arguments that each epoch replaces by other fillers of their role
    join_sentences: float = 0.0  # the share of sentences that each epoch joins to the next

    def __post_init__(self) -> None:
        for flag, share in ("--swap-fillers", self.swap_fillers), ("--join-sentences", self.join_sentences):
            if not 0 <= share <= 1:
                raise RolecallError(f"{flag} must lie between 0 and 1, not {share}.")
        super().__post_init__()


class VariedRows(TrainerCallback):
    def __init__(
        self,
        records: Sequence[Record],
        rows_of: Callable[[list[Record]], Rows],
        size: int,
        *,
        swapped: float,
        joined: float,
        language: str,
        seed: int,
        thinning: int = 1,
    ) -> None:
        records = list(map(as_read, records))
        self.swapper, self.joiner = FillerSwapper(records), SentenceJoiner(records, language)
        self.rows_of, self.size, self.swapped, self.joined, self.seed = rows_of, size, swapped, joined, seed
        self.thinning = thinning
        self.epoch = torch.tensor(0).share_memory_()  # a data loader's workers may outlive an epoch
        self.drawn_for = -1
        self.rows: Rows = []

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.epoch.fill_(int(state.epoch or 0))

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, Any]:
        if self.drawn_for != (epoch := int(self.epoch)):
            self.drawn_for, random = epoch, Random(f"{self.seed} {epoch}")
            self.rows.clear()
            # Every epoch has the same steps. Joins make fewer rows, so a second draw fills it up.
            while len(self.rows) < self.size and (rows := self._draw(random)):
                self.rows += rows
        return self.rows[index % len(self.rows)]

    def _draw(self, random: Random) -> Rows:
        records = [self.swapper.swap(index, self.swapped, random) for index in range(len(self.swapper.records))]
        rows = self.rows_of(self.joiner.join(records, self.joined, random) if self.joined else records)
        random.shuffle(rows)
        return thinned(rows, self.thinning)
