"""RoSE's two passes: one that finds triggers, and one that fills their roles."""

from collections.abc import Callable, Sequence
from itertools import groupby

from rolecall_core.calibration import calibration_for
from rolecall_core.errors import RolecallError
from rolecall_core.jobs import Job
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.record import Event, Record
from rolecall_core.runner import Pass, Runner
from rolecall_core.schema import follow_schema, label_key

from .configuration_rose import RoseConfig
from .decoding_rose import Logits, add_arguments, add_attributes, add_events
from .passes_rose import ARGUMENT_PASS, GATED_TRIGGER_PASS, TRIGGER_PASS
from .processing_rose import RoseProcessor
from .rows_rose import Row
from .windows_rose import Window

Decode = Callable[[Sequence[Window], Logits, RoseConfig], None]


class RosePipeline(EventPipeline):
    """Also takes `early_exit=False`, with which every sentence goes through all the layers."""

    processor_class = RoseProcessor
    option_names = (*EventPipeline.option_names, "early_exit")

    def find_events(
        self, records: list[Record], runner: Runner, *, given_triggers: bool = False, early_exit: bool = True
    ) -> Job[None]:
        config = self.model.config
        if not given_triggers and not config.trigger_head:
            raise RolecallError(
                "This checkpoint has no trigger head, so triggers must be given. Pass records whose events have a "
                "type and a trigger, with --given-triggers (in Python, given_triggers=True)."
            )
        documents = self.processor.read(records)
        if given_triggers:
            self._accept_events(records)
        else:
            # On an accelerator, the host would have to wait in each batch to learn which rows are left.
            is_gated = early_exit and self.device.type == "cpu" and "early_exit" in calibration_for(config, {})
            rows = [row for doc in documents for row in self.processor.trigger_rows(doc)]
            yield from self._run(runner, GATED_TRIGGER_PASS if is_gated else TRIGGER_PASS, rows, add_events)
            for record in records:
                record["events"].sort(key=_place)
            self.drop_rivals(records)
        rows = [row for doc in documents for row in self.processor.argument_rows(doc, doc.record["events"])]
        yield from self._run(runner, ARGUMENT_PASS, rows, _fill_events)
        if not given_triggers:
            for record in records:
                record["events"] = _distinct(record["events"])

    def _run(self, runner: Runner, work: Pass, rows: list[Row], decode: Decode) -> Job[None]:
        def run(batch: list[Row]) -> Job[None]:
            output = yield from runner.compute(work, self.processor.collate([row.features for row in batch]))
            if "kept_rows" in output:
                batch = [batch[row] for row in output.pop("kept_rows").tolist()]
            logits = {name: values.float().numpy() for name, values in output.items()}
            decode([row.window for row in batch], logits, self.model.config)

        return runner.in_batches(rows, run)

    def _accept_events(self, records: list[Record]) -> None:
        follow_schema(self.model.config.schema, records)
        known = set(map(label_key, self.model.config.attributes))
        for event in (event for record in records for event in record["events"]):
            event.setdefault("score", 1.0)
            if event["type"] not in self.processor.prompts:
                self.say_once(f'The model was not trained on "{event["type"]}" events, so they get no arguments.')
            for mark in (mark for mark in event.get("attributes", ()) if label_key(mark) not in known):
                self.say_once(f'The model does not predict the attribute "{mark}", so it is copied from the input.')


def _fill_events(windows: Sequence[Window], output: Logits, config: RoseConfig) -> None:
    add_arguments(windows, output, config)
    if config.attributes:
        add_attributes(windows, output, config)


def _place(event: Event) -> tuple[int, int, str]:
    assert event["trigger"] is not None
    return event["trigger"]["start"], event["trigger"]["end"], event["type"]


def _distinct(events: list[Event]) -> list[Event]:
    """Drop each further event of a type on a trigger that came out with no arguments, or with an earlier one's."""
    kept: dict[object, Event] = {}
    for place, siblings in groupby(events, _place):
        for rank, event in enumerate(siblings):
            if event["arguments"] or not rank:
                kept.setdefault((place, *((a["role"], a["start"], a["end"]) for a in event["arguments"])), event)
    return list(kept.values())
