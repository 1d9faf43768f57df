"""Precision, recall and F1 of predicted events, micro-averaged against untouched gold."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rolecall_core.calibration import check_least_score
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, above_score, has_partial_triggers

from .invalid import count_invalid
from .keys import DEFAULT_KEYS, DETECTION_KEYS, IN_ORDER_KEYS, KEYS, UNATTACHED_KEYS, expand_keys, split_names
from .matching import Comparison, Matches, compare, match_items, on_labelled_triggers, without_triggers
from .pairing import pair_documents

logger = logging.getLogger("rolecall")

_TRIGGERLESS_KEYS = ("evt_c", *UNATTACHED_KEYS, "attr_c")
# The keys in which a match needs the same label, so that each thing counted has exactly one.
_KEYS_BY_LABEL = {
    "type": [key for key in KEYS if key != "trg_i"],
    "role": [key for key in KEYS if key.startswith("arg_c")],
    "attribute": ["attr_c"],
}
_INVALID_LABEL = "(invalid)"
NO_SCORES = "No event or argument has a score, so a least score of %s leaves them all in."


@dataclass(frozen=True)
class Counts:
    """The three numbers behind a score. They add up over events and documents."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold)

    def as_dict(self) -> dict[str, float]:
        return {
            "precision": self.correct / self.predicted if self.correct else 0.0,
            "recall": self.correct / self.gold if self.correct else 0.0,
            "f1": 2 * self.correct / (self.predicted + self.gold) if self.correct else 0.0,
            "correct": self.correct,
            "predicted": self.predicted,
            "gold": self.gold,
        }


def score(
    gold: Iterable[Mapping[str, Any]],
    predictions: Iterable[Mapping[str, Any]],
    *,
    match: str = "offsets",
    by: str | None = None,
    min_score: float = 0.0,
    keys: str | Iterable[str] = (),
) -> dict[str, dict[str, Any]]:
    """Score predicted records against gold ones, which they match by `id`, or else by position.

    Each key (`trg_c`, `arg_c`, ...) holds `precision`, `recall` and `f1`, from 0 to 1, and the counts `correct`,
    `predicted` and `gold`. Keys that need a trigger are absent if either side has events but no triggers, the
    `_in_order` keys unless the predicted triggers and types are the gold's, in order, `trg_i`, `trg_c` and `evt_c`
    if the gold labels only some triggers, and `attr_c` if no event has an attribute. `match="text"` compares multisets
    of strings in each sentence instead of offsets. `by="type"`, `"role"` or `"attribute"` adds `by_type`, `by_role` or
    `by_attribute`, the same six numbers for each label, to the keys that compare that label. `min_score` leaves out
    the predicted events and arguments that score less. A predicted string that is repeated in the text takes the
    occurrence nearest its trigger, and one that is absent counts as wrong.

    `keys` chooses the scores, by their names or as a group: "textee" for the six of the TextEE benchmark, or "all".
    `arg_i_pooled` and `arg_c_pooled`, its AI+ and AC+, are given only when chosen.
    """
    if match not in ("offsets", "text"):
        raise RolecallError(f'match must be "offsets" or "text", not {match!r}.')
    if by not in (None, *_KEYS_BY_LABEL):
        raise RolecallError(f'by must be "type", "role" or "attribute", not {by!r}.')
    by_text, names = match == "text", split_names(keys)
    wanted = expand_keys(names) or DEFAULT_KEYS
    expected, found = check_side(gold, "gold document"), check_predictions(predictions)
    documents, possible = compare_all(pair_documents(expected, keep_likely(found, min_score)), by_text, KEYS)
    if by == "attribute" and "attr_c" not in possible:
        logger.warning("No event has an attribute, so there are no scores by attribute.")
    if names and "all" not in names and (absent := [key for key in wanted if key not in possible]):
        logger.warning("Left out %s. These records can be scored on: %s.", ", ".join(absent), ", ".join(possible))
    return score_documents(documents, [key for key in wanted if key in possible], by_text, by)


