"""An invented encoder-decoder's config, in the manner of transformers 4: no model type, and no start token."""

from transformers import PretrainedConfig


class RelicConfig(PretrainedConfig):
    def __init__(self, vocab_size=200, hidden_size=32, positions=16, **kwargs):
        super().__init__(**kwargs)
        self.vocab_size, self.hidden_size, self.positions = vocab_size, hidden_size, positions
        self.sep_token_id, self.pad_token_id, self.bos_token_id, self.eos_token_id = 2, 3, 5, 6
