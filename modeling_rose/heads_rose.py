"""What reads the decoder's states: role fusion and span selectors (eq. 8-10), and the trigger head."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_rose import RoseConfig
from .gather import following, pick
from .role_graphs import Slots

TRIGGER_SIZE = 256
NEARBY_TOKENS = 10  # over this distance from a trigger, a word's weight for the attributes falls by a factor of e


class Words(NamedTuple):
    """The decoder's states at the edges of each word. Word 0 is the first token, and stands for "no span"."""

    first: Tensor  # (batch, words, hidden)
    last: Tensor  # (batch, words, hidden)
    padding: Tensor  # (batch, words): 0, or -inf at padding


class RoleFusion(nn.Module):
    """RoIF (eq. 8-9): a gate between a slot's state and the text to which it and its trigger both attend."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        self.slot_gate = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
        self.context_gate = nn.Linear(config.hidden_size, config.hidden_size, bias=False)

    def forward(
        self,
        states: Tensor,  # (batch, slots, hidden)
        attention: Tensor,  # (batch, events + slots, tokens), averaged over heads
        encoded: Tensor,  # (batch, tokens, hidden)
        slots: Slots,
    ) -> tuple[Tensor, Tensor]:  # (batch, slots, hidden) and (batch, slots, tokens)
        # The paper takes a softmax of this product. Products of probabilities are tiny, so that is almost uniform.
        product = pick(attention, slots.events) * attention[:, slots.trigger_positions.shape[1] :]
        weights = product / product.sum(-1, keepdim=True).clamp(min=torch.finfo(product.dtype).tiny ** 0.5)
        context = weights @ encoded
        gate = torch.sigmoid(self.slot_gate(states) + self.context_gate(context))
        return gate * states + (1 - gate) * context, weights


class SpanSelector(nn.Module):
    """Equation 10: each slot scores every word as the start and as the end of its span."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.empty(config.hidden_size))
        self.end = nn.Parameter(torch.empty(config.hidden_size))
        self.trigger = nn.Linear(config.hidden_size, config.hidden_size) if config.tie_prompts else None

    def initialize(self) -> None:
        for vector in self.start, self.end:
            init.constant_(vector, 2 * len(vector) ** -0.5)

    def forward(self, states: Tensor, triggers: Tensor, words: Words) -> tuple[Tensor, Tensor]:  # (batch, slots, words)
        if self.trigger is not None:
            states = states + self.trigger(triggers)
        padding = words.padding[:, None]
        starts = (states * self.start) @ words.first.transpose(1, 2)
        return starts + padding, (states * self.end) @ words.last.transpose(1, 2) + padding


class TriggerHead(nn.Module):
    """Scores each short span as a trigger and, given that it is one, as having an n-th event of each type."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        self.shape = (len(config.schema), config.max_events_per_trigger)
        self.first = nn.Linear(config.hidden_size, TRIGGER_SIZE)
        self.last = nn.Linear(config.hidden_size, TRIGGER_SIZE, bias=False)
        self.widths = nn.Embedding(config.max_trigger_words, TRIGGER_SIZE)
        self.is_trigger = nn.Linear(TRIGGER_SIZE, 1)
        self.types = nn.Linear(TRIGGER_SIZE, self.shape[0] * self.shape[1])

    def forward(self, words: Words) -> tuple[Tensor, Tensor]:  # (batch, words, widths), and (..., types, events)
        width = self.widths.num_embeddings
        last = following(self.last(words.last), width, 0)
        spans = F.gelu(self.first(words.first)[:, :, None] + last + self.widths.weight)
        logits = self.is_trigger(spans)[..., 0] + following(words.padding, width, -torch.inf)
        logits = F.pad(logits[:, 1:], (0, 0, 1, 0), value=-torch.inf)
        return logits, self.types(spans).unflatten(-1, self.shape)


class AttributeHead(nn.Module):
    """Scores an event as having any attribute and, given that it has, as having each."""

    def __init__(self, config: RoseConfig) -> None:
        super().__init__()
        self.scores = nn.Linear(3 * config.hidden_size, 1 + len(config.attributes))

    def forward(
        self,
        decoded: Tensor,  # (batch, tokens, hidden)
        triggers: Tensor,  # (batch, events): the position of each event's trigger
        prompts: Tensor,  # (batch, events): and of its prompt
        words: Words,
        word_starts: Tensor,  # (batch, words)
    ) -> Tensor:  # (batch, events, 1 + attributes)
        distances = (word_starts[:, None] - triggers[..., None]).abs()
        nearby = (words.padding[:, None] - distances / NEARBY_TOKENS).softmax(-1).to(decoded.dtype) @ words.first
        return self.scores(torch.cat([pick(decoded, triggers), pick(decoded, prompts), nearby], dim=-1))
