"""A count of finished documents, on standard error."""

from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from rolecall_core.record import Record


def counted(records: Iterable[Record], total: int | None = None, *, show: bool = True) -> Iterator[Record]:
    console = Console(stderr=True)
    if not (show and console.is_terminal):
        yield from records
        return
    columns = "Documents", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        yield from progress.track(records, total=total)
