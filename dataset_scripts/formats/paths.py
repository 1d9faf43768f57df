"""The splits and files behind a path: one file, a folder with splits, or a folder that is one split."""

from pathlib import Path

from dataset_scripts.formats import brat
from dataset_scripts.formats.detection import SUFFIXES, kind_of
from dataset_scripts.io.files import list_folder, list_names, report_unread
from dataset_scripts.io.split_folders import LOCK_FILE, SPLIT_OF, SplitFiles, find_splits
from rolecall_core.errors import RolecallError

# A brat file is one document, whatever its name.
TABLE_SUFFIXES = tuple(suffix for kind, suffixes in SUFFIXES.items() if kind != "brat" for suffix in suffixes)

_SAVED_SPLIT = ("dataset_info.json", "state.json")


def find_files(path: Path, format: str | None) -> SplitFiles:
    if not path.is_dir():
        if path.suffix and not format and not kind_of(path, None):  # Standard input and pipes have no suffix.
            raise RolecallError(f"{path}: {path.suffix} files are not read. {_accepted_files()}")
        return {"train": [path]}
    if (path / "dataset_dict.json").is_file() or all((path / name).is_file() for name in _SAVED_SPLIT):
        raise RolecallError(
            f"{path} was written by save_to_disk, whose files are not read. "
            'Write each split with to_parquet, such as dataset["train"].to_parquet("data/train.parquet").'
        )
    entries = list_folder(path)
    tables = {entry.suffix.lower() for kind, found in _by_kind(entries, format).items() if kind for entry in found}
    splits = find_splits(path, tables.intersection(TABLE_SUFFIXES))
    if splits and format is None:  # one split may have been corrected in a workbook
        found = find_splits(path, {".xlsx"}) | splits
        splits = {split: found[split] for split in SPLIT_OF.values() if split in found}
    if splits:
        used = {source for sources in splits.values() for source in sources}
        report_unread(path, [entry for entry in entries if entry not in used], "not the file of a split")
        files = {split: _files_in(own[0], format) if own[0].is_dir() else own for split, own in splits.items()}
        if len(files) > 1 and _lack_labels(files.get("test", [])):
            del files["test"]
            report_unread(path, splits["test"], "a blind test split, with no .a2 or .ann files")
        return files
    if (path / "data").is_dir() and all(kind_of(entry, format) in (None, "xlsx") for entry in entries):
        return find_files(path / "data", format)  # as the Hub and many publishers lay them out
    return {"train": _files_in(path, format)}


def _files_in(folder: Path, format: str | None) -> list[Path]:
    files = _by_kind(list_folder(folder), format)
    unread = files.pop(None, [])
    if not files:
        holds = f"it holds only {list_names(unread)}" if unread else "it is empty"
        raise RolecallError(f"{folder} has no file to read: {holds}. {_accepted_files()}")
    if len(files) > 1:
        kinds = " and ".join(f"{kind} ({list_names(found)})" for kind, found in files.items())
        raise RolecallError(f"{folder} holds files of several formats: {kinds}. Choose one with --format.")
    kind, found = files.popitem()
    report_unread(folder, unread, f"not {kind} files")
    return found


def _by_kind(entries: list[Path], format: str | None) -> dict[str | None, list[Path]]:
    """Plain texts and workbooks often lie beside the data, as notes or as its source, and then have no kind."""
    files: dict[str | None, list[Path]] = {}
    for entry in entries:
        is_data = not entry.is_dir() and not entry.name.startswith(LOCK_FILE)
        files.setdefault(kind_of(entry, format) if is_data else None, []).append(entry)
    for kind in ["brat"] * _lack_labels(files.get("brat", [])) + ["xlsx"]:
        if kind in files and files.keys() - {kind, None}:
            files[None] = sorted(files.get(None, []) + files.pop(kind))
    return files


def _lack_labels(files: list[Path]) -> bool:
    return bool(files) and all(file.suffix.lower() in brat.UNLABELLED_SUFFIXES for file in files)


def _accepted_files() -> str:
    kinds = ", ".join(f"{kind} ({' '.join(suffixes)})" for kind, suffixes in SUFFIXES.items())
    return (
        f"Give one of: {kinds}. Save another kind of workbook as .xlsx. For a file with another suffix, add --format."
    )
