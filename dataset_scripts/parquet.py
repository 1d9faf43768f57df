"""The rows of a Parquet file."""

from itertools import chain
from pathlib import Path

from dataset_scripts.json_rows import Rows
from rolecall_core.errors import RolecallError

SUFFIXES = (".parquet",)


def read_parquet(path: Path) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(batch_size=1000))
            for number, row in enumerate(rows, start=1):
                yield f"{path}, row {number}", row
    except (pa.ArrowException, OSError) as error:
        raise RolecallError(f"{path} cannot be read as Parquet ({error}). Write or download it again.") from None
