"""NorEventGen's passes: generate a record for each sentence, then ground it in the text."""

import logging
from collections.abc import Sequence

import torch
from torch import Tensor

from rolecall_core.errors import RolecallError
from rolecall_core.jobs import Job, together
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.record import Record, likely_events
from rolecall_core.runner import Budget, Runner

from .decoder_state import Decoder
from .fast_t5 import ENCODER_PASS, position_bias
from .grounding import add_events
from .partial_records import Choice, Draft
from .processing_noreventgen import NorEventGenProcessor
from .stock_decoding import generate

logger = logging.getLogger("rolecall")

# The length of `()`, which is all that most sentences need.
EMPTY_RECORD = 2
# A step reads every weight however few the rows, so many rows matter more to it than little padding.
LEAST_FIRST_TOKENS, LEAST_LATER_TOKENS, LATER_PADDING = 1024, 32768, 0.6


class NorEventGenPipeline(EventPipeline):
    """Also takes `constrained=False`, the paper's decoding, and `fast=False`, which decodes with stock `generate`."""

    processor_class = NorEventGenProcessor
    option_names = (*EventPipeline.option_names, "constrained", "fast")

    def find_events(
        self,
        records: list[Record],
        runner: Runner,
        *,
        given_triggers: bool = False,
        constrained: bool | None = None,
        fast: bool = True,
    ) -> Job[None]:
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
        is_fast = fast and self.model.decodes_as_stock_t5()
        if runner.int8 and not is_fast:
            self.say_once("This model decodes with stock `generate`, which has no int8, so it runs in fp32.")
        yield from (self._decode_fast if is_fast else self._decode_stock)(runner, drafts)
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
        return self.processor.collate([{"input_ids": self.processor.input_ids(draft.source)} for draft in drafts])

    def _decode_stock(self, runner: Runner, drafts: list[Draft]) -> Job[None]:
        def run(batch: list[Draft]) -> Job[None]:
            generate(self.model, {name: runner.on_device(rows) for name, rows in self._inputs(batch).items()}, batch)
            yield from ()

        return runner.in_batches(drafts, run, Runner(self.model).budget)

    def _decode_fast(self, runner: Runner, drafts: list[Draft]) -> Job[None]:
        """Find the sentences that have events, in tight batches, and then decode all of those together."""
        encoded: dict[Draft, Tensor] = {}

        def begin(batch: list[Draft]) -> Job[None]:
            inputs = self._inputs(batch)
            inputs["bias"] = position_bias(self.model.backbone.encoder, inputs["input_ids"].shape[1])
            rows = (yield from runner.compute(ENCODER_PASS, inputs, for_host=()))["encoded"]
            states = [row[:length] for row, length in zip(rows, inputs["attention_mask"].sum(1).tolist(), strict=True)]
            yield from self._decode(runner, batch, states, kept=0, until=EMPTY_RECORD)
            encoded.update((draft, row.clone()) for draft, row in zip(batch, states, strict=True) if not draft.done)

        def finish(batch: list[Draft]) -> Job[None]:
            states = [encoded[draft] for draft in batch]
            return self._decode(runner, batch, states, kept=EMPTY_RECORD, until=batch[0].limit)

        tokens, padding = runner.budget
        yield from runner.in_batches(drafts, begin, Budget(max(tokens, LEAST_FIRST_TOKENS), padding), 2 * runner.lanes)
        budget = Budget(max(4 * tokens, LEAST_LATER_TOKENS // runner.lanes), LATER_PADDING)
        # Rows are dealt out in turn, so that each core has about as much to do.
        rest = sorted(encoded, key=len)
        shares = (rest[core :: runner.cores] for core in range(runner.cores))
        at_once = runner.lanes // runner.cores
        yield from together((runner.in_batches(share, finish, budget, at_once) for share in shares), runner.cores)

    def _decode(self, runner: Runner, drafts: list[Draft], states: list[Tensor], *, kept: int, until: int) -> Job[None]:
        for draft in drafts:  # a batch that ran out of memory comes back part-written
            draft.restart(list(zip(draft.tokens, draft.probabilities, strict=True))[:kept])
            if draft.constrained and not kept:
                draft.add(draft.grammar.open, 1.0)
        decoder = Decoder(runner, states)
        ids = [[self.model.generation_config.decoder_start_token_id, *draft.tokens] for draft in drafts]
        while drafts and len(drafts[0].tokens) < until:
            choice = Choice(drafts)
            choice.make((yield from decoder.step(torch.tensor(ids), choice.columns)))
            drafts = [drafts[row] for row in decoder.keep([row for row, draft in enumerate(drafts) if not draft.done])]
            ids = [draft.tokens[-1:] for draft in drafts]
