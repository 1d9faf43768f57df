"""Where RoSE's weights start: the backbone's, and for the rest, values read off the labels and the training data."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from modeling_rose import RoseForMultiEventArgExtraction
from modeling_rose.role_graphs import count_priors
from rolecall_core.document import tokenize
from rolecall_core.padding import IGNORE
from rolecall_core.record import Record
from rolecall_core.schema import label_in_words


def is_new_weight(name: str) -> bool:
    return "backbone" not in name.split(".")


@torch.no_grad()
def start_from_backbone(
    model: RoseForMultiEventArgExtraction,
    backbone: Any,
    tokenizer: Any,
    records: Sequence[Record],
    rows: Sequence[Mapping[str, Any]],
) -> None:
    """Set an untrained model's weights. `records` and `rows` must be training data alone."""
    pretrained = backbone.state_dict()
    model.backbone.load_state_dict({name: pretrained[name] for name in model.backbone.state_dict()})

    config, embeddings = model.config, model.embeddings
    words = model.get_input_embeddings().weight
    # Started any smaller, the ranks are drowned by the words, and a role's slots all learn one answer.
    for table in embeddings.prompt_embeddings, embeddings.slot_embeddings, embeddings.event_embeddings:
        if table is not None:
            table.weight[1:].normal_(std=words.std(0).mean().item())
    role_rows = embeddings.prompt_embeddings.weight[1 + config.num_markers :]
    for row, ids in zip(role_rows, tokenize(tokenizer, [*map(label_in_words, config.roles)]), strict=True):
        if ids and tokenizer.unk_token_id not in ids:
            row.copy_(words[ids].mean(0))

    if model.graph is not None:
        model.graph.priors.copy_(count_priors(records, config.nodes))

    if model.attribute_head is not None:
        marks = np.concatenate([row["event_marks"] for row in rows if row["event_positions"][0]])
        marked = int(marks.any(1).sum())
        odds = [_log_odds(marked, len(marks)), *(_log_odds(count, marked) for count in marks.sum(0))]
        model.attribute_head.scores.bias.copy_(torch.tensor(odds))

    if (head := model.trigger_head) is not None:
        spans = sum(int((row["trigger_labels"] != IGNORE).sum()) for row in rows)
        counts = np.concatenate(
            [row["trigger_counts"] for row in rows if row["trigger_spans"][0]] or [np.zeros((0, len(config.schema)))]
        )
        head.is_trigger.bias.fill_(_log_odds(len(counts), spans))
        having_nth = (counts[..., None] > np.arange(config.max_events_per_trigger)).sum(0)
        head.types.bias.copy_(torch.tensor([_log_odds(count, len(counts)) for count in having_nth.ravel().tolist()]))


@torch.no_grad()
def carry_over(old: Any, new: RoseForMultiEventArgExtraction) -> None:
    """Give a started model every weight of an earlier one. Rows that belong to a label go by its name."""
    weights, rows = old.state_dict(), [_row_labels(model.config) for model in (old, new)]
    for name, weight in new.named_parameters():
        if name in weights and (module := name.rpartition(".")[0]) in rows[1]:
            source, target = _shared(rows[0][module], rows[1][module])
            weight[target] = weights[name][source]
        elif name in weights:
            weight.copy_(weights[name])
    if old.graph is not None and new.graph is not None:  # A role that the new data lacks keeps its counted priors.
        source, target = _shared(old.config.nodes, new.config.nodes)
        counted, earlier = new.graph.priors[:, target[:, None], target], old.graph.priors[:, source[:, None], source]
        new.graph.priors[:, target[:, None], target] = torch.where(counted[0].diagonal()[:, None] > 0, counted, earlier)


def _row_labels(config: Any) -> dict[str, Sequence[Hashable]]:
    return {
        "embeddings.prompt_embeddings": [*range(1 + config.num_markers), *config.roles],
        "trigger_head.widths": range(config.max_trigger_words),
        "trigger_head.types": [
            (entry["type"], n) for entry in config.schema for n in range(config.max_events_per_trigger)
        ],
        "attribute_head.scores": [None, *config.attributes],
    }


def _shared(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[Tensor, Tensor]:
    """Return where the labels that both have stand in each."""
    places = {label: index for index, label in enumerate(old)}
    pairs = [(places[label], index) for index, label in enumerate(new) if label in places]
    source, target = torch.tensor(pairs, dtype=torch.long).view(-1, 2).T
    return source, target


def _log_odds(count: int, total: int) -> float:
    return math.log((count + 0.5) / (total - count + 0.5))
