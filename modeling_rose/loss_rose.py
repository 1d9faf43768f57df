"""RoSE's losses. Each is a sum, so that every slot and span weighs the same whatever row it is in."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from rolecall_core.padding import IGNORE

from .gather import pick
from .role_graphs import Slots

MARKED_WEIGHT = 2  # An event has many slots, whose losses would drown that of whether it is real.


def span_loss(
    start_logits: Tensor,  # (batch, slots, words)
    end_logits: Tensor,  # (batch, slots, words)
    labels: Tensor,  # (batch, slots, 2): first and last word, in any order among a role's slots; 0 for empty
    slots: Slots,
) -> Tensor:
    """The bipartite matching loss: a role's slots take its gold spans in whichever order costs least."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and prediction has no use for it

    count = labels.shape[1]
    targets = labels.clamp(min=0)[:, None].expand(-1, count, -1, -1)
    starts = start_logits.float().log_softmax(-1).gather(2, targets[..., 0])
    ends = end_logits.float().log_softmax(-1).gather(2, targets[..., 1])
    real = labels[..., 0] != IGNORE
    costs = -(starts + ends) / 2  # (batch, slots, gold spans)
    role = torch.stack([slots.events, slots.nodes, real], dim=-1)
    rivals = (role[:, :, None] == role[:, None]).all(-1)
    on_host = costs.detach().nan_to_num().masked_fill(~rivals, torch.inf).cpu().numpy()
    matched = torch.from_numpy(np.stack([linear_sum_assignment(row)[1] for row in on_host])).to(costs.device)
    return (costs.gather(2, matched[..., None])[..., 0] * real).sum()


def trigger_loss(
    trigger_logits: Tensor,  # (batch, words, widths)
    type_logits: Tensor,  # (batch, words, widths, types, events)
    labels: Tensor,  # (batch, words, widths): 1 for a trigger, 0 for any other span
    spans: Tensor,  # (batch, triggers): each gold trigger's index among the flattened spans
    counts: Tensor,  # (batch, triggers, types): its events of each type
    row_weights: Tensor | None = None,  # (batch, 1): how many rows each stands for
) -> Tensor:
    counted = labels != IGNORE
    detection = _binary_loss(
        trigger_logits, labels, counted if row_weights is None else counted * row_weights[..., None]
    )
    at_triggers = pick(type_logits.flatten(3).flatten(1, 2), spans).unflatten(-1, type_logits.shape[3:])
    has_nth = counts[..., None] > torch.arange(type_logits.shape[-1], device=counts.device)
    return detection + _binary_loss(at_triggers, has_nth, (spans > 0)[..., None, None])


def attribute_loss(
    logits: Tensor,  # (batch, events, 1 + attributes)
    marks: Tensor,  # (batch, events, attributes): 1 where an event has the attribute
    real: Tensor,  # (batch, events)
) -> Tensor:
    marked = marks.bool().any(-1)
    which = _binary_loss(logits[..., 1:], marks, marked[..., None])
    return MARKED_WEIGHT * _binary_loss(logits[..., 0], marked, real) + which


def _binary_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    logits = logits.float().masked_fill(weights == 0, 0)
    return (F.binary_cross_entropy_with_logits(logits, targets.float(), reduction="none") * weights).sum()
