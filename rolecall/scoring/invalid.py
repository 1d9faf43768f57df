"""Counts of what a generator wrote that is not in the schema or not in the text (NorEventGen's Table 5)."""

from collections import Counter
from collections.abc import Iterable

from rolecall_core.record import Invalid, Record

# An event with an invalid "trigger" is among the events, without one, so `evt_c` has counted it already.
_COUNTED_IN = {
    "arg": ("role", "argument", "orphan"),
    "trg": ("type", "event", "trigger"),
    "evt": ("type", "event"),
    "attr": ("attribute",),
}


def count_invalid(predictions: Iterable[Record]) -> Counter[str]:
    return Counter(entry["kind"] for record in predictions for entry in record.get("invalid", ()))


def extra_predictions(key: str, invalid: Iterable[Invalid]) -> list[Invalid]:
    """Return the invalid generations that a key of the scorer counts as wrong predictions."""
    return [entry for entry in invalid if entry["kind"] in _COUNTED_IN.get(key.partition("_")[0], ())]
