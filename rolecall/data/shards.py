"""What an output folder says of itself: the run that it belongs to, and the shards that make it whole."""

import json
from pathlib import Path
from typing import Any, TypedDict

from rolecall_core.errors import RolecallError

FORMAT_VERSION = 1
# pandas and PyArrow pass over names that start with an underscore or a dot.
MANIFEST, REJECTS = "_manifest.json", "_rejects.jsonl"
SHARD_FILES = f"part-{'[0-9]' * 6}.parquet"


class ShardPlan(TypedDict):
    documents: int
    digest: str  # of the documents as they were read


class Manifest(TypedDict):
    format_version: int
    rolecall_version: str
    model: str  # these two are digests
    code: str
    options: dict[str, Any]
    documents: int
    rejects: int
    shards: list[ShardPlan]


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"part-{number:06d}.parquet"


def is_output(path: Path) -> bool:
    """Other programs write manifests too."""
    if not (path / MANIFEST).is_file():
        return False
    with (path / MANIFEST).open("rb") as file:
        return b'"rolecall_version"' in file.read(1000)


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        version = int(manifest["format_version"])
    except ValueError, KeyError, TypeError:
        raise RolecallError(
            f"{folder / MANIFEST} is not as `rolecall extract` wrote it. Restore it, or extract into another folder."
        ) from None
    if version > FORMAT_VERSION:
        raise RolecallError(
            f"{folder} has format version {version}, and this rolecall reads up to version {FORMAT_VERSION}. "
            "Upgrade rolecall."
        )
    return manifest


def written_shards(folder: Path) -> tuple[list[Path], int]:
    """Return the shards that exist, and the number that a finished run has."""
    planned = [shard_path(folder, number) for number in range(len(read_manifest(folder)["shards"]))]
    return [path for path in planned if path.exists()], len(planned)


def finished_shards(folder: Path) -> list[Path]:
    shards, planned = written_shards(folder)
    if len(shards) < planned:
        raise RolecallError(
            f"{folder} is unfinished: it has {len(shards):,} of its {planned:,} shards. "
            "Run the same `rolecall extract` again to finish it."
        )
    return shards
