"""A text with some stretches replaced, and the way from offsets in either version to those in the other."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

Edit = tuple[int, int, str]  # the start and end of a stretch, and what replaces it
_Stretches = tuple[list[int], list[int]]  # starts and ends


class Rewrite:
    """Edits come in order and do not overlap. A range that touches a replaced stretch takes in all of it."""

    def __init__(self, text: str, edits: Iterable[Edit]) -> None:
        self._old: _Stretches = [], []
        self._new: _Stretches = [], []
        parts, reached, length = [], 0, 0
        for start, end, replacement in edits:
            if text[start:end] != replacement:
                parts += [text[reached:start], replacement]
                length += start - reached
                self._old[0].append(start)
                self._old[1].append(end)
                self._new[0].append(length)
                self._new[1].append(length := length + len(replacement))
                reached = end
        self.text = "".join(parts) + text[reached:]

    def forward(self, start: int, end: int) -> tuple[int, int]:
        return _move(start, end, self._old, self._new)

    def backward(self, start: int, end: int) -> tuple[int, int]:
        return _move(start, end, self._new, self._old)


def _move(start: int, end: int, source: _Stretches, target: _Stretches) -> tuple[int, int]:
    """What only the target has stays outside the range if it lies at an edge."""
    if (index := bisect_right(source[0], start) - 1) >= 0:
        start = target[0][index] if start < source[1][index] else target[1][index] + start - source[1][index]
    if (index := bisect_left(source[0], end) - 1) >= 0:
        end = target[1][index] + max(end - source[1][index], 0)
    return start, max(start, end)
