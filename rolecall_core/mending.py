"""What model code that was written for transformers 4, such as NorT5's, needs on transformers 5."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationMixin, PreTrainedModel, pytorch_utils
from transformers.modeling_outputs import BaseModelOutput


def supply_old_functions() -> None:
    vars(pytorch_utils)["softmax_backward_data"] = _softmax_gradient


def _softmax_gradient(parent: Any, grad_output: Tensor, output: Tensor, dim: int | None = None, *_: Any) -> Tensor:
    """transformers now takes the first three arguments alone. This takes those, or the five of old."""
    return output * (grad_output - (grad_output * output).sum(parent.dim if dim is None else dim, keepdim=True))


@cache
def mended(model_class: Any) -> Any:
    """Return a subclass with the same name and weights."""
    writes = hasattr(model_class, "prepare_inputs_for_generation")
    before = (_Loads, _Generates) if writes else (_Loads,)
    after = (GenerationMixin,) if writes and not issubclass(model_class, GenerationMixin) else ()
    # transformers reads a class's file to learn which attention it supports.
    fields = {"__module__": model_class.__module__, "config_class": model_class.config_class}
    return type(model_class.__name__, (*before, model_class, *after), fields)


class _Loads:
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        # Loading builds on the meta device, where whatever `__init__` computes is lost.
        with torch.device("cpu" if (device := torch.get_default_device()).type == "meta" else device):
            super().__init__(*args, **kwargs)
            for module in reversed(list(self.modules())):
                if isinstance(module, PreTrainedModel) and "all_tied_weights_keys" not in vars(module):
                    module.post_init()
        self.built_buffers = {name: buffer.clone() for name, buffer in self.named_buffers(remove_duplicate=False)}
        self.saved_names = set(self.state_dict())
        self.register_state_dict_pre_hook(_shrink_buffers)
        self.register_load_state_dict_pre_hook(_shrink_buffers)

    def post_init(self: Any) -> None:
        """Tied weights must now be declared in pairs. Old code lists half of each pair, or only assigns them."""
        if isinstance(listed := self._tied_weights_keys, dict):
            return super().post_init()  # type: ignore[misc]
        self._tied_weights_keys = None
        super().post_init()  # type: ignore[misc]
        if listed and getattr(self.config, "tie_word_embeddings", True) and (head := self.get_output_embeddings()):
            head.weight = self.get_input_embeddings().weight
        first = {weight: name for name, weight in self.named_parameters()}
        weights = self.named_parameters(remove_duplicate=False)
        self._tied_weights_keys = {name: first[weight] for name, weight in weights if name != first[weight]}
        self.all_tied_weights_keys |= self._tied_weights_keys
        return None


def restore_buffers(backbone: nn.Module) -> None:
    """Loading leaves whatever was in memory in the buffers that are not saved."""
    for name, built in getattr(backbone, "built_buffers", {}).items():
        if name not in backbone.saved_names:  # type: ignore[operator]
            backbone.get_buffer(name).copy_(built)


def _shrink_buffers(backbone: Any, *_: Any) -> None:
    """A saved table of positions that has grown for a long input would not load again."""
    for name, built in backbone.built_buffers.items():
        if name in backbone.saved_names and (buffer := backbone.get_buffer(name)).shape != built.shape:
            buffer.data = built.to(buffer, copy=True)


class _Generates:
    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        """The code starts its own cache, which may be tuples."""
        return False

    @torch.no_grad()
    def generate(self: Any, inputs: Tensor | None = None, *args: Any, **kwargs: Any) -> Any:
        """Encode through `forward`, since `get_encoder` may give something else than a module that reads ids."""
        ids = kwargs.get("input_ids", inputs)
        if self.config.is_encoder_decoder and ids is not None and "encoder_outputs" not in kwargs:
            given = {"input_ids": ids, "attention_mask": kwargs.get("attention_mask"), "return_dict": True}
            states = self(**given, decoder_input_ids=ids[:, :1].clone()).encoder_last_hidden_state
            kwargs["encoder_outputs"] = BaseModelOutput(last_hidden_state=states)
        return super().generate(inputs, *args, **kwargs)  # type: ignore[misc]
