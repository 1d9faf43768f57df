"""Take a folder for a run: a new one, or the one that the same run left unfinished."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dataset_scripts.io.files import list_folder, list_names
from rolecall.data.atomic_files import remove_abandoned, replace_file
from rolecall.data.shards import MANIFEST, REJECTS, SHARD_FILES, Manifest, is_output, read_manifest, shard_path
from rolecall_core.errors import RolecallError

# `datasets` would otherwise take the manifest and the rejects for data.
_DATASET_FILE = ".huggingface.yaml"
_DATASET_CONFIG = "configs:\n- config_name: default\n  data_files:\n  - split: train\n    path: part-*.parquet\n"


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise RolecallError(f"{folder} is a file. Name a new folder, or a file that ends in .jsonl, .csv or .xlsx.")
    if folder.is_dir() and not is_output(folder) and (entries := list_folder(folder)):
        raise RolecallError(f"{folder} holds other files ({list_names(entries)}). Name a new or an empty folder.")


def check_same_run(folder: Path, manifest: Manifest) -> None:
    if not is_output(folder) or not any(folder.glob(SHARD_FILES)):
        return
    earlier = read_manifest(folder)
    changes = ["another model"] * (earlier["model"] != manifest["model"])
    changes += [f"other code (rolecall {earlier['rolecall_version']})"] * (earlier["code"] != manifest["code"])
    changes += [
        f"the option {name} = {json.dumps(before)}"
        for name, value in manifest["options"].items()
        if (before := earlier["options"].get(name)) != value
    ]
    if earlier["shards"] != manifest["shards"]:
        counts = f"{earlier['documents']:,} documents then, {manifest['documents']:,} now"
        changes.append(f"other input ({counts}; a text file's path, as given, is its id)")
    if changes:
        raise RolecallError(
            f"{folder} was written with {' and '.join(changes)}, and runs are never mixed. "
            "Name another folder, or add --overwrite to delete its shards and start again."
        )


@contextmanager
def claim(folder: Path, manifest: Manifest, *, overwrite: bool) -> Iterator[set[int]]:
    """Hold the folder, and yield the numbers of the shards that are already whole."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise RolecallError(f"Another run is writing to {folder}. Wait for it, or name another folder.") from None
    with lock:
        if not overwrite:
            check_same_run(folder, manifest)
        remove_abandoned(folder)
        for pattern in (*[SHARD_FILES] * overwrite, REJECTS):
            for file in folder.glob(pattern):
                file.unlink()
        replace_file([_DATASET_CONFIG], folder / _DATASET_FILE)
        replace_file([json.dumps(manifest, indent=1), "\n"], folder / MANIFEST)
        plans = enumerate(manifest["shards"])
        yield {number for number, plan in plans if _rows_in(shard_path(folder, number)) == plan["documents"]}


def _rows_in(shard: Path) -> int | None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return pq.read_metadata(shard).num_rows
    except FileNotFoundError, pa.ArrowInvalid:
        return None
