"""The role-centric graph: priors counted from training data (eq. 2-3), fused with a learnt graph (eq. 4).

The graph is almost empty, so it is never built densely. The prior touches only triggers and slots, and the learnt
part only `graph_top_k` keys.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import initialization as init

from rolecall_core.record import Record

from .configuration_rose import RoseConfig

GAT_SLOPE = 0.2


def count_priors(records: Iterable[Record], nodes: Sequence[tuple[str, str]]) -> Tensor:
    """Return the intra-event and inter-event priors, (2, nodes, nodes). Row i is conditioned on node i."""
    index = {node: i for i, node in enumerate(nodes)}
    pairs, totals = np.zeros((2, len(nodes), len(nodes))), np.zeros((2, len(nodes), 1))
    for record in records:
        # For each span, and each node that it fills, the events in which it does.
        fills: dict[tuple[int, int], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for number, event in enumerate(record["events"]):
            filled = set()
            for argument in event["arguments"]:
                node = index[event["type"], argument["role"]]
                filled.add(node)
                fills[argument["start"], argument["end"]][node].add(number)
            for i in filled:  # eq. 2: of the events that fill role i, the share that fill role j too
                totals[0, i] += 1
                pairs[0, i, list(filled)] += 1
        for events in fills.values():  # eq. 3: of the arguments in role i, the share that fill j in another event
            for i, own in events.items():
                totals[1, i] += len(own)
            for (i, own), (j, other) in product(events.items(), repeat=2):
                pairs[1, i, j] += len(own) - (len(other) == 1 and other <= own)
    return torch.from_numpy(pairs / np.maximum(totals, 1)).float()


class Slots(NamedTuple):
    """Where a batch's triggers and role slots are. Position 0 is padding."""

    trigger_positions: Tensor  # (batch, events)
    positions: Tensor  # (batch, slots)
    events: Tensor  # (batch, slots): the event that each slot belongs to
    nodes: Tensor  # (batch, slots): its (type, role) node

    @property
    def node_positions(self) -> Tensor:  # (batch, events + slots)
        return torch.cat([self.trigger_positions, self.positions], dim=1)


class Edges(NamedTuple):
    positions: Tensor  # (batch, keys): the tokens that the edges lead to
    weights: Tensor
    cells: Tensor  # (batch, 1, edges): each edge's place in a flattened (tokens, tokens) matrix


class Graph(NamedTuple):
    """G of equation 4, as its two sparse terms."""

    learnt: Edges | None  # from every token; weights (batch, 1, tokens, keys)
    prior: Edges | None  # among triggers and slots; weights (batch, 2, 1, keys, keys), intra and inter


class GraphBuilder(nn.Module):
    """Context-adaptive fusion (CAF, eq. 4): G = (1 - γ) GAT(S) + γ P."""

    priors: Tensor

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("priors", torch.zeros(2, len(config.nodes), len(config.nodes)))
        if config.use_caf:
            width = config.hidden_size // config.num_attention_heads
            self.gat_projection = nn.Parameter(torch.empty(width, config.hidden_size))  # W
            self.gat_vectors = nn.Parameter(torch.empty(2, width))  # a1 and a2
            self.gamma_logit = nn.Parameter(torch.empty(()))

    def initialize(self) -> None:
        init.zeros_(self.priors)
        if self.config.use_caf:
            init.xavier_uniform_(self.gat_projection)
            init.xavier_uniform_(self.gat_vectors)
            init.zeros_(self.gamma_logit)

    def forward(
        self,
        embedded: Tensor,  # (batch, tokens, hidden)
        padding: Tensor,  # (batch, tokens): 0, or -inf at padding
        slots: Slots | None,
    ) -> Graph:
        length = embedded.shape[1]
        gamma = torch.sigmoid(self.gamma_logit) if self.config.use_caf else 1.0
        learnt = prior = None
        if self.config.use_caf:
            keys, weights = self._gat(embedded, padding)
            tokens = torch.arange(length, device=keys.device)[None]
            learnt = Edges(keys, (1 - gamma) * weights[:, None], _cells(tokens, keys, length))
        if self.config.use_prior and slots is not None and self.priors.numel():  # a schema may have no roles
            nodes = slots.node_positions
            prior = Edges(nodes, gamma * self._prior(slots)[:, :, None], _cells(nodes, nodes, length))
        return Graph(learnt, prior)

    def _gat(self, embedded: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        # In half precision, scores would tie and the choice of keys would be arbitrary.
        with torch.autocast(embedded.device.type, enabled=False):
            precision = torch.promote_types(embedded.dtype, torch.float32)
            vectors = (self.gat_vectors @ self.gat_projection).to(precision)
            source, target = F.linear(embedded.to(precision), vectors).unbind(-1)
            # LeakyReLU(source_i + target_j) rises with target_j whatever i is, so all tokens keep the same keys.
            top, keys = (target + padding).sort(descending=True, stable=True)
            top, keys = top[:, : self.config.graph_top_k], keys[:, : self.config.graph_top_k]
            weights = F.leaky_relu(source[:, :, None] + top[:, None], GAT_SLOPE).softmax(-1)
        return keys, weights.to(embedded.dtype)

    def _prior(self, slots: Slots) -> Tensor:  # (batch, 2, events + slots, events + slots)
        real = slots.positions > 0
        both = real[:, :, None] & real[:, None]
        same_event = slots.events[:, :, None] == slots.events[:, None]
        intra, inter = self.priors[:, slots.nodes[:, :, None], slots.nodes[:, None]]
        among_slots = torch.stack(
            [
                intra * (both & same_event & self.config.use_intra_prior),
                inter * (both & ~same_event & self.config.use_inter_prior),
            ],
            dim=1,
        )
        events = slots.trigger_positions.shape[1]
        prior = F.pad(among_slots, (events, 0, events, 0))
        own = F.one_hot(slots.events, events) * real[:, :, None]  # each trigger and its own slots, with weight 1
        prior[:, 0, events:, :events] = own
        prior[:, 0, :events, events:] = own.mT
        return prior


def _cells(rows: Tensor, columns: Tensor, length: int) -> Tensor:
    return (rows[:, :, None] * length + columns[:, None]).flatten(1)[:, None]
