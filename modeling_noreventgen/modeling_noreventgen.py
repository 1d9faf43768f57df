"""NorEventGen's model: any `AutoModelForSeq2SeqLM`, whole, under a config that holds the schema."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM, GenerationConfig, GenerationMixin, PreTrainedModel
from transformers.modeling_outputs import Seq2SeqLMOutput

from rolecall_core.backbone import build_backbone
from rolecall_core.model_base import EventModel
from rolecall_core.padding import IGNORE
from rolecall_core.standalone import OWN_CODE

from .configuration_noreventgen import NorEventGenConfig
from .fast_t5 import is_supported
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
        self.backbone = build_backbone(AutoModelForSeq2SeqLM, config)
        shape = self.backbone.config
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
        token_type_ids: Tensor | None = None,  # some tokenizers give them, and no encoder-decoder reads them
        return_dict: bool | None = None,
        **kwargs: Any,
    ) -> Seq2SeqLMOutput | tuple[Any, ...]:
        """Run the backbone. Its own loss is a mean over one batch, which is wrong under gradient accumulation.

        In training mode, a batch with labels and no other options gets its loss alone. With neither labels nor inputs
        for the decoder, the outputs are those of the decoder's first step.
        """
        if labels is None:
            given = (kwargs.get(name) for name in ("decoder_input_ids", "decoder_inputs_embeds"))
            if input_ids is not None and all(value is None for value in given):
                start = self.generation_config.decoder_start_token_id
                kwargs["decoder_input_ids"] = input_ids.new_full((len(input_ids), 1), start)
            return self.backbone(input_ids=input_ids, attention_mask=attention_mask, return_dict=return_dict, **kwargs)
        real, loss_alone = labels != IGNORE, self.training and not kwargs
        ids = kwargs.setdefault("decoder_input_ids", self.prepare_decoder_input_ids_from_labels(labels))
        output: Any = {}
        may_pack = loss_alone and OWN_CODE not in self.config.backbone  # which may call itself a T5, and read no masks
        if may_pack and input_ids is not None and is_worth_packing(self.backbone, input_ids, labels):
            logits, labels = packed_logits(self.backbone, input_ids, attention_mask, ids, real), labels[real]
        else:
            output = self.backbone(input_ids=input_ids, attention_mask=attention_mask, **{"use_cache": False} | kwargs)
            logits = output["logits"].flatten(0, 1)
        total = F.cross_entropy(logits.float(), labels.flatten(), reduction="sum")
        count = real.sum() if num_items_in_batch is None else num_items_in_batch
        output = Seq2SeqLMOutput(loss=total / count, **({} if loss_alone else output))
        return output.to_tuple() if return_dict is False else output

    def probe_outputs(self, input_ids: Tensor) -> list[Tensor]:
        output: Any = type(self).forward(self, input_ids, decoder_input_ids=input_ids[:, :4], use_cache=False)
        return [output.logits]

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        shifted = F.pad(labels[:, :-1], (1, 0), value=self.generation_config.decoder_start_token_id)
        return shifted.masked_fill(shifted == IGNORE, self.generation_config.pad_token_id)

    def decodes_as_stock_t5(self) -> bool:
        """Say whether the fast decoder computes just what `generate` does."""
        is_own = getattr(self.generate, "__func__", None) is NorEventGenForEventGeneration.generate
        return is_own and is_supported(self.backbone)

    def generate(self, *args: Any, token_type_ids: Tensor | None = None, **kwargs: Any) -> Any:
        """The backbone's stock `generate`, with no constraint. The pipeline is what yields records."""
        self.backbone.generation_config = self.generation_config
        return self.backbone.generate(*args, **kwargs)
