"""Trg-I: trigger identification."""

import datasets
import evaluate

from rolecall.scoring.metric_mixin import INPUTS, EventMetricMixin


class TrgI(EventMetricMixin, evaluate.Metric):
    key = "trg_i"

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="A trigger is correct if its span is the gold's, whatever its type.",
            citation="",
            inputs_description=INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )
