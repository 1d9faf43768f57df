"""The role-centric graph: priors counted from training data (eq. 2-3), fused with a learnt graph (eq. 4)."""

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
    ) -> list[Tensor]:
        """Return G / sqrt(d_k) for all layers, as `StructuralScore` takes it. It is empty where G is zero."""
        config, device = self.config, embedded.device.type
        scale = (config.hidden_size // config.num_attention_heads) ** -0.5
        has_prior = config.use_prior and bool(config.nodes)  # a schema may have no roles
        graph = self._prior(slots, padding) if has_prior and slots is not None else None
        if config.use_caf:
            learnt, gamma = self._gat(embedded, padding)[None], torch.sigmoid(self.gamma_logit)
            graph = (1 - gamma) * learnt if graph is None else learnt + gamma * (graph - learnt)
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else embedded.dtype
        return [] if graph is None else list((graph * scale).to(dtype).unbind())

    def _gat(self, embedded: Tensor, padding: Tensor) -> Tensor:  # (batch, tokens, tokens)
        # In half precision, scores would tie and the choice of keys would be arbitrary.
        with torch.autocast(embedded.device.type, enabled=False):
            precision = torch.promote_types(embedded.dtype, torch.float32)
            vectors = (self.gat_vectors @ self.gat_projection).to(precision)
            source, target = F.linear(embedded.to(precision), vectors).split(1, dim=-1)
            # LeakyReLU(source_i + target_j) rises with target_j whatever i is, so all tokens keep the same keys.
            target = target + padding[..., None]
            keys, order = target.transpose(1, 2), torch.arange(target.shape[1], device=target.device)
            ranks = ((target > keys) | ((target == keys) & (order[:, None] < order))).sum(1, keepdim=True)
            keys = keys.masked_fill(ranks >= self.config.graph_top_k, -torch.inf)
            return F.leaky_relu(source + keys, GAT_SLOPE).softmax(-1)

    def _prior(self, slots: Slots, padding: Tensor) -> Tensor:  # (2, batch, tokens, tokens): intra and inter
        # For each token, its node counted from 1, its event and its trigger's position. All are 0 unless it is a slot.
        facts = torch.stack([slots.nodes + 1, slots.events, slots.trigger_positions.gather(1, slots.events)])
        by_token = facts.new_zeros(3, *padding.shape).scatter(2, slots.positions.expand_as(facts), facts)
        order = torch.arange(padding.shape[1], device=padding.device)
        nodes, events, triggers = (by_token * (order > 0)).unbind()
        pairs = torch.add(nodes[:, None], nodes[:, :, None], alpha=len(self.config.nodes) + 1)
        intra, inter = F.pad(self.priors, (1, 0, 1, 0)).flatten(1)[:, pairs].unbind()
        same_event = events[:, :, None] == events[:, None]
        own = (triggers[:, :, None] == order) & (order > 0)  # each trigger and its own slots, with weight 1
        intra = intra * same_event if self.config.use_intra_prior else torch.zeros_like(intra)
        inter = inter * ~same_event if self.config.use_inter_prior else torch.zeros_like(inter)
        return torch.stack([intra.masked_fill(own | own.transpose(1, 2), 1), inter])
