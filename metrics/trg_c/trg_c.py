"""Trg-C: trigger classification."""

import datasets
import evaluate

from rolecall.scoring.metric_mixin import INPUTS, EventMetricMixin


class TrgC(EventMetricMixin, evaluate.Metric):
    key = "trg_c"

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="A trigger is correct if its span and type are the gold's.",
            citation="",
            inputs_description=INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )
