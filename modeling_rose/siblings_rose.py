"""Events of one type on one trigger differ in some argument, though their slots often agree on the likeliest."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple


class Answer(NamedTuple):
    """A slot's span, as words of the window counted from 1. A start of 0 leaves the slot empty."""

    start: int
    end: int
    score: float


def tell_apart(
    chosen: Sequence[list[Answer]],  # for each event, each slot's answer
    options: Sequence[Sequence[Sequence[Answer]]],  # for each event, each slot's likeliest answers
    scores: Sequence[float],  # of the events
    roles: Sequence[str],
    threshold: float,
) -> None:
    """Change one slot of each event that repeats a likelier one, if a new span scores over `threshold`."""

    def arguments(answers: Sequence[Answer]) -> frozenset[tuple[str, int, int]]:
        return frozenset((role, start, end) for role, (start, end, _) in zip(roles, answers, strict=True) if start)

    seen: set[frozenset[tuple[str, int, int]]] = set()
    for event in sorted(range(len(chosen)), key=lambda n: (-scores[n], -prod(answer.score for answer in chosen[n]))):
        answers, own = chosen[event], options[event]
        if arguments(answers) in seen:
            taken = {(start, end) for found in seen for _, start, end in found}
            changes = [
                (other.score / own[slot][0].score, slot, other)
                for slot in range(len(roles))
                for other in own[slot]
                if other.start
                and other.score > threshold
                and not any(other[:2] != span and other.start < span[1] and span[0] < other.end for span in taken)
                and arguments([*answers[:slot], other, *answers[slot + 1 :]]) not in seen
            ]
            if changes:
                _, slot, other = max(changes)
                answers[slot] = other
        seen.add(arguments(answers))
