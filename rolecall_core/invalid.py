"""Counts of what a generator wrote that is not in the schema or not in the text (NorEventGen's Table 5)."""

from collections import Counter
from collections.abc import Iterable

from .record import Record

# An orphan is an argument of an event whose type is invalid.
KINDS = ("type", "trigger", "role", "argument", "orphan", "unfinished", "malformed")


def count_invalid(predictions: Iterable[Record]) -> Counter[str]:
    return Counter(entry["kind"] for record in predictions for entry in record.get("invalid", ()))


def extra_predictions(key: str, invalid: Counter[str]) -> int:
    """Return how many wrong predictions the invalid generations add to a key of the scorer."""
    if key.startswith("arg"):
        return invalid["role"] + invalid["argument"] + invalid["orphan"]
    # An event with an invalid trigger is among the events, without one.
    return invalid["type"] + (invalid["trigger"] if key.startswith("trg") else 0)
