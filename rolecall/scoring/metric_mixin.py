"""What the `evaluate` modules share: records in, and one key of the scorer out.

This is a mixin because `evaluate.load` takes the first metric class that it finds in a module, an imported one too.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import has_partial_triggers

from .keys import DETECTION_KEYS
from .scorer import check_predictions, check_side, score

INPUTS = """
Args:
    predictions: records, such as the output of the event-extraction pipeline.
    references: as many gold records, such as a split from `rolecall.load_dataset`.
    match: "offsets" (the default), or "text" to compare strings within a sentence.
Returns:
    precision, recall and f1, from 0 to 1, and the counts correct, predicted and gold.
"""


class EventMetricMixin:
    """For `evaluate.Metric`, with two string features.

    Records are checked, then stored as JSON, because Arrow refuses optional keys and silently rounds offsets.
    """

    key: str

    def __init__(self, *args: Any, match: str = "offsets", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.match = match

    def add_batch(self, *, predictions: Iterable[Mapping[str, Any]], references: Iterable[Mapping[str, Any]]) -> None:
        """Add predicted records, and as many gold ones."""
        found, gold = check_predictions(predictions), check_side(references, "gold document")
        if len(found) != len(gold):
            raise RolecallError(
                f"Got {len(found)} predictions for {len(gold)} references. "
                'Give one for each, with "events": [] where nothing was found.'
            )
        super().add_batch(  # type: ignore[misc]
            predictions=[json.dumps(record) for record in found], references=[json.dumps(record) for record in gold]
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **plural: Any) -> None:
        """Add one predicted record, and one gold one."""
        # `evaluate.combine` passes the one pair as `predictions` and `references`.
        found = check_record(plural.pop("predictions", prediction), "the prediction", lenient=True)
        gold = check_record(plural.pop("references", reference), "the gold document")
        super().add(prediction=json.dumps(found), reference=json.dumps(gold), **plural)  # type: ignore[misc]

    def _compute(self, *, predictions: list[str], references: list[str], match: str | None = None) -> dict[str, float]:
        gold = [json.loads(record) for record in references]
        if self.key in DETECTION_KEYS and any(map(has_partial_triggers, gold)):
            raise RolecallError(
                f'{self.key} needs gold that labels every trigger, but this gold has "partial_triggers" in its "meta". '
                "Score it with arg_i or arg_c."
            )
        scores = score(gold, map(json.loads, predictions), match=match or self.match)
        if self.key == "attr_c" and self.key not in scores:
            raise RolecallError(
                'attr_c has nothing to score: no event has "attributes", in the predictions or in the gold. '
                "Leave this metric out for such data."
            )
        if self.key not in scores:
            raise RolecallError(
                f"{self.key} needs triggers, but the predictions or the gold have events without any. "
                f"`rolecall.score` gives these for them: {', '.join(scores)}."
            )
        return scores[self.key]
