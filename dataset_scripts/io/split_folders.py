"""Which files of a folder belong to which split."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from dataset_scripts.io import json_rows
from dataset_scripts.io.files import list_folder, list_names
from rolecall_core.errors import RolecallError

SplitFiles = dict[str, list[Path]]

_SPLIT_NAMES = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "devel", "development"),
    "test": ("test", "testing"),
}
SPLIT_OF = {name: split for split, names in _SPLIT_NAMES.items() for name in names}
LOCK_FILE = "~$"  # starts the name of what Excel keeps beside an open workbook
_SHARD = re.compile(r"-\d{5}-of-\d{5}$")


def find_splits(folder: Path, suffixes: Collection[str]) -> SplitFiles:
    """Find each split's file, shards or sub-folder: `dev.jsonl`, `dev/`, or failing those `news_dev.jsonl`."""
    entries = (entry for entry in list_folder(folder) if not entry.name.startswith(LOCK_FILE))
    sources = [entry for entry in entries if entry.is_dir() or entry.suffix.lower() in suffixes]
    splits = {}
    for split, names in _SPLIT_NAMES.items():
        found = [source for source in sources if source.stem.lower() in names] or [
            source for source in sources if _splits_named_in(source.stem) == {split}
        ]
        if len({(_SHARD.sub("-", source.stem), source.suffix) for source in found}) > 1:
            raise RolecallError(
                f"{folder} has several candidates for the {split} split: {list_names(found)}. "
                f"Keep one, or move them into a folder {folder / split} to read them all."
            )
        if found:
            splits[split] = found
    return splits


def find_json_splits(name: str, data_dir: Path, patterns: Sequence[str], source: str) -> SplitFiles:
    """Find a named corpus's JSON files in `data_dir`, or in the first of its sub-folders that `patterns` match."""
    for folders in ([data_dir], *(sorted(data_dir.glob(pattern)) for pattern in patterns)):
        found = {folder: splits for folder in folders if folder.is_dir() and (splits := _json_splits(folder))}
        if len(found) > 1:
            raise RolecallError(f"{data_dir} holds several copies: {list_names(list(found))}. Give --data-dir one.")
        if found:
            return found.popitem()[1]
    raise missing_copy(name, data_dir, "train, dev or test file in JSON", source)


def missing_copy(name: str, data_dir: Path | None, lacks: str, source: str) -> RolecallError:
    if data_dir is None:
        cause = f"{name} is read from a local copy"
    elif data_dir.is_dir():
        cause = f"{data_dir} does not hold {name}: it has no {lacks}"
    else:
        cause = f"{data_dir} is not a folder"
    return RolecallError(f"{cause}. Get it from {source}, and name its folder with --data-dir (data_dir= in Python).")


def _json_splits(folder: Path) -> SplitFiles:
    splits = {}
    for split, sources in find_splits(folder, json_rows.SUFFIXES).items():
        entries = list_folder(sources[0]) if sources[0].is_dir() else sources
        if files := [entry for entry in entries if entry.suffix.lower() in json_rows.SUFFIXES]:
            splits[split] = files
    return splits


def _splits_named_in(name: str) -> set[str]:
    return {SPLIT_OF[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLIT_OF}
