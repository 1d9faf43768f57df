"""How sure a score is, with documents as the unit of chance. Counts are (documents, 3): correct, predicted, gold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROUNDS = 10_000
LEVEL = 0.05  # the p under which a difference is not put down to chance
_CELLS = 2_000_000  # drawn at a time, which bounds memory

Counts = NDArray[np.float64]


def interval(counts: Counts) -> list[float]:
    """Return the 95% percentile bootstrap interval of F1."""
    return np.percentile(np.concatenate([_f1(totals) for totals in _resamples(counts)]), [2.5, 97.5]).tolist()


def paired_test(first: Counts, second: Counts) -> dict[str, Any]:
    """Compare F1 on the same documents, by the gaps that arise when each document's two results are swapped at random.

    p is the share of those gaps that are as large as the real one. The interval reaches to each side by the gap that
    5% of them reach, so it leaves out zero exactly when p is under 0.05.
    """
    totals = first.sum(0), second.sum(0)
    changes = (second - first)[(second != first).any(1)]
    random = np.random.default_rng(0)

    def gap(moved: Any) -> Counts:  # Rounded, so that equal gaps compare as equal.
        return np.round(_f1(totals[1] - moved) - _f1(totals[0] + moved), 12)

    swaps = (random.integers(0, 2, (rounds, len(changes))) for rounds in _batches(len(changes)))
    gaps = np.sort(abs(np.concatenate([gap(swapped @ changes) for swapped in swaps])))
    difference, margin = float(gap(0)), float(gaps[-round(ROUNDS * LEVEL)])
    return {
        "difference": difference,
        "interval": [max(difference - margin, -1.0), min(difference + margin, 1.0)],
        "p": (int((gaps >= abs(difference)).sum()) + 1) / (ROUNDS + 1),
    }


def _resamples(counts: Counts) -> Iterator[Counts]:
    """Yield each round's totals. Documents with equal counts are drawn as one kind, which is quicker."""
    kinds, documents = np.unique(counts, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    for rounds in _batches(len(kinds)):
        yield random.multinomial(len(counts), documents / len(counts), rounds) @ kinds


def _batches(width: int) -> Iterator[int]:
    size = max(_CELLS // max(width, 1), 1)
    return (min(size, ROUNDS - done) for done in range(0, ROUNDS, size))


def _f1(totals: Counts) -> Counts:
    return 2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1)
