"""The rows of a Parquet file."""

from itertools import chain, count
from pathlib import Path

from dataset_scripts.io.json_rows import Rows
from rolecall_core.errors import RolecallError

SUFFIXES = (".parquet",)


def read_parquet(path: Path, only: list[int] | None = None) -> Rows:
    """Stream all rows, or take those whose numbers, from 0, are in `only`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            batches = file.iter_batches(batch_size=1000) if only is None else [file.read().take(only)]
            rows = chain.from_iterable(batch.to_pylist() for batch in batches)
            for number, row in zip(only or count(), rows, strict=False):
                yield f"{path}, row {number + 1}", row
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise RolecallError(f"{path}: this cannot be read as Parquet ({error}). Write or download it again.") from None
