"""ACE 2005 English, which the LDC licenses: its raw files in the standard splits, or a preprocessed copy."""

import logging
from pathlib import Path

from dataset_scripts.formats import apf
from dataset_scripts.formats.detection import read_files
from dataset_scripts.io.downloads import download_splits
from dataset_scripts.io.files import list_names, read_lines
from dataset_scripts.io.reading import PlacedRecords, Reading
from dataset_scripts.io.split_folders import SplitFiles, find_json_splits, find_splits, missing_copy
from rolecall_core.errors import RolecallError

HOME = "https://catalog.ldc.upenn.edu/LDC2006T06"
LISTS_URL = "https://raw.githubusercontent.com/dwadden/dygiepp/b55dec45/scripts/data/ace-event/event-split"

logger = logging.getLogger("rolecall")


def find_files(data_dir: Path | None) -> SplitFiles:
    if data_dir is not None and (documents := _raw_documents(data_dir)):
        return _split_documents(data_dir, documents)
    if data_dir is None or not any(data_dir.rglob("*.json*")):
        raise missing_copy("ace05", data_dir, f"timex2norm/*{apf.SUFFIX} files and no preprocessed JSON", HOME)
    return find_json_splits("ace05", data_dir, ["*"], HOME)


def read(files: list[Path], reading: Reading) -> PlacedRecords:
    is_raw = any(file.name.endswith(apf.SUFFIX) for file in files)
    return apf.read_apf(files, reading) if is_raw else read_files(files, reading)


def _raw_documents(data_dir: Path) -> dict[str, Path]:
    """The folders beside `timex2norm` are earlier passes over the same documents. Only English has that one."""
    files = sorted(data_dir.glob(f"**/timex2norm/[!.]*{apf.SUFFIX}"))
    return {file.name.removesuffix(apf.SUFFIX): file for file in files}


def _split_documents(data_dir: Path, documents: dict[str, Path]) -> SplitFiles:
    splits, listed = {}, set()
    for split, [file, *_] in _split_lists(data_dir / "splits").items():
        names = [line.strip() for _, line in read_lines(file, "utf-8")]
        listed.update(names)
        if missing := [Path(name) for name in names if name not in documents]:
            logger.warning("%s lacks %d of the %s documents: %s.", data_dir, len(missing), split, list_names(missing))
        if found := [documents[name] for name in names if name in documents]:
            splits[split] = [path for file in found for path in (file, apf.text_file(file))]
    if not splits:
        raise RolecallError(f"No document in {data_dir} is in a split list. Put your lists in {data_dir / 'splits'}.")
    if unlisted := [file for name, file in documents.items() if name not in listed]:
        logger.warning("In no split list, and so left unread: %s.", list_names(unlisted))
    return splits


def _split_lists(folder: Path) -> SplitFiles:
    if folder.is_dir() and (lists := find_splits(folder, (".filelist", ".txt"))):
        return lists
    remedy = f"Put train.filelist, dev.filelist and test.filelist in {folder}, under --data-dir."
    return download_splits("ace05's split lists", LISTS_URL + "/{}.filelist", remedy)
