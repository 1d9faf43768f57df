"""Settings for processes that rolecall owns: a command, or a cluster's worker."""

import gc
import os


def tune_process() -> None:
    # Records are millions of small objects without cycles, which the collector would walk again and again.
    gc.set_threshold(50_000)
    # PyTorch reads this on first use. Without huge pages, faults take a quarter of a small model's training step.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
