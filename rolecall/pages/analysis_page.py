"""The page of an error analysis."""

from collections.abc import Mapping
from math import nan
from typing import Any

from markupsafe import Markup

from rolecall.scoring.error_classes import CLASSES
from rolecall.scoring.resampling import ROUNDS

from . import charts
from .analysis import main_verdicts
from .html import Page, fill

MOST_CONFUSED = 25
_MEASURES = ("precision", "recall", "f1")


def analysis_page(figures: Mapping[str, Any], title: str) -> Page:
    types = {"gold": figures["gold_types"]} | {name: system["types"] for name, system in figures["systems"].items()}
    drawn = {name: _charts(system) for name, system in figures["systems"].items()}
    return fill(
        "analysis.html",
        title=title,
        type_counts=types,
        verdicts=main_verdicts(figures),
        charts=drawn,
        classes=CLASSES,
        rounds=ROUNDS,
        **figures,
    )


def _charts(system: Mapping[str, Any]) -> dict[str, Any]:
    key, steps = system["argument_key"], system["by_threshold"]
    return {
        "by_events": {
            unit: _scores(f"{key} by events in the {unit}", split["number"], f"gold events in the {unit}", key)
            for unit, split in system["by_events"][key].items()
        },
        "by_distance": _scores(f"{key} by distance", system["by_distance"], "words between argument and trigger", key),
        "by_threshold": [
            _scores(f"{name} by threshold", {step["threshold"]: step[name] for step in steps}, "least score", name)
            for name in system["errors"]
        ],
        "calibration": {
            level: charts.reliability(f"Reliability of the scores of {level}", each["bins"])
            for level, each in system["calibration"].items()
        },
        "confusion": [_confusion(system[f"{label}_confusion"], label) for label in ("type", "role")],
    }


def _scores(title: str, scores: Mapping[Any, Mapping[str, float]], x: str, key: str) -> Markup:
    """A measure with nothing to count leaves a gap."""
    needs = {"precision": "predicted", "recall": "gold", "f1": "gold"}
    series = {
        measure.replace("f1", "F1"): [100 * each[measure] if each[needs[measure]] else nan for each in scores.values()]
        for measure in _MEASURES
    }
    return charts.lines(title, list(scores), series, x, key) if scores else Markup()


def _confusion(pairs: list[dict[str, Any]], label: str) -> Markup:
    rows, columns = (
        list(dict.fromkeys(pair[side] for pair in pairs))[:MOST_CONFUSED] for side in ("gold", "predicted")
    )
    counts = {(pair["gold"], pair["predicted"]): pair["count"] for pair in pairs}
    values = [[counts.get((row, column), 0) for column in columns] for row in rows]
    title = f"Confused {label}s"
    return charts.heat_map(title, rows, columns, values, f"predicted {label}", f"gold {label}") if pairs else Markup()
