"""Arg-C: argument classification."""

import datasets
import evaluate

from rolecall.scoring.metric_mixin import INPUTS, EventMetricMixin


class ArgC(EventMetricMixin, evaluate.Metric):
    key = "arg_c"

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="An argument is correct if its span, its role and its event's trigger and type are the gold's.",
            citation="",
            inputs_description=INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )
