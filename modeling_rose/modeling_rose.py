"""RoSE, from tensors to tensors."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from rolecall_core.model_base import EventModel

from .configuration_rose import RoseConfig
from .gather import pick
from .heads_rose import RoleFusion, SpanSelector, TriggerHead, Words
from .layers_rose import RoseEmbeddings, RoseLayer
from .loss_rose import span_loss, trigger_loss
from .pipeline_rose import RosePipeline
from .role_graphs import GraphBuilder, Slots


@dataclass
class RoseOutput(ModelOutput):
    loss: Tensor | None = None
    start_logits: Tensor | None = None  # (batch, slots, words); word 0 means that the slot is empty
    end_logits: Tensor | None = None
    trigger_logits: Tensor | None = None  # (batch, words, widths)
    type_logits: Tensor | None = None  # (batch, words, widths, types, events)
    last_hidden_state: Tensor | None = None  # (batch, tokens, hidden): the decoder's
    roif_weights: Tensor | None = None  # (batch, slots, tokens), with output_attentions
    attentions: tuple[Tensor, ...] | None = None  # (batch, heads, tokens, tokens) for each layer
    hidden_states: tuple[Tensor, ...] | None = None  # (batch, tokens, hidden): the embeddings', then each layer's


class RoseForMultiEventArgExtraction(EventModel, PreTrainedModel):
    """Fills the role slots of every event in a row at once and, on rows without prompts, finds triggers."""

    config_class = RoseConfig
    pipeline_class = RosePipeline
    base_model_prefix = "rose"
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = False  # the stock `Trainer` would count labels, and this loss is a mean over rows
    _supports_sdpa = True
    _no_split_modules = ["RoseLayer"]  # noqa: RUF012

    def __init__(self, config: RoseConfig) -> None:
        super().__init__(config)
        self.embeddings = RoseEmbeddings(config)
        self.graph = GraphBuilder(config) if config.use_roge else None
        layers = [RoseLayer(config, index < config.num_encoder_layers) for index in range(config.num_hidden_layers)]
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList(layers)})
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self.fusion = RoleFusion(config) if config.use_roif else None
        self.selector = SpanSelector(config)
        self.trigger_head = TriggerHead(config) if config.trigger_head else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if callable(initialize := getattr(module, "initialize", None)):
            initialize()
        else:
            super()._init_weights(module)

    def get_input_embeddings(self) -> nn.Module:
        return self.embeddings.word_embeddings

    def forward(
        self,
        input_ids: Tensor,  # (batch, tokens)
        attention_mask: Tensor | None = None,  # (batch, tokens)
        position_ids: Tensor | None = None,  # (batch, tokens), from 0
        prompt_ids: Tensor | None = None,  # (batch, tokens): the marker or role that replaces a token
        slot_ranks: Tensor | None = None,  # (batch, tokens): n at a role's n-th slot
        event_ranks: Tensor | None = None,  # (batch, tokens): n in the prompt of a trigger's n-th event
        word_starts: Tensor | None = None,  # (batch, words): each word's first token
        word_ends: Tensor | None = None,  # (batch, words): each word's last token
        trigger_positions: Tensor | None = None,  # these four are described in `Slots`
        slot_positions: Tensor | None = None,
        slot_events: Tensor | None = None,
        slot_nodes: Tensor | None = None,
        labels: Tensor | None = None,  # see `span_loss`
        trigger_labels: Tensor | None = None,  # these three are described in `trigger_loss`
        trigger_spans: Tensor | None = None,
        trigger_counts: Tensor | None = None,
        output_attentions: bool | None = None,
        num_items_in_batch: Tensor | int | None = None,  # the rows of the whole update, if not this batch's
        token_type_ids: Tensor | None = None,  # (batch, tokens)
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
    ) -> RoseOutput | tuple[Any, ...]:
        """Take a batch from `RoseProcessor`, or from a tokenizer for its states alone. The loss is a mean over rows."""
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        output_attentions = self.config.output_attentions if output_attentions is None else output_attentions
        slots = None
        if not (trigger_positions is None or slot_positions is None or slot_events is None or slot_nodes is None):
            slots = Slots(trigger_positions, slot_positions, slot_events, slot_nodes)
        embedded = self.embeddings(input_ids, position_ids, prompt_ids, slot_ranks, event_ranks, token_type_ids)
        real = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        layers: list[Tensor] | None = [] if output_hidden_states else None
        encoded, decoded, attentions = self._encode_and_decode(embedded, real, slots, output_attentions, layers)
        output = RoseOutput(
            last_hidden_state=decoded,
            attentions=tuple(attentions) if output_attentions else None,
            hidden_states=None if layers is None else (*layers, decoded),
        )
        if word_starts is None or word_ends is None:
            return output.to_tuple() if return_dict is False else output

        is_word = word_starts > 0
        is_word[:, 0] = True
        words = Words(pick(decoded, word_starts), pick(decoded, word_ends), _padding(is_word, decoded))
        results, losses = {}, []
        if slots is not None:
            states = pick(decoded, slots.positions)
            if self.fusion is not None:
                attention = attentions[self.config.num_encoder_layers - 1].mean(1)
                attention = pick(attention, slots.node_positions) if output_attentions else attention
                states, weights = self.fusion(states, attention, encoded, slots)
                results["roif_weights"] = weights if output_attentions else None
            triggers = pick(decoded, slots.trigger_positions.gather(1, slots.events))
            results["start_logits"], results["end_logits"] = starts, ends = self.selector(states, triggers, words)
            if labels is not None:
                losses.append(span_loss(starts, ends, labels, slots))
        if self.trigger_head is not None and (slots is None or trigger_labels is not None):
            results["trigger_logits"], results["type_logits"] = found, types = self.trigger_head(words)
            if not (trigger_labels is None or trigger_spans is None or trigger_counts is None):
                losses.append(trigger_loss(found, types, trigger_labels, trigger_spans, trigger_counts))
        rows = len(input_ids) if num_items_in_batch is None else num_items_in_batch
        loss = torch.stack(losses).sum() / rows if losses else None
        output = RoseOutput(loss=loss, **results, **output)
        return output.to_tuple() if return_dict is False else output

    def probe_outputs(self, input_ids: Tensor) -> list[Tensor]:
        words = torch.arange(8, device=input_ids.device)[None]
        run: Any = partial(type(self).forward, self, input_ids, word_starts=words, word_ends=words)
        plain = run()
        outputs = [plain[name] for name in ("last_hidden_state", "trigger_logits", "type_logits") if name in plain]
        if self.config.nodes:
            four, marks = words[:, :4], (input_ids - input_ids[0, 9]).clamp(0, 2)  # two events, with two slots each
            filled = run(
                prompt_ids=marks,
                slot_ranks=marks,
                event_ranks=marks,
                trigger_positions=2 + 3 * four[:, :2],
                slot_positions=10 + four,
                slot_events=four // 2,
                slot_nodes=four % len(self.config.nodes),
            )
            outputs += [filled["start_logits"], filled["end_logits"]]
        return outputs

    def _encode_and_decode(
        self, embedded: Tensor, real: Tensor, slots: Slots | None, output_attentions: bool, inputs: list[Tensor] | None
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Equation 7. Unless all are asked for, only the attention rows that RoIF reads are computed.

        Each layer's input is added to `inputs`.
        """
        padding = _padding(real.bool(), embedded)
        graph = None if self.graph is None else self.graph(embedded, padding, slots)
        every_row = torch.arange(real.shape[1], device=real.device).expand_as(real) if output_attentions else None
        hidden = encoded = self.dropout(embedded)
        attentions = []
        for number, layer in enumerate(self.encoder["layer"].children(), 1):
            ends_encoder = number == self.config.num_encoder_layers
            rows = every_row
            if rows is None and ends_encoder and self.fusion is not None and slots is not None:
                rows = slots.node_positions
            if inputs is not None:
                inputs.append(hidden)
            hidden, weights = layer(hidden, padding[:, None, None], graph, rows, encoded)
            attentions.append(weights)
            if ends_encoder:
                encoded = hidden
        return encoded, hidden, attentions


def _padding(real: Tensor, like: Tensor) -> Tensor:
    return like.new_zeros(real.shape).masked_fill(~real, -torch.inf)
