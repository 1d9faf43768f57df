"""Rows of features as a padded batch."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

IGNORE = -100  # a label that no loss counts


def pad(rows: Sequence[Mapping[str, Any]], pad_token_id: int) -> dict[str, Tensor]:
    """Pad each feature to the longest in the batch: labels with `IGNORE`, and other features with 0."""
    batch, masks = {}, {}
    for name in rows[0]:
        values = [row[name] for row in rows]
        lengths = tuple(map(len, values))
        if lengths not in masks:
            masks[lengths] = np.arange(max(lengths)) < np.array(lengths)[:, None]
        is_flat = all(type(one) is list and one and type(one[0]) is int for one in values)
        joined = np.fromiter(chain.from_iterable(values), np.int64) if is_flat else np.concatenate(values)
        fill = pad_token_id if name == "input_ids" else IGNORE if name.endswith("labels") else 0
        padded = np.full((*masks[lengths].shape, *joined.shape[1:]), fill, dtype=np.int64)
        padded[masks[lengths]] = joined
        batch[name] = torch.from_numpy(padded)
    batch["attention_mask"] = torch.from_numpy(masks[tuple(len(row["input_ids"]) for row in rows)].astype(np.int64))
    return batch
