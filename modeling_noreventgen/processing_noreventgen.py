"""Records to tensors, for NorEventGen."""

from collections.abc import Iterable, Sequence
from typing import Any

from rolecall_core.document import Document, read_documents
from rolecall_core.processor_base import EventProcessor
from rolecall_core.record import Event, Record

from .configuration_noreventgen import NorEventGenConfig
from .grammar import Clause, Grammar, Phrase
from .grounding import add_events
from .source import Source


class NorEventGenProcessor(EventProcessor):
    """Gives the model one sentence an input, with its events' linear form as the target."""

    config_class = NorEventGenConfig

    def __init__(self, tokenizer: Any, config: NorEventGenConfig) -> None:
        super().__init__(tokenizer, config)
        self.grammar = Grammar(config, tokenizer)
        framed = tokenizer("a", return_special_tokens_mask=True)
        ids, is_special = framed["input_ids"], framed["special_tokens_mask"]
        self._before, self._after = ids[: is_special.index(0)], ids[len(ids) - is_special[::-1].index(0) :]

    def read(self, records: Sequence[Record]) -> list[Document]:
        limit = self.config.max_source_length - len(self._before) - len(self._after)
        return read_documents(self.tokenizer, records, limit=limit, whole_words=self.config.whole_words)

    def sources(self, document: Document) -> list[Source]:
        ids = self.grammar.without_brackets(document.ids, self.tokenizer.unk_token_id)
        return [
            Source(document, piece, ids[document.first_tokens[piece.start] : document.last_tokens[piece.end - 1] + 1])
            for piece in document.pieces
        ]

    def input_ids(self, source: Source) -> list[int]:
        return [*self._before, *source.tokens, *self._after]

    def training_rows(self, records: Iterable[Any]) -> list[dict[str, Any]]:
        return [
            {"input_ids": self.input_ids(source), "labels": [*target, self.tokenizer.eos_token_id]}
            for document in self.read(self.check_gold(records))
            for source, target in self.targets(document)
        ]

    def round_trip(self, records: Iterable[Any]) -> list[Record]:
        """Return what a perfect model would predict: the gold, linearised, parsed and grounded again."""
        documents = self.read(self.check_gold(records))
        for document in documents:
            targets = self.targets(document)
            document.record["events"] = []
            limit = self.config.max_target_length
            add_events(
                [(source, ids[:limit], [1.0] * len(ids)) for source, ids in targets], self.grammar, self.tokenizer
            )
        return [document.record for document in documents]

    def targets(self, document: Document) -> list[tuple[Source, list[int]]]:
        """Return each input with the linear form of its events. Arguments outside it are left out."""
        sources = self.sources(document)
        placed: list[dict[Any, Clause]] = [{} for _ in sources]
        for event in document.record["events"] if sources else ():
            start, end = _anchor(document, event)
            home = document.piece_of(start)
            # The pieces of a long sentence overlap, and each is taught all the triggers that it holds.
            for index in range(max(home - 2, 0), min(home + 3, len(sources))):
                source = sources[index]
                if source.piece.start <= start and end <= source.piece.end:
                    order, clause = self._clause(source, event, start, end)
                    placed[index][order if event["trigger"] else (*order, len(placed[index]))] = clause
        return [
            (source, self.grammar.linearise(clauses[order] for order in sorted(clauses)))
            for source, clauses in zip(sources, placed, strict=True)
        ]

    def _clause(self, source: Source, event: Event, start: int, end: int) -> tuple[tuple[Any, ...], Clause]:
        ranges = {(*source.document.word_range(argument), argument["role"]) for argument in event["arguments"]}
        inside = sorted(item for item in ranges if source.piece.start <= item[0] and item[1] <= source.piece.end)
        head = Phrase(event["type"], source.copy(start, end) if self.config.use_triggers else ())
        arguments = [Phrase(role, source.copy(first, last)) for first, last, role in inside]
        return (start, end, event["type"], tuple(inside)), Clause(head, arguments, event.get("attributes", []))


def _anchor(document: Document, event: Event) -> tuple[int, int]:
    """Return the words that place an event: its trigger, or the first of its arguments or of its sentence."""
    if event["trigger"] is not None:
        return document.word_range(event["trigger"])
    start, end = event["sentence"]
    start = min((item["start"] for item in event["arguments"] if start <= item["start"] < end), default=start)
    word = document.word_range({"start": start, "end": end, "text": ""})[0]
    return word, word + 1
