"""A count of finished documents, on standard error."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from rolecall_core.record import Record

logger = logging.getLogger("rolecall")

SECONDS_BETWEEN_LINES = 60


@contextmanager
def progress_bar(*, show: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Yield a function of the number done and the total. A log file gets a line now and then instead of a bar."""
    console, last_line = Console(stderr=True), time.monotonic()
    columns = "Documents", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, speed_estimate_period=600)

    def update(done: int, total: int | None) -> None:
        nonlocal last_line
        if show and console.is_terminal:
            if not bar.task_ids:
                bar.start()
                bar.add_task("", completed=done)
            bar.update(bar.task_ids[0], completed=done, total=total)
        elif show and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            logger.info("Documents: %s%s.", f"{done:,}", f" of {total:,}" if total else "")

    try:
        yield update
    finally:
        if bar.task_ids:
            bar.stop()


def counted(records: Iterable[Record], total: int | None) -> Iterator[Record]:
    with progress_bar() as update:
        update(0, total)
        for done, record in enumerate(records, 1):
            update(done, total)
            yield record
