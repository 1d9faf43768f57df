"""Scores as probabilities. A model's own are far too sure, so training fits maps to them on held-out documents.

`config.calibration` may hold:

- `events`, `arguments` and `given_arguments`: the slope and the intercept of a line on the scale of log odds. The
  last is for the arguments of given triggers.
- `held_out`: rows of a least score, and the precision and recall of the held-out events that reach it.
- `early_exit`: the share of the held-out sentences that left at RoSE's gate. Without it, the gate is not used.
- `settings`: those that decided which events were found there.
"""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from .errors import RolecallError
from .record import Record

SCORE_DECIMALS = 4
FINDING_SETTINGS = ("trigger_threshold", "event_threshold", "overlapping_triggers", "constrained")
_EDGE = 1e-9


def log_odds(score: float) -> float:
    score = min(max(score, _EDGE), 1 - _EDGE)
    return math.log(score / (1 - score))


def mapped_score(score: float, line: list[float]) -> float:
    return round((1 + math.tanh((line[0] * log_odds(score) + line[1]) / 2)) / 2, SCORE_DECIMALS)


def calibration_for(config: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return as much of a config's calibration as holds for a call with these options."""
    now = vars(config) | {name: value for name, value in options.items() if value is not None}
    changed = {name for name, value in config.calibration.get("settings", {}).items() if now[name] != value}
    if "constrained" in changed:  # Scores among all tokens and among the allowed ones are on different scales.
        return {}
    void = ("held_out", "early_exit") if changed else ()
    return {key: value for key, value in config.calibration.items() if key not in void}


def own_scores(record: Record, *, given_triggers: bool) -> Iterator[tuple[Any, str, float]]:
    """Yield each argument and each event that was found, with the name of its map, and the score that the map takes.

    An argument is right only if its event is, so that score includes the event's.
    """
    for event in record["events"]:
        certainty = 1.0 if given_triggers else event["score"]
        for argument in event["arguments"]:
            yield argument, "given_arguments" if given_triggers else "arguments", certainty * argument["score"]
        if not given_triggers:
            yield event, "events", event["score"]


def calibrate(record: Record, calibration: Mapping[str, Any], *, given_triggers: bool) -> None:
    """Replace the model's own scores in place. Those without a map are only rounded."""
    for item, kind, score in own_scores(record, given_triggers=given_triggers):
        line = calibration.get(kind)
        item["score"] = mapped_score(score, line) if line else round(item["score"], SCORE_DECIMALS)


def check_least_score(value: object, name: str = "min_score") -> float:
    if value is None:
        return 0.0
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise RolecallError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def threshold_for(precision: float, calibration: Mapping[str, Any], *, given_triggers: bool) -> tuple[float, str]:
    """Return the least score at which held-out events had this precision, and a sentence on what that costs."""
    precision = check_least_score(precision, "min_precision")
    if given_triggers:
        raise RolecallError("A least precision chooses among the events found, and these are given. Leave it out.")
    if not (table := calibration.get("held_out")):
        raise RolecallError(
            "No precision is known for these scores: the model is not calibrated, or its thresholds or decoding differ "
            "from those in training. Give a least score instead (--min-score), or train with more held-out events."
        )
    if (row := next((row for row in table if row[1] >= precision), None)) is None:
        best = math.floor(100 * max(reached for _, reached, _ in table)) / 100
        raise RolecallError(
            f"The model never reached a precision of {precision:g} on its held-out documents. "
            f"The best was {best:g}: ask for that or less."
        )
    least, reached, recall = row
    if row is table[0]:
        return 0.0, f"Keeping all events: on held-out documents, their precision was already {reached:.0%}."
    return least, (
        f"Keeping events that score at least {least:g}. On held-out documents, that gave a precision of "
        f"{reached:.0%}, and recall fell from {table[0][2]:.0%} to {recall:.0%}."
    )
