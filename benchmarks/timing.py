"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory
    output: str


def seconds(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def race(runs: Mapping[str, Callable[[], object]], rounds: int = 3) -> dict[str, float]:
    """Return each one's median seconds. They take turns, so that a change in the machine's speed falls on all."""
    times = [{name: seconds(run) for name, run in runs.items()} for _ in range(rounds)]
    return {name: median(each[name] for each in times) for name in runs}


def python(*arguments: object) -> Usage:
    """Run a new interpreter. On Linux its peak memory starts at this one's, so call it before loading anything big."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    return Usage(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def report(name: str, value: float, *, most: float | None = None, least: float | None = None) -> None:
    target = f"at most {most}" if most is not None else f"at least {least}" if least is not None else None
    is_met = (most is None or value <= most) and (least is None or value >= least)
    print(
        f"{name}: {value:,.3f}" + (f" (target {target}: {'met' if is_met else 'MISSED'})" if target else ""), flush=True
    )
