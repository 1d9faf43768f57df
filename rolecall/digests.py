"""Digests by which finished work is recognised."""

import hashlib
import json
from collections.abc import Iterable
from importlib import resources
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
    folders = (Path(str(resources.files(package))) for package in packages)
    return digest_files(
        file for folder in folders for file in sorted(folder.iterdir()) if file.suffix in (".py", ".yaml")
    )
