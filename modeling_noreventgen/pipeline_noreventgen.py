"""NorEventGen's passes: generate a record for each sentence, then ground it in the text."""

import logging
from collections.abc import Sequence

import torch
from torch import Tensor

from rolecall_core.errors import RolecallError
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.record import Record, likely_events

from .fast_t5 import Decoder, encode
from .grounding import add_events
from .partial_records import Draft, choose
from .processing_noreventgen import NorEventGenProcessor
from .stock_decoding import generate

logger = logging.getLogger("rolecall")

# The length of `()`, which is all that most sentences need.
EMPTY_RECORD = 2


class NorEventGenPipeline(EventPipeline):
    """Also takes `constrained=False`, the paper's decoding, and `fast=False`, which decodes with stock `generate`."""

    processor_class = NorEventGenProcessor
    option_names = (*EventPipeline.option_names, "constrained", "fast")

    def find_events(
        self,
        records: list[Record],
        *,
        given_triggers: bool = False,
        batch_size: int | None = None,
        constrained: bool | None = None,
        fast: bool = True,
    ) -> None:
        if given_triggers:
            raise RolecallError("NorEventGen finds its own triggers. Leave out --given-triggers, or use a RoSE model.")
        config, processor = self.model.config, self.processor
        constrained = config.constrained if constrained is None else constrained
        end_id = self.tokenizer.eos_token_id
        drafts = [
            Draft(source, processor.grammar, constrained=constrained, end_id=end_id, limit=config.max_target_length)
            for document in processor.read(records)
            for source in processor.sources(document)
        ]
        if fast and self.model.decodes_as_stock_t5():
            self._decode_fast(drafts, batch_size)
        else:
            self.run_batches(drafts, lambda batch: generate(self.model, self._inputs(batch), batch), batch_size)
        empty = [config.open_id, config.close_id]
        written = ((draft.source, draft.tokens, draft.probabilities) for draft in drafts if draft.tokens != empty)
        add_events(written, processor.grammar, self.tokenizer)
        self.drop_rivals(records)
        for record in records if constrained else ():  # Scores over the whole vocabulary are on another scale.
            record["events"] = likely_events(record, config.event_threshold)
        if lost := sum(entry["kind"] == "unfinished" for record in records for entry in record.get("invalid", ())):
            logger.warning(
                "Generation stopped early in %d of %d sentences. "
                'Their whole events are kept, and the rest is under "invalid".',
                lost,
                len(drafts),
            )

    def _inputs(self, drafts: Sequence[Draft]) -> dict[str, Tensor]:
        batch = self.processor.collate([{"input_ids": self.processor.input_ids(draft.source)} for draft in drafts])
        return {name: tensor.to(self.device) for name, tensor in batch.items()}

    def _decode_fast(self, drafts: list[Draft], batch_size: int | None) -> None:
        """Find the sentences that have events, in tight batches, and then decode all of those together."""
        encoded: dict[Draft, Tensor] = {}

        def begin(batch: list[Draft]) -> None:
            inputs = self._inputs(batch)
            lengths = inputs["attention_mask"].sum(1).tolist()
            states = [row[:length] for row, length in zip(encode(self.model.backbone, **inputs), lengths, strict=True)]
            self._decode(batch, states, kept=0, until=EMPTY_RECORD)
            encoded.update((draft, row.clone()) for draft, row in zip(batch, states, strict=True) if not draft.done)

        def finish(batch: list[Draft]) -> None:
            self._decode(batch, [encoded[draft] for draft in batch], kept=EMPTY_RECORD, until=batch[0].limit)

        self.run_batches(drafts, begin, batch_size)
        # A step reads every weight however few the rows, so here many rows matter more than little padding.
        self.run_batches(list(encoded), finish, batch_size, scale=16, most_padding=0.6)

    def _decode(self, drafts: list[Draft], encoded: list[Tensor], *, kept: int, until: int) -> None:
        for draft in drafts:  # a batch that ran out of memory comes back part-written
            draft.restart(list(zip(draft.tokens, draft.probabilities, strict=True))[:kept])
            if draft.constrained and not kept:
                draft.add(draft.grammar.open, 1.0)
        decoder = Decoder(self.model.backbone, encoded)
        ids = [[self.model.generation_config.decoder_start_token_id, *draft.tokens] for draft in drafts]
        while drafts and len(drafts[0].tokens) < until:
            decoder.step(torch.tensor(ids, device=self.device))
            choose(drafts, decoder.logits)
            drafts = [drafts[row] for row in decoder.keep([row for row, draft in enumerate(drafts) if not draft.done])]
            ids = [draft.tokens[-1:] for draft in drafts]