def score_documents(
    documents: list[Comparison], keys: Iterable[str], by_text: bool = False, by: str | None = None
) -> dict[str, dict[str, Any]]:
    return {
        key: _summarise(
            (match_items(key, document, by_text) for document in documents),
            by if by and key in _KEYS_BY_LABEL[by] else None,
        )
        for key in keys
    }


def compare_all(
    pairs: list[tuple[Record, Record]], by_text: bool = False, among: Collection[str] = DEFAULT_KEYS
) -> tuple[list[Comparison], list[str]]:
    """Return what is compared in each pair of gold and predicted documents, and the keys that can be scored."""
    documents = [compare(expected, predicted, by_text) for expected, predicted in pairs]
    invalid = count_invalid(predicted for _, predicted in pairs)
    keys = [key for key in _applicable_keys(documents, invalid) if key in among]
    if partial := [index for index, (expected, _) in enumerate(pairs) if has_partial_triggers(expected)]:
        logger.warning(
            "The gold labels only some of the triggers in %d of %d documents, so trg_i, trg_c and evt_c are left out, "
            "and events predicted on other triggers there are not scored.",
            len(partial),
            len(pairs),
        )
        keys = [key for key in keys if key not in DETECTION_KEYS]
        for index in partial:
            documents[index] = on_labelled_triggers(documents[index])
    marks = (event.event.get("attributes") for each in documents for event in (*each.gold, *each.predicted))
    if not (invalid["attribute"] or any(marks)):
        keys.remove("attr_c")
    return (documents if "arg_c" in keys else list(map(without_triggers, documents))), keys


def main_keys(keys: Collection[str]) -> tuple[str | None, str]:
    """Return the strictest of these keys for events, if there is one, and for arguments."""
    events = next((key for key in ("trg_c", "evt_c") if key in keys), None)
    return events, "arg_c" if "arg_c" in keys else "arg_c_unattached"


def keep_likely(predictions: list[Record], min_score: float) -> list[Record]:
    """Apply `--min-score`, and say so if the predictions have no scores for it to act on."""
    if not check_least_score(min_score):
        return predictions
    items = [item for record in predictions for event in record["events"] for item in (event, *event["arguments"])]
    if items and not any("score" in item for item in items):
        logger.warning(NO_SCORES, min_score)
    return [above_score(record, min_score) for record in predictions]


def check_side(records: Iterable[Mapping[str, Any]], side: str, *, lenient: bool = False) -> list[Record]:
    """Return the gold documents or the predictions as complete records. `side` names one of them in errors."""
    if isinstance(records, str | Mapping) or not isinstance(records, Iterable):
        raise RolecallError(
            f"Expected a list of {side}s, but got a {type(records).__name__}. "
            'Pass records, such as [record] or load_dataset(path)["test"].'
        )
    return [check_record(record, f"{side} {number}", lenient=lenient) for number, record in enumerate(records, 1)]


def check_predictions(records: Iterable[Mapping[str, Any]]) -> list[Record]:
    return check_side(records, "prediction", lenient=True)


def _applicable_keys(documents: list[Comparison], invalid: Counter[str]) -> Iterable[str]:
    gold, predicted = [each.gold for each in documents], [each.predicted for each in documents]
    for side, tried_triggers in (gold, False), (predicted, invalid["trigger"] > 0):
        if any(side) and not tried_triggers and all(event.trigger is None for events in side for event in events):
            return _TRIGGERLESS_KEYS
    if all([event.anchor for event in each.gold] == [event.anchor for event in each.predicted] for each in documents):
        return KEYS
    return [key for key in KEYS if key not in IN_ORDER_KEYS]


def _summarise(documents: Iterable[Matches], by: str | None) -> dict[str, Any]:
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for matches in documents:
        for column, items in matches._asdict().items():
            for item in items:
                tallies[(getattr(item, by) or _INVALID_LABEL) if by else ""][column] += 1
    counts = {label: Counts(**tally) for label, tally in sorted(tallies.items())}
    summary: dict[str, Any] = sum(counts.values(), Counts()).as_dict()
    if by:
        summary[f"by_{by}"] = {label: each.as_dict() for label, each in counts.items()}
    return summary
