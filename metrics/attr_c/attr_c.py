"""Attr-C: attribute classification."""

import datasets
import evaluate

from rolecall.scoring.metric_mixin import INPUTS, EventMetricMixin


class AttrC(EventMetricMixin, evaluate.Metric):
    key = "attr_c"

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="An attribute is correct if a gold event with the same trigger span and type has it.",
            citation="",
            inputs_description=INPUTS,
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )
