"""Fitting a model's calibration on its held-out documents."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from rolecall.scoring.reliability import Judged, judged_scores
from rolecall_core.calibration import FINDING_SETTINGS, log_odds, mapped_score, own_scores
from rolecall_core.record import Record, has_partial_triggers

logger = logging.getLogger("rolecall")

LEAST_TO_FIT = 50  # of events or arguments
LEAST_KEPT = 20  # a precision that rests on fewer events is not recorded
TABLE_ROWS = 100
LEAST_SLOPE = 0.05  # so that a map always rises


def fit_calibration(config: Any, gold: Sequence[Record], find: Callable[..., list[Record]]) -> dict[str, Any]:
    """Return `config.calibration`. `find` takes records and the pipeline's options."""
    calibration: dict[str, Any] = {}
    unfitted = []
    if getattr(config, "trigger_head", True):
        whole = [record for record in gold if not has_partial_triggers(record)]
        judged = _judge(whole, find, given_triggers=False)
        if len(judged["events"]) < LEAST_TO_FIT:
            return _report({}, ["events"])
        calibration["events"] = line = fit_line(judged["events"])
        mapped = [(mapped_score(score, line), is_right) for score, is_right in judged["events"]]
        calibration["held_out"] = precision_table(mapped, judged["gold"]["events"])
        calibration["settings"] = {name: vars(config)[name] for name in FINDING_SETTINGS if name in vars(config)}
        if len(judged["arguments"]) >= LEAST_TO_FIT:
            calibration["arguments"] = fit_line(judged["arguments"])
        elif judged["arguments"]:
            unfitted.append("arguments")
    if hasattr(config, "trigger_head"):
        arguments = _judge(gold, find, given_triggers=True)["arguments"]
        if len(arguments) >= LEAST_TO_FIT:
            calibration["given_arguments"] = fit_line(arguments)
        elif arguments or not calibration:
            unfitted.append("arguments of given triggers")
    return _report(calibration, unfitted)


def fit_line(judged: Sequence[Judged]) -> list[float]:
    """Platt scaling. Its targets stop short of 0 and 1, so a few examples that are all right do not claim certainty."""
    odds, right = np.array([log_odds(score) for score, _ in judged]), np.array([hit for _, hit in judged])
    targets = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))

    def loss(line: np.ndarray) -> float:
        mapped = line[0] * odds + line[1]
        return float(np.mean(np.logaddexp(0, mapped) - targets * mapped))

    return [round(float(value), 5) for value in minimize(loss, [0.5, 0], bounds=[(LEAST_SLOPE, None), (None, None)]).x]


def precision_table(judged: Sequence[Judged], gold: int) -> list[list[float]]:
    """Return rising least scores, each with the precision and the recall of the events that reach it."""
    scores, right = np.array(judged).T
    ranks = np.linspace(0, len(scores) - LEAST_KEPT, TABLE_ROWS, dtype=int)
    return [
        [float(least), round(float(right[kept].mean()), 4), round(float(right[kept].sum()) / gold, 4)]
        for least in np.unique(np.sort(scores)[ranks])
        for kept in [scores >= least]
    ]


def _judge(gold: Sequence[Record], find: Callable[..., list[Record]], *, given_triggers: bool) -> Any:
    events = [event for record in gold for event in record["events"]]
    if (sum(len(event["arguments"]) for event in events) if given_triggers else len(events)) < LEAST_TO_FIT:
        return {"events": [], "arguments": []}
    found = find(gold, calibrated=False, given_triggers=given_triggers)
    for record in found:
        for item, _, score in own_scores(record, given_triggers=given_triggers):
            item["score"] = score
    return judged_scores(gold, found)


def _report(calibration: dict[str, Any], unfitted: list[str]) -> dict[str, Any]:
    if calibration:
        logger.info("Scores are calibrated on the held-out documents.")
    if unfitted:
        logger.info(
            "%s not calibrated, and will be too sure: that takes %d %s in the held-out documents, labelled and found.",
            "Some scores are" if calibration else "Scores are",
            LEAST_TO_FIT,
            " and ".join(unfitted),
        )
    return calibration
