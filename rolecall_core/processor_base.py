"""What both models' processors share."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, ProcessorMixin
from transformers.utils import CONFIG_NAME

from .checks import check_record
from .errors import RolecallError
from .padding import pad
from .record import Record
from .schema import check_labels
from .standalone import SavesCode, write_code

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")
_REMEDY = "Copy or download its tokenizer.json and tokenizer_config.json again."


def load_tokenizer(path: str | os.PathLike[str], **options: Any) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(path, trust_remote_code=False, **options)
    except OSError:
        raise
    except Exception as error:  # tokenizers has no error class of its own
        raise RolecallError(f"The tokenizer of {path} cannot be read ({error}). {_REMEDY}") from error
    # Without its files, a tokenizer still loads, with special tokens alone, and reads every word as unknown.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise RolecallError(f"{path} has no tokenizer that gives offsets. {_REMEDY}")
    # A tokenizer saves the arguments that it was made with, and a checkpoint may be published.
    for name in "cache_dir", "special_tokens_map_file", "tokenizer_file":
        tokenizer.init_kwargs.pop(name, None)
    return tokenizer


class EventProcessor(SavesCode, ProcessorMixin):
    """A tokenizer and the model's config. Settings live in the config alone, so the two cannot disagree."""

    config_class: Any
    text_features: tuple[str, ...] = ("input_ids", "attention_mask")  # what the model needs to read plain text

    def __init__(self, tokenizer: Any, config: Any) -> None:
        if tokenizer.pad_token is None or not (tokenizer.sep_token or tokenizer.eos_token):
            raise RolecallError(
                f"The tokenizer of {tokenizer.name_or_path or 'this model'} lacks its padding or end token, "
                f"which tokenizer_config.json names. {_REMEDY}"
            )
        super().__init__(tokenizer)
        self.config = config

    @property
    def model_input_names(self) -> list[str]:
        return list(self.text_features)

    def __call__(self, records: Any, return_tensors: str = "pt") -> BatchFeature:
        """Turn texts or records into one padded batch, for `model(**batch)`. Plain texts get no labels."""
        items = [records] if isinstance(records, str | Mapping) else list(records)
        rows = self.training_rows({"text": item} if isinstance(item, str) else item for item in items)
        if not rows:
            raise RolecallError("There is nothing to encode: no text, or no events for a model without a trigger head.")
        batch = self.collate(rows)
        if all(isinstance(item, str) for item in items):
            batch = {name: batch[name] for name in self.text_features}
        return BatchFeature(batch, tensor_type=return_tensors)

    def training_rows(self, records: Iterable[Any]) -> list[dict[str, Any]]:
        """Return the labelled rows that `Trainer` takes as its dataset."""
        raise NotImplementedError

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        """Pad rows into a batch. This is the `data_collator` for `Trainer`."""
        return pad(rows, self.tokenizer.pad_token_id)

    def check_gold(self, records: Iterable[Any]) -> list[Record]:
        checked = [check_record(record, f"record {number}") for number, record in enumerate(records, 1)]
        check_labels(self.config.schema, checked, (f"record {number + 1}" for number in range(len(checked))))
        return checked

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> Any:
        options = {name: kwargs[name] for name in HUB_OPTIONS if kwargs.get(name) is not None}
        path = pretrained_model_name_or_path
        config = kwargs.get("config") or cls.config_class.from_pretrained(path, **options)
        return cls(load_tokenizer(path, config=config, **options), config)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        if not Path(save_directory, CONFIG_NAME).exists():
            self.config.save_pretrained(save_directory)
        return super().save_pretrained(save_directory, *args, **kwargs)

    def save_code(self, folder: Path) -> None:
        self.auto_map = {"AutoProcessor": write_code(folder, type(self))[0]}
        self.tokenizer.init_kwargs.pop("auto_map", None)  # It names the code of the checkpoint that it came from.

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in super().to_dict().items() if key != "config"}
