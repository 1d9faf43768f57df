"""An invented encoder-decoder with the faults that code for transformers 4 has on transformers 5.

It calls `softmax_backward_data` with five arguments, and never calls `post_init`. It has no `GenerationMixin` and no
module to give as its encoder, keeps its cache in tuples, ties weights by assignment, computes tensors in `__init__`,
and grows a buffer that it saves.
"""

import torch
from torch import nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import Seq2SeqLMOutput
from transformers.pytorch_utils import softmax_backward_data

from .configuration_relic import RelicConfig


class Softmax(torch.autograd.Function):
    @staticmethod
    def forward(context, scores):
        context.save_for_backward(weights := scores.softmax(-1))
        return weights

    @staticmethod
    def backward(context, gradient):
        [weights] = context.saved_tensors
        return softmax_backward_data(context, gradient, weights, -1, weights)


class Reader(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.query, self.norm = nn.Linear(size, size), nn.LayerNorm(size)
        self.mix = nn.Sequential(nn.Linear(2 * size, 2 * size), nn.GELU(), nn.Linear(2 * size, size))
        self.scale = torch.tensor(size**-0.5)

    def forward(self, states, memory, allowed):
        scores = (self.query(states) @ memory.mT * self.scale).masked_fill(allowed == 0, -torch.inf)
        return self.norm(states + self.mix(torch.cat([states, Softmax.apply(scores) @ memory], -1)))


class RelicForConditionalGeneration(PreTrainedModel):
    config_class = RelicConfig

    def __init__(self, config):
        super().__init__(config)
        size = config.hidden_size
        self.words, self.scores = nn.Embedding(config.vocab_size, size), nn.Linear(size, config.vocab_size)
        self.scores.weight = self.words.weight
        nn.init.normal_(self.words.weight, std=0.3)
        self.source, self.past, self.cross = Reader(size), Reader(size), Reader(size)
        self.register_buffer("rates", 0.85 ** torch.arange(size), persistent=False)
        self.register_buffer("places", torch.arange(config.positions))

    def _init_weights(self, module):
        pass

    def get_input_embeddings(self):
        return self.words

    def get_encoder(self):
        return self.embed

    def embed(self, ids, first=0):
        if (last := first + ids.shape[1]) > len(self.places):
            self.register_buffer("places", torch.arange(last))
        return self.words(ids) + 0.3 * (self.places[first:last, None] * self.rates).sin()

    def forward(
        self,
        input_ids=None,
        attention_mask=None,
        decoder_input_ids=None,
        encoder_outputs=None,
        past_key_values=None,
        use_cache=None,
        return_dict=None,
    ):
        real = torch.tensor(1) if attention_mask is None else attention_mask[:, None]
        if encoder_outputs is None:
            encoder_outputs = [self.source(embedded := self.embed(input_ids), embedded, real)]
        earlier = [] if past_key_values is None else [past_key_values[0][0]]
        first = sum(states.shape[1] for states in earlier)
        seen = torch.cat([*earlier, new := self.embed(decoder_input_ids, first)], 1)
        states = self.past(new, seen, torch.ones(new.shape[1], seen.shape[1]).tril(first))
        return Seq2SeqLMOutput(
            logits=self.scores(self.cross(states, encoder_outputs[0], real)),
            past_key_values=((seen,),) if use_cache else None,
            encoder_last_hidden_state=encoder_outputs[0],
        )

    def prepare_inputs_for_generation(self, input_ids, past_key_values=None, **kwargs):
        given = {name: kwargs.get(name) for name in ("attention_mask", "encoder_outputs", "use_cache")}
        ids = input_ids if past_key_values is None else input_ids[:, -1:]
        return {"decoder_input_ids": ids, "past_key_values": past_key_values, **given}
