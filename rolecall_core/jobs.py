"""Work that overlaps without threads. A job is a generator, which yields once it has set the model going.

While the model works for one job, the others prepare their inputs or read their outputs.
"""

from collections.abc import Generator, Iterable
from itertools import islice
from typing import TypeVar

Outcome = TypeVar("Outcome")
Job = Generator[None, None, Outcome]


def goes_on(job: Job[None]) -> bool:
    """Run a job until it next waits, and say whether it has more to do."""
    return next(job, False) is None


def together(jobs: Iterable[Job[None]], most: int) -> Job[None]:
    """Give each job a turn in every round, with at most `most` of them begun and not ended."""
    waiting, begun = iter(jobs), list[Job[None]]()
    while True:
        begun = [job for job in begun if goes_on(job)]
        begun += islice(filter(goes_on, waiting), most - len(begun))
        if not begun:
            return
        yield
