"""Digests by which finished work is recognised."""

import hashlib
import json
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def digest_files(files: Iterable[Path]) -> str:
    """Digest the files' contents, in order, whatever their names and dates."""
    digests = []
    for file in files:
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digest(digests)


def digest_code(*packages: str) -> str:
    """The packages are found and not imported, as a cluster's driver needs no torch."""
    folders = (Path(str(spec.origin)).parent for spec in map(find_spec, packages) if spec)
    return digest_files(
        file for folder in folders for file in sorted(folder.iterdir()) if file.suffix in (".py", ".yaml")
    )
