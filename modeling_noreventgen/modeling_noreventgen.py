"""NorEventGen's model: any `AutoModelForSeq2SeqLM`, whole, under a config that holds the schema."""

import copy
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM, GenerationConfig, GenerationMixin, PreTrainedModel
from transformers.modeling_outputs import Seq2SeqLMOutput

from rolecall_core.model_base import EventModel
from rolecall_core.padding import IGNORE

from .configuration_noreventgen import NorEventGenConfig
from .packing import is_worth_packing, packed_logits
from .pipeline_noreventgen import NorEventGenPipeline


class NorEventGenForEventGeneration(EventModel, PreTrainedModel, GenerationMixin):
    config_class = NorEventGenConfig
    pipeline_class = NorEventGenPipeline
    base_model_prefix = "noreventgen"
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = True
    _supports_sdpa = True

    def __init__(self, config: NorEventGenConfig) -> None:
        super().__init__(config)
        shape = AutoConfig.for_model(**copy.deepcopy(config.backbone))
        self.backbone = AutoModelForSeq2SeqLM.from_config(shape, dtype=config.dtype, trust_remote_code=False)
        if config.separate_output_layer:
            self._untie_output_layer()
        # Plain greedy decoding. A backbone's own settings (beams, banned repeats) were chosen for other tasks.
        self.generation_config = GenerationConfig(
            decoder_start_token_id=getattr(shape, "decoder_start_token_id", shape.pad_token_id),
            eos_token_id=shape.eos_token_id,
            pad_token_id=shape.pad_token_id,
            max_new_tokens=config.max_target_length,
        )
        self.post_init()

    def _untie_output_layer(self) -> None:
        """T5's configs always ask for tying, which would replace a trained output layer with the embeddings."""
        backbone, head = self.backbone, self.backbone.get_output_embeddings()
        name = next(f"{name}.weight" for name, module in backbone.named_modules() if module is head)
        backbone._tied_weights_keys = {
            key: to for key, to in (backbone._tied_weights_keys or {}).items() if key != name
        }
        backbone.all_tied_weights_keys.pop(name, None)
        head.weight = nn.Parameter(head.weight.detach().clone())

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def forward(
        self,
        input_ids: Tensor | None = None,  # (batch, tokens)
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,  # (batch, target tokens), -100 at padding
        num_items_in_batch: Tensor | int | None = None,  # the target tokens of the whole update
        **kwargs: Any,
    ) -> Seq2SeqLMOutput:
        """Run the backbone. Its own loss is a mean over one batch, which is wrong under gradient accumulation.

        In training mode, a batch with labels and no other options gets its loss alone.
        """
        if labels is None:
            return self.backbone(input_ids=input_ids, attention_mask=attention_mask, **kwargs)
        real, loss_alone = labels != IGNORE, self.training and not kwargs
        ids = kwargs.setdefault("decoder_input_ids", self.prepare_decoder_input_ids_from_labels(labels))
        output: Any = {}
        if loss_alone and input_ids is not None and is_worth_packing(self.backbone, input_ids, labels):
            logits, labels = packed_logits(self.backbone, input_ids, attention_mask, ids, real), labels[real]
        else:
            output = self.backbone(input_ids=input_ids, attention_mask=attention_mask, **{"use_cache": False} | kwargs)
            logits = output["logits"].flatten(0, 1)
        total = F.cross_entropy(logits.float(), labels.flatten(), reduction="sum")
        count = real.sum() if num_items_in_batch is None else num_items_in_batch
        return Seq2SeqLMOutput(loss=total / count, **({} if loss_alone else output))

    def probe_outputs(self, input_ids: Tensor) -> list[Tensor]:
        return [type(self).forward(self, input_ids, decoder_input_ids=input_ids[:, :4], use_cache=False).logits]

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        shifted = F.pad(labels[:, :-1], (1, 0), value=self.generation_config.decoder_start_token_id)
        return shifted.masked_fill(shifted == IGNORE, self.generation_config.pad_token_id)

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        """The backbone's stock `generate`, with no constraint. The pipeline is what yields records."""
        self.backbone.generation_config = self.generation_config
        return self.backbone.generate(*args, **kwargs)


NorEventGenForEventGeneration.register_for_auto_class("AutoModel")
