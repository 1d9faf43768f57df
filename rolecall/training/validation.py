"""F1 during training, from the pipeline and the scorer that `rolecall evaluate` uses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any

from accelerate.utils import gather_object

from rolecall.data.evaluation_task import unmarked
from rolecall.extraction.checkpoints import load
from rolecall.scoring.scorer import score
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.record import Record, has_partial_triggers


def score_names(config: Any) -> tuple[list[str], list[str]]:
    """Return the scores to report, and those among them by which the best checkpoint is chosen."""
    marks = ["attr_c"] if getattr(config, "attributes", None) else []
    if not hasattr(config, "trigger_head"):
        keys = ["trg_c", "arg_c", "arg_c_unattached"] if config.use_triggers else ["evt_c", "arg_c_unattached"]
        return keys + marks, keys[1:2]
    if config.trigger_head:
        return ["arg_c", *marks, "raw_trg_c", "raw_arg_c"], ["arg_c", "raw_arg_c"]
    return ["arg_c", *marks], ["arg_c"]


class Validator:
    """Scores the model of any `Trainer`. Where there are several processes, all of them must make each call."""

    def __init__(self, trainer: Any) -> None:
        self.trainer = trainer
        self._pipeline: EventPipeline | None = None

    @property
    def pipeline(self) -> EventPipeline:
        if self._pipeline is None or self._pipeline.model is not self.trainer.model:
            self._pipeline = load(self.trainer.model, tokenizer=self.trainer.processing_class)
        return self._pipeline

    def metrics(self, gold: Sequence[Record], prefix: str = "eval") -> dict[str, float]:
        """Return each reported F1, and `selection`, by which the best checkpoint is chosen."""
        found, (reported, deciding) = self.scores(gold), score_names(self.trainer.model.config)
        scores = {key: found[key] for key in reported if key in found}
        metrics = {key: values["f1"] for key, values in scores.items()}
        # Where the gold has no arguments, triggers decide. The step breaks ties in favour of the longer trained.
        keys = [key for key in deciding if key in scores and scores[key]["gold"]] or list(scores)
        metrics["selection"] = fmean(metrics[key] for key in keys) + 1e-12 * self.trainer.state.global_step
        return {f"{prefix}_{key}": value for key, value in metrics.items()}

    def find_events(self, gold: Sequence[Record], **options: Any) -> list[Record]:
        """Predict this process's share of the records, and gather all the shares."""
        share = range(self.trainer.args.process_index, len(gold), self.trainer.args.world_size)
        with full_precision(self.trainer.model):
            found = self.pipeline(unmarked(gold[index] for index in share), **options)
        predicted = list(zip(share, found, strict=True))
        by_index = dict(gather_object(predicted))
        return [by_index[index] for index in range(len(gold))]

    def scores(self, gold: Sequence[Record]) -> dict[str, Any]:
        config = self.trainer.model.config
        if not hasattr(config, "trigger_head"):  # NorEventGen cannot be given triggers.
            return score(gold, self.find_events(gold))
        whole = [record for record in gold if not has_partial_triggers(record)]
        raw = score(whole, self.find_events(whole)) if config.trigger_head and whole else {}
        return score(gold, self.find_events(gold, given_triggers=True)) | {f"raw_{key}": raw[key] for key in raw}


@contextmanager
def full_precision(model: Any) -> Iterator[None]:
    """Set aside the mixed-precision `forward` that accelerate installs, so that validation matches `evaluate`."""
    mixed = vars(model).pop("forward", None)
    try:
        yield
    finally:
        if mixed is not None:
            model.forward = mixed
