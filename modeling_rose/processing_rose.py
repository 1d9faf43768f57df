"""Records to tensors, for RoSE."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from rolecall_core.document import Document, read_documents
from rolecall_core.errors import RolecallError
from rolecall_core.processor_base import EventProcessor
from rolecall_core.record import Event, Record, has_partial_triggers

from .configuration_rose import RoseConfig
from .labels_rose import Reach, label_arguments, label_triggers, training_order
from .prompts_rose import build_prompts
from .rows_rose import Features, Row, SpecialIds, build_row
from .windows_rose import FRAME_TOKENS, MARKER_TOKENS, Window, event_windows

LEAST_TEXT_TOKENS = 16


class RoseProcessor(EventProcessor):
    """Cuts records into windows, and lays each out as a row of model inputs."""

    config_class = RoseConfig
    text_features = (*EventProcessor.text_features, "word_starts", "word_ends")

    def __init__(self, tokenizer: Any, config: RoseConfig) -> None:
        super().__init__(tokenizer, config)
        self.prompts = build_prompts(config, tokenizer)
        self._special_ids = SpecialIds(*(getattr(tokenizer, name) for name in SpecialIds._fields))
        # Text gets at most three quarters of a pass, and leaves positions for any one prompt that needs them.
        longest = max((len(prompt.input_ids) for prompt in self.prompts.values() if not prompt.tied), default=0)
        self.text_limit = min(config.max_length * 3 // 4, config.max_length - FRAME_TOKENS - MARKER_TOKENS - longest)
        if self.text_limit < LEAST_TEXT_TOKENS:
            raise RolecallError(
                f"A prompt of {longest} tokens leaves no room for text in max_length={config.max_length}. "
                "Shorten the prompt, give its roles fewer slots, or raise max_length."
            )

    def training_rows(self, records: Iterable[Any], reach: Reach | None = None) -> list[Features]:
        """Return labelled rows: a trigger row for each sentence, and an argument row for each window of events."""
        reach = defaultdict(Counter) if reach is None else reach
        rows: list[Features] = []
        for document in self.read(self.check_gold(records)):
            if self.config.trigger_head and not has_partial_triggers(document.record):
                rows += label_triggers(self.trigger_rows(document), self.config, reach)
            events = document.record["events"]
            events = training_order(events) if self.config.sort_shared_triggers else events
            rows += (label_arguments(row, self.config, reach) for row in self.argument_rows(document, events))
        return rows

    def read(self, records: Sequence[Record]) -> list[Document]:
        limit = min(self.config.max_sentence_tokens or self.text_limit, self.text_limit)
        return read_documents(self.tokenizer, records, limit=limit, whole_words=self.config.whole_words)

    def trigger_rows(self, document: Document) -> list[Row]:
        return self._rows(Window(document, piece.start, piece.end, []) for piece in document.pieces)

    def argument_rows(self, document: Document, events: Sequence[Event]) -> list[Row]:
        return self._rows(event_windows(document, events, self.prompts, self.config, self.text_limit))

    def _rows(self, windows: Iterable[Window]) -> list[Row]:
        return [build_row(window, self.config, self._special_ids) for window in windows]
