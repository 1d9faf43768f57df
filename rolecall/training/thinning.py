"""Most sentences of an article hold no event. An epoch of RoSE takes a few, and each counts for those left out."""

from typing import Any

Rows = list[dict[str, Any]]

# Beyond this, single rows would outweigh their batch, and a run would not get round to every sentence.
MOST_THINNING = 4


def is_eventless(row: dict[str, Any]) -> bool:
    """Whether this is a trigger row, and has no trigger."""
    return row.get("trigger_spans") == [0] and not row["trigger_positions"][0]


def thinning_for(rows: Rows) -> int:
    """Leave about one eventless row to four others."""
    eventless = sum(map(is_eventless, rows))
    return min(max(round(4 * eventless / max(len(rows) - eventless, 1)), 1), MOST_THINNING)


def thinned(rows: Rows, one_in: int) -> Rows:
    """Keep the first of every `one_in` eventless rows, in its place. The expected loss stays that of all the rows."""
    if one_in <= 1:
        return rows
    weights = dict.fromkeys(range(len(rows)), 1)
    eventless = [index for index in weights if is_eventless(rows[index])]
    for start in range(0, len(eventless), one_in):
        first, *others = eventless[start : start + one_in]
        weights[first] += sum(map(weights.pop, others))
    return [rows[index] | {"row_weights": [weight]} for index, weight in weights.items()]
