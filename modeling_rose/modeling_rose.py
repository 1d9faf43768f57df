"""RoSE, from tensors to tensors."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers.utils import ModelOutput

from rolecall_core.backbone import build_backbone
from rolecall_core.model_base import EventModel

from .anatomy_rose import final_norm_of
from .attention_rose import CrossAttention, RoseSelfAttention
from .configuration_rose import RoseConfig
from .embeddings_rose import PromptEmbeddings
from .exit_gate import ExitGate
from .format_1 import FORMAT_1_FIELDS, FORMAT_1_WEIGHTS, rename_format_1_weights
from .gather import pick
from .guidance_rose import Guide, make_guidable
from .heads_rose import AttributeHead, RoleFusion, SpanSelector, TriggerHead, Words
from .loss_rose import attribute_loss, span_loss, trigger_loss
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
    attribute_logits: Tensor | None = None  # (batch, events, 1 + attributes): see `AttributeHead`
    kept_rows: Tensor | None = None  # with early_exit, the rows of the batch that the other outputs are for


class RoseForMultiEventArgExtraction(EventModel, PreTrainedModel):
    """Fills the role slots of every event in a row at once and, on rows without prompts, finds triggers."""

    config_class = RoseConfig
    pipeline_class = RosePipeline
    base_model_prefix = "rose"
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = False  # the stock `Trainer` would count labels, and this loss is a mean over rows
    _supports_sdpa = True

    def __init__(self, config: RoseConfig) -> None:
        super().__init__(config)
        layers, encoder_layers = range(config.num_hidden_layers), config.num_encoder_layers
        self.backbone = build_backbone(AutoModel, config)
        if hasattr(self.backbone, "pooler"):
            self.backbone.pooler = None
        make_guidable(self.backbone, encoder_layers if config.cross_attention else None)
        self.final_norm_name = final_norm_of(self.backbone)
        self.embeddings = PromptEmbeddings(config, self.get_input_embeddings().embedding_dim)
        self.graph = GraphBuilder(config) if config.use_roge else None
        self.attention = nn.ModuleList(
            RoseSelfAttention(config, graph_guided=config.use_roge and layer < encoder_layers) for layer in layers
        )
        self.cross_attention = nn.ModuleDict(
            {str(layer): CrossAttention(config) for layer in layers[encoder_layers:] if config.cross_attention}
        )
        self.fusion = RoleFusion(config) if config.use_roif else None
        self.selector = SpanSelector(config)
        self.trigger_head = TriggerHead(config) if config.trigger_head else None
        self.attribute_head = AttributeHead(config) if config.attributes else None
        self.exit_gate = ExitGate(config) if config.exit_layer else None
        self.register_load_state_dict_pre_hook(rename_format_1_weights)
        self.post_init()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        kwargs["key_mapping"] = FORMAT_1_WEIGHTS | (kwargs.get("key_mapping") or {})
        return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """transformers would give the weights back the names that they were loaded under."""
        return super().save_pretrained(save_directory, *args, **kwargs | {"save_original_format": False})

    def save_code(self, folder: Path) -> None:
        for name in FORMAT_1_FIELDS:
            vars(self.config).pop(name, None)
        super().save_code(folder)

    def set_attn_implementation(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: any other attention would leave out the graph, and `output_attentions` works with this one."""

    def activation_checkpointing_enable(self, activation_checkpointing_kwargs: Any = None, **kwargs: Any) -> None:
        """The reentrant kind follows only a layer's own inputs and outputs, and would not train the graph."""
        options = {**(activation_checkpointing_kwargs or {}), "use_reentrant": False}
        super().activation_checkpointing_enable(options, **kwargs)

    def _init_weights(self, module: nn.Module) -> None:
        if callable(initialize := getattr(module, "initialize", None)):
            initialize()
        else:
            super()._init_weights(module)

    def get_input_embeddings(self) -> Any:
        return self.backbone.get_input_embeddings()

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
        event_positions: Tensor | None = None,  # (batch, events): the first token of each event's prompt
        event_marks: Tensor | None = None,  # see `attribute_loss`
        row_weights: Tensor | None = None,  # see `trigger_loss`
        early_exit: bool = False,  # for rows without prompts or labels: see `ExitGate`
    ) -> RoseOutput | tuple[Any, ...]:
        """Take a batch from `RoseProcessor`, or from a tokenizer for its states alone. The loss is a mean over rows."""
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        output_attentions = self.config.output_attentions if output_attentions is None else output_attentions
        slots = None
        if not (trigger_positions is None or slot_positions is None or slot_events is None or slot_nodes is None):
            slots = Slots(trigger_positions, slot_positions, slot_events, slot_nodes)
        embedded = self.embeddings(self.get_input_embeddings(), input_ids, prompt_ids, slot_ranks, event_ranks)
        guide = self._guide(embedded, attention_mask, position_ids, slots, output_attentions, output_hidden_states)
        if early_exit and (gate := self.exit_gate) is not None and (starts := word_starts) is not None:
            guide.gates = {self.config.exit_layer: lambda hidden: gate(pick(hidden, starts), starts > 0)}
        types_given = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        decoded = guide.run(self.backbone, embedded, **types_given)
        output = RoseOutput(
            last_hidden_state=decoded,
            attentions=tuple(guide.weights.values()) if output_attentions else None,
            hidden_states=(*guide.states.values(), decoded) if output_hidden_states else None,
            kept_rows=guide.kept_rows,
        )
        if word_starts is None or word_ends is None:
            return output.to_tuple() if return_dict is False else output

        if guide.kept_rows is not None:
            word_starts, word_ends = (
                edges[guide.kept_rows] * guide.stays[:, None] for edges in (word_starts, word_ends)
            )
        is_word = F.pad(word_starts[:, 1:], (1, 0), value=1) > 0
        words = Words(pick(decoded, word_starts), pick(decoded, word_ends), _padding(is_word, decoded))
        results, losses = {}, []
        if slots is not None:
            states = pick(decoded, slots.positions)
            if self.fusion is not None:
                attention = guide.weights[self.config.num_encoder_layers - 1].mean(1)
                attention = pick(attention, slots.node_positions) if output_attentions else attention
                encoded = decoded if guide.encoded is None else guide.encoded
                states, weights = self.fusion(states, attention, encoded, slots)
                results["roif_weights"] = weights if output_attentions else None
            triggers = pick(decoded, slots.trigger_positions.gather(1, slots.events))
            results["start_logits"], results["end_logits"] = starts, ends = self.selector(states, triggers, words)
            if labels is not None:
                losses.append(span_loss(starts, ends, labels, slots))
            if self.attribute_head is not None and event_positions is not None:
                logits = self.attribute_head(decoded, slots.trigger_positions, event_positions, words, word_starts)
                results["attribute_logits"] = logits
                if event_marks is not None:
                    losses.append(attribute_loss(logits, event_marks, event_positions > 0))
        if self.trigger_head is not None and (slots is None or trigger_labels is not None):
            results["trigger_logits"], results["type_logits"] = found, types = self.trigger_head(words)
            if not (trigger_labels is None or trigger_spans is None or trigger_counts is None):
                losses.append(trigger_loss(found, types, trigger_labels, trigger_spans, trigger_counts, row_weights))
        rows = input_ids.shape[0] if num_items_in_batch is None else num_items_in_batch
        loss = torch.stack(losses).sum() / rows if losses else None
        output = RoseOutput(loss=loss, **results, **output)
        return output.to_tuple() if return_dict is False else output

    def probe_outputs(self, input_ids: Tensor) -> list[Tensor]:
        words = torch.arange(8, device=input_ids.device)[None]
        run: Any = partial(type(self).forward, self, input_ids, word_starts=words, word_ends=words)
        plain = run()
        outputs = [plain[name] for name in ("last_hidden_state", "trigger_logits", "type_logits") if name in plain]
        if self.config.nodes or self.config.attributes:
            four, marks = words[:, :4], (input_ids - input_ids[0, 9]).clamp(0, 2)  # two events, with two slots each
            filled = run(
                prompt_ids=marks,
                slot_ranks=marks,
                event_ranks=marks,
                trigger_positions=2 + 3 * four[:, :2],
                slot_positions=10 + four,
                slot_events=four // 2,
                slot_nodes=four % max(len(self.config.nodes), 1),
                event_positions=10 + 2 * four[:, :2],
            )
            outputs += [filled[name] for name in ("start_logits", "end_logits", "attribute_logits") if name in filled]
        return outputs

    def _guide(
        self,
        embedded: Tensor,
        real: Tensor | None,
        positions: Tensor | None,
        slots: Slots | None,
        all_attention: bool,
        all_states: bool,
    ) -> Any:
        """Unless all are asked for, only the attention rows that RoIF reads are computed."""
        config, indices = self.config, torch.arange(embedded.shape[1], device=embedded.device)[None]
        padding = embedded.new_zeros(embedded.shape[:2]) if real is None else _padding(real.bool(), embedded)
        rows = {}
        if all_attention:
            rows = dict.fromkeys(range(config.num_hidden_layers), indices.expand_as(padding))
        elif self.fusion is not None and slots is not None:
            rows = {config.num_encoder_layers - 1: slots.node_positions}
        return Guide(
            list(self.attention),
            padding,
            (indices if positions is None else positions) + config.position_offset,
            build_graph=None if self.graph is None else partial(self.graph, padding=padding, slots=slots),
            encoder_layers=config.num_encoder_layers,
            encoder_norm=self.backbone.get_submodule(self.final_norm_name) if self.final_norm_name else None,
            cross_attention=self.cross_attention,
            rows=rows,
            keep_states=all_states,
        )


def _padding(real: Tensor, like: Tensor) -> Tensor:
    return real.to(like.dtype).log()
