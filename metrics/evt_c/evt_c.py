"""Evt-C: event classification."""

import datasets
import evaluate

from rolecall.scoring.metric_mixin import INPUTS, EventMetricMixin


class EvtC(EventMetricMixin, evaluate.Metric):
    key = "evt_c"

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="An event is correct if the gold has one of its type in the same sentence.",
            citation="",
            inputs_description=INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )
