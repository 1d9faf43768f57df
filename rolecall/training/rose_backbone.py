"""Whether RoSE can guide a backbone. That is found by running it, so an architecture needs no entry in any list."""

from typing import Any

import torch

from modeling_rose import RoseConfig, RoseSelfAttention
from modeling_rose.anatomy_rose import first_position_of, unfit_backbone
from modeling_rose.guidance_rose import Guide, make_guidable
from rolecall_core.errors import RolecallError

PROBE_TOKENS, PROBE_TOLERANCE = 12, 1e-3


@torch.no_grad()
def check_guidable(backbone: Any, tokenizer: Any) -> None:
    """Without a graph, RoSE's attention must give the backbone's own states. This leaves its hooks on the backbone."""
    kind = backbone.config.model_type
    if backbone.config.is_encoder_decoder:
        raise unfit_backbone(kind, "it is an encoder-decoder, which is for --model noreventgen")
    length = PROBE_TOKENS + (getattr(backbone.config, "sliding_window", None) or 0)
    length = min(length, RoseConfig.max_length)
    real = torch.arange(length) < torch.tensor([[length], [length // 2]])
    ids = torch.arange(2 * length).view(2, length) % 16 + 5
    try:
        own = backbone(input_ids=ids, attention_mask=real.long()).last_hidden_state[real]
        make_guidable(backbone)
        attentions = [RoseSelfAttention(RoseConfig(), graph_guided=False)] * backbone.config.num_hidden_layers
        guide = Guide(attentions, real.float().log(), torch.arange(length)[None] + first_position_of(backbone))
        guided = guide.run(backbone, backbone.get_input_embeddings()(ids))[real]
    except RolecallError:
        raise
    except Exception as error:  # whatever an unknown architecture makes of these inputs
        raise unfit_backbone(kind, f"it does not run as a text encoder ({error})") from error
    if not (guided - own).abs().max() <= PROBE_TOLERANCE * own.abs().max():
        raise unfit_backbone(kind, "its attention reads in one direction only, or adds terms that RoSE's lacks")
    for token in "cls", "sep", "pad", "unk", "mask":
        if getattr(tokenizer, f"{token}_token_id") is None:
            raise unfit_backbone(kind, f"its tokenizer has no {token} token")
