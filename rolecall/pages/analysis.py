"""The figures of an error analysis, as plain values."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from rolecall.scoring import breakdowns, resampling
from rolecall.scoring.error_classes import CLASSES, Outcome, Side, classify
from rolecall.scoring.invalid import count_invalid
from rolecall.scoring.matching import Comparison
from rolecall.scoring.pairing import pair_documents
from rolecall.scoring.reliability import calibration_error, judge_documents
from rolecall.scoring.scorer import (
    Counts,
    check_predictions,
    check_side,
    compare_all,
    keep_likely,
    main_keys,
    score_documents,
)
from rolecall_core.checks import INVALID_KINDS
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .highlight import cut_out

EXAMPLES = 10

Records = Iterable[Mapping[str, Any]]


def analyze(gold: Records, predictions: Records | Mapping[str, Records], *, min_score: float = 0.0) -> dict[str, Any]:
    """Explain the scores of some predictions, or of several by name. docs/analysis.md lists the keys.

    `min_score` first leaves out the predicted events and arguments that score less.
    """
    expected = check_side(gold, "gold document")
    if not expected:
        raise RolecallError("There are no gold documents to analyse.")
    named = (
        predictions if isinstance(predictions, Mapping) and "text" not in predictions else {"predictions": predictions}
    )
    systems, counts = {}, {}
    for name, records in named.items():
        try:
            found = check_predictions(records)  # type: ignore[arg-type]
            pairs = pair_documents(expected, keep_likely(found, min_score))
        except RolecallError as error:
            raise RolecallError(f"{name}: {error}") from None
        systems[name], counts[name] = _system(pairs)
        systems[name]["missing_documents"] = len(expected) - len(found)
    comparisons = [
        _compare(first, second, key, resampling.paired_test(counts[first][key], counts[second][key]))
        for first, second in combinations(named, 2)
        for key in counts[first]
        if key in counts[second]
    ]
    return {
        "documents": len(expected),
        "min_score": min_score,
        "gold_types": _types(expected),
        "systems": systems,
        "comparisons": comparisons,
    }


def _compare(first: str, second: str, key: str, test: dict[str, Any]) -> dict[str, Any]:
    gap, is_sure = test["difference"], test["p"] < resampling.LEVEL
    ahead, behind = (second, first) if gap > 0 else (first, second)
    low, high = sorted(100 * (end if gap > 0 else -end) + 0 for end in test["interval"])
    # Rounded to zero, an end would hide which side of zero it lies on.
    places = next((n for n in range(1, 10) if all(round(each, n) for each in (100 * gap, low) if each)), 10)
    size = f"by {100 * abs(gap):.{places}f} points of F1 (95% interval {low:.{places}f} to {high:.{places}f})"
    if not gap:
        verdict = f"On {key}, {first} and {second} have the same F1."
    elif is_sure:
        verdict = f"On {key}, {ahead} is better than {behind} {size}. That is unlikely to be chance ({_p(test['p'])})."
    else:
        verdict = f"On {key}, {ahead} is ahead of {behind} {size}, but that could be chance ({_p(test['p'])})."
    return {"first": first, "second": second, "key": key, **test, "verdict": verdict}


def _p(p: float) -> str:
    shown = min(p, resampling.LEVEL - 0.001) if p < resampling.LEVEL else p  # never rounded up to the level
    return "p < 0.001" if p < 0.001 else f"p = {shown:.3f}"


def main_verdicts(figures: Mapping[str, Any]) -> list[str]:
    """Return the verdicts on the two scores whose errors are explained."""
    tests, systems = figures["comparisons"], figures["systems"]
    return [test["verdict"] for test in tests if test["key"] in systems[test["first"]]["errors"]]


def _system(pairs: list[tuple[Record, Record]]) -> tuple[dict[str, Any], dict[str, resampling.Counts]]:
    gold, predicted = [record for record, _ in pairs], [record for _, record in pairs]
    documents, keys = compare_all(pairs)
    events, arguments = main_keys(keys)
    outcomes = {key: [classify(key, document) for document in documents] for key in (events, arguments) if key}
    counts = {key: np.array([breakdowns.tally(key, document) for document in documents], float) for key in keys}
    scores = {
        key: {**Counts(*map(int, rows.sum(0))).as_dict(), "interval": resampling.interval(rows)}
        for key, rows in counts.items()
    }
    by_type, invalid = score_documents(documents, outcomes, by="type"), count_invalid(predicted)
    by_attribute = score_documents(documents, ["attr_c"], by="attribute")["attr_c"]["by_attribute"]
    judged = judge_documents(documents, keys)
    scored = {"events": judged["events"], "arguments": judged["arguments"]}
    return {
        "scores": scores,
        "event_key": events,
        "argument_key": arguments,
        "errors": {key: _errors(gold, documents, found) for key, found in outcomes.items()},
        "by_events": {key: breakdowns.by_number_of_events(documents, found) for key, found in outcomes.items()},
        "by_distance": breakdowns.by_distance(gold, outcomes[arguments]) if arguments == "arg_c" else {},
        "by_type": {key: _hardest_first(by_type[key]["by_type"]) for key in outcomes},
        "by_role": _hardest_first(score_documents(documents, [arguments], by="role")[arguments]["by_role"]),
        "by_attribute": _hardest_first(by_attribute),
        "calibration": {level: calibration_error(found) for level, found in scored.items() if found},
        "by_threshold": breakdowns.by_threshold(documents, list(outcomes)),
        "types": _types(predicted),
        "type_confusion": breakdowns.confusion(
            outcomes.get(events or "", []), "wrong type", lambda side: side.mention.type
        ),
        "role_confusion": breakdowns.confusion(outcomes[arguments], "wrong role", _role),
        "invalid": {kind: invalid[kind] for kind in INVALID_KINDS},
    }, counts


def _errors(gold: list[Record], documents: list[Comparison], outcomes: breakdowns.Outcomes) -> dict[str, Any]:
    classes = defaultdict(list)
    for number, found in enumerate(outcomes):
        for outcome in found:
            classes[outcome.error].append((number, outcome))
    errors = {}
    for name in filter(classes.get, CLASSES):
        members = classes[name]
        total = sum((breakdowns.count(outcome) for _, outcome in members), Counts())
        drawn = random.Random(0).sample(members, min(EXAMPLES, len(members)))
        examples = [_example(number, gold[number], documents[number], outcome) for number, outcome in drawn]
        errors[name] = {"errors": len(members), "gold": total.gold, "predicted": total.predicted, "examples": examples}
    return errors


def _example(number: int, record: Record, document: Comparison, outcome: Outcome) -> dict[str, Any]:
    """Each side is its event in its sentence, with a `status` on the part that is at fault."""
    ends = [0, *document.sentence_ends, len(record["text"])]

    def shown(side: Side | None, other: Side | None, status: str) -> dict[str, Any] | None:
        mention = side.mention if side else other and other.counterpart
        if mention is None:
            return None
        event: dict[str, Any] = dict(mention.event)
        if side and side.argument:
            event["arguments"] = [{**a, "status": status} if a is side.argument else a for a in event["arguments"]]
        elif side:
            event["status"] = status
        text, event = cut_out(record["text"], event, ends[mention.sentence], ends[mention.sentence + 1])
        return {"text": text, "event": event}

    invalid = outcome.invalid and {**outcome.invalid, "sentence": record["text"][slice(*outcome.invalid["sentence"])]}
    return {
        "document": record.get("id", f"Document {number + 1}"),
        "gold": shown(outcome.gold, outcome.predicted, "missed"),
        "predicted": shown(outcome.predicted, outcome.gold, "spurious"),
        "invalid": invalid,
    }


def _role(side: Side) -> str:
    return side.argument["role"] if side.argument else ""


def _hardest_first(scores: breakdowns.Scores) -> breakdowns.Scores:
    return dict(sorted(scores.items(), key=lambda item: (item[1]["f1"], -item[1]["gold"])))


def _types(records: list[Record]) -> dict[str, int]:
    return dict(Counter(event["type"] for record in records for event in record["events"]).most_common())
