"""Rows of features as a padded batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

IGNORE = -100  # a label that no loss counts


def pad(rows: Sequence[Mapping[str, Any]], pad_token_id: int) -> dict[str, Tensor]:
    """Pad each feature to the longest in the batch: labels with `IGNORE`, and other features with 0."""
    batch = {}
    for name in rows[0]:
        arrays = [np.asarray(row[name], dtype=np.int64) for row in rows]
        fill = pad_token_id if name == "input_ids" else IGNORE if name.endswith("labels") else 0
        padded = np.full((len(rows), max(map(len, arrays)), *arrays[0].shape[1:]), fill, dtype=np.int64)
        for target, array in zip(padded, arrays, strict=True):
            target[: len(array)] = array
        batch[name] = torch.from_numpy(padded)
    lengths = torch.tensor([len(row["input_ids"]) for row in rows])
    batch["attention_mask"] = (torch.arange(batch["input_ids"].shape[1]) < lengths[:, None]).long()
    return batch
