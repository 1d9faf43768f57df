"""Records to tensors, for RoSE."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from torch import Tensor
from transformers import BatchFeature

from rolecall_core.checks import check_record
from rolecall_core.document import Document, read_documents
from rolecall_core.errors import RolecallError
from rolecall_core.record import Event, Record
from rolecall_core.schema import check_labels
from rolecall_core.standalone import StandaloneProcessor

from .configuration_rose import RoseConfig
from .labels_rose import Reach, label_arguments, label_triggers, training_order
from .prompts_rose import build_prompts
from .rows_rose import Features, Row, build_row, pad
from .windows_rose import FRAME_TOKENS, MARKER_TOKENS, Window, event_windows

LEAST_TEXT_TOKENS = 16


class RoseProcessor(StandaloneProcessor):
    """Cuts records into windows, and lays each out as a row of model inputs."""

    config_class = RoseConfig

    def __init__(self, tokenizer: Any, config: RoseConfig) -> None:
        super().__init__(tokenizer, config)
        self.prompts = build_prompts(config, tokenizer)
        # Text gets at most three quarters of a pass, and leaves positions for any one prompt that needs them.
        longest = max((len(prompt.input_ids) for prompt in self.prompts.values() if not prompt.tied), default=0)
        self.text_limit = min(config.max_length * 3 // 4, config.max_length - FRAME_TOKENS - MARKER_TOKENS - longest)
        if self.text_limit < LEAST_TEXT_TOKENS:
            raise RolecallError(
                f"A prompt of {longest} tokens leaves no room for text in max_length={config.max_length}. "
                "Shorten the prompt, give its roles fewer slots, or raise max_length."
            )

    @property
    def model_input_names(self) -> list[str]:
        return ["input_ids", "attention_mask"]

    def __call__(self, records: Any, return_tensors: str = "pt") -> BatchFeature:
        """Turn texts or records into one padded batch of labelled rows, for `model(**batch)`."""
        items = [records] if isinstance(records, str | Mapping) else records
        rows = self.training_rows({"text": item} if isinstance(item, str) else item for item in items)
        if not rows:
            raise RolecallError("There is nothing to encode: no text, or no events for a model without a trigger head.")
        return BatchFeature(self.collate(rows), tensor_type=return_tensors)

    def training_rows(self, records: Iterable[Any], reach: Reach | None = None) -> list[Features]:
        """Return labelled rows: a trigger row for each sentence, and an argument row for each window of events."""
        reach = defaultdict(Counter) if reach is None else reach
        checked = [check_record(record, f"record {number}") for number, record in enumerate(records, 1)]
        check_labels(self.config.schema, checked, (f"record {number + 1}" for number in range(len(checked))))
        rows: list[Features] = []
        for document in self.read(checked):
            if self.config.trigger_head:
                rows += label_triggers(self.trigger_rows(document), self.config, reach)
            events = document.record["events"]
            events = training_order(events) if self.config.sort_shared_triggers else events
            rows += (label_arguments(row, self.config, reach) for row in self.argument_rows(document, events))
        return rows

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        """Pad rows into a batch. This is the `data_collator` for `Trainer`."""
        return pad(rows, self.config.pad_token_id)

    def read(self, records: Sequence[Record]) -> list[Document]:
        return read_documents(self.tokenizer, records, limit=self.text_limit, whole_words=self.config.whole_words)

    def trigger_rows(self, document: Document) -> list[Row]:
        return self._rows(Window(document, piece.start, piece.end, []) for piece in document.pieces)

    def argument_rows(self, document: Document, events: Sequence[Event]) -> list[Row]:
        return self._rows(event_windows(document, events, self.prompts, self.config, self.text_limit))

    def _rows(self, windows: Iterable[Window]) -> list[Row]:
        return [build_row(window, self.config, self.tokenizer) for window in windows]


RoseProcessor.register_for_auto_class("AutoProcessor")
