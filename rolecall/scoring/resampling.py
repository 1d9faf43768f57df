"""How sure a score is, with documents as the unit of chance. Counts are (documents, 3): correct, predicted, gold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROUNDS = 10_000
_CELLS = 2_000_000  # drawn at a time, which bounds memory

Counts = NDArray[np.float64]


def interval(counts: Counts) -> list[float]:
    """Return the 95% percentile bootstrap interval of F1."""
    return _middle(np.concatenate([_f1(totals) for totals in _resamples(counts)]))


def paired_test(first: Counts, second: Counts) -> dict[str, Any]:
    """Compare F1 on the same documents. p is two-sided, from swapping each document's two results at random."""
    totals = first.sum(0), second.sum(0)
    difference = float(_f1(totals[1]) - _f1(totals[0]))
    resampled = [_f1(both[:, 3:]) - _f1(both[:, :3]) for both in _resamples(np.hstack([first, second]))]
    changes = (second - first)[(second != first).any(1)]
    random, as_large = np.random.default_rng(0), 0
    for rounds in _batches(len(changes)):
        moved = random.integers(0, 2, (rounds, len(changes))) @ changes
        as_large += int((abs(_f1(totals[1] - moved) - _f1(totals[0] + moved)) >= abs(difference) - 1e-12).sum())
    return {
        "difference": difference,
        "interval": _middle(np.concatenate(resampled)),
        "p": (as_large + 1) / (ROUNDS + 1),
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


def _middle(values: Counts) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()
