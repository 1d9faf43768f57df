"""The parts of a stock encoder that RoSE needs, found by their shape and not by the architecture's name."""

from typing import Any

from torch import nn

from rolecall_core.errors import RolecallError


def unfit_backbone(kind: str, reason: str) -> RolecallError:
    return RolecallError(
        f"RoSE cannot be built on this {kind} model: {reason}. These architectures work: RoBERTa, XLM-R, BERT, "
        "ELECTRA, DistilBERT and ModernBERT. Name one as the backbone, such as FacebookAI/roberta-base."
    )


def layers_of(backbone: Any) -> nn.ModuleList:
    lists = (module for module in backbone.modules() if isinstance(module, nn.ModuleList))
    if layers := next((found for found in lists if len(found) == backbone.config.num_hidden_layers), None):
        return layers
    raise unfit_backbone(backbone.config.model_type, "its layers are not one list, each with weights of its own")


def attention_block_of(layer: nn.Module) -> nn.Module | None:
    """Every module that calls a registered attention function says whether it is causal."""
    return next((child for child in layer.children() if any(hasattr(m, "is_causal") for m in child.modules())), None)


def final_norm_of(backbone: Any) -> str | None:
    """Name the norm after the layers. An encoder that has one leaves the states between its layers unscaled."""
    modules, last = list(backbone.named_modules()), list(layers_of(backbone).modules())[-1]
    after = modules[[module for _, module in modules].index(last) + 1 :]
    return next((name for name, module in after if type(module).__name__.endswith("Norm")), None)


def first_position_of(backbone: Any) -> int:
    """RoBERTa counts positions from just after the one that it keeps for padding."""
    tables = (module for name, module in backbone.named_modules() if name.endswith("position_embeddings"))
    padding = getattr(next(tables, None), "padding_idx", None)
    return 0 if padding is None else padding + 1
