"""Arg-I: argument identification."""

import datasets
import evaluate

from rolecall.scoring.metric_mixin import INPUTS, EventMetricMixin


class ArgI(EventMetricMixin, evaluate.Metric):
    key = "arg_i"

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="An argument is correct if its span, and its event's trigger and type, are the gold's.",
            citation="",
            inputs_description=INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )
