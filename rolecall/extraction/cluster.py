"""Shards on a Ray cluster. Ray places the workers, restarts those that die, and gives them their shards again."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .extractor import Extractor, Tally
from .process import tune_process

logger = logging.getLogger("rolecall")

RETRIES = 5


class Worker:
    def __init__(self, extractor: Extractor, identity: dict[str, Any]) -> None:
        tune_process()
        self._extractor, self._identity = extractor, identity

    def write_shard(self, folder: Path, number: int, records: list[Record]) -> Tally:
        if self._extractor.identity != self._identity:
            raise RolecallError(
                "A worker has another model or another rolecall than this machine. Install the same release on every "
                "node, and name the model by a Hub id or by a path on shared storage."
            )
        return self._extractor.write_shard(folder, number, records)


class Cluster:
    def __init__(self, address: str) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError:
            raise RolecallError('--ray needs Ray. On every node, run in a clone: pip install ".[ray]"') from None
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
        except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
            raise RolecallError(f"The Ray cluster at {address} could not be joined: {error}") from None

    def write_shards(
        self, extractor: Extractor, folder: Path, shards: Iterable[tuple[int, list[Record]]], count: int
    ) -> Iterator[Tally]:
        """A shard is read only when a worker is free for it, so the driver holds one for each worker at most."""
        import ray
        from ray.util import ActorPool

        resources = ray.cluster_resources()
        gpus = 0 if extractor.options.get("device") == "cpu" else int(resources.get("GPU", 0))
        size = min(gpus or max(int(resources.get("CPU", 0)), 1), count)
        logger.info("Ray workers: %d, each with a %s.", size, "GPU" if gpus else "core")
        if size and ray.available_resources().get("GPU" if gpus else "CPU", 0) < 1:
            logger.warning("The cluster has none of these free now, so the run waits.")
        workers: Any = ray.remote(num_cpus=1, num_gpus=min(gpus, 1), max_restarts=-1, max_task_retries=RETRIES)(Worker)
        model = str(Path(extractor.model).resolve()) if Path(extractor.model).exists() else extractor.model
        pool = ActorPool([workers.remote(replace(extractor, model=model), extractor.identity) for _ in range(size)])
        try:
            for shard in shards:
                if not pool.has_free():
                    yield pool.get_next_unordered()
                pool.submit(lambda worker, shard: worker.write_shard.remote(folder.resolve(), *shard), shard)
            while pool.has_next():
                while idle := pool.pop_idle():  # A worker whose node is gone may be waiting for this one's place.
                    ray.kill(idle)
                yield pool.get_next_unordered()
        except ray.exceptions.RayError as error:
            cause = error.cause if isinstance(error, ray.exceptions.RayTaskError) else error
            if isinstance(cause, RolecallError | OSError):
                raise cause from None
            raise RolecallError(f"A worker failed: {cause}\nRun the same command again to resume.") from None
        finally:
            ray.shutdown()
