"""MLEE: biomedical events in 262 PubMed abstracts (Pyysalo et al., 2012), in brat standoff."""

from pathlib import Path

from dataset_scripts.formats import brat
from dataset_scripts.io.downloads import download
from dataset_scripts.io.files import list_folder
from dataset_scripts.io.split_folders import SplitFiles, missing_copy

ARCHIVE_URL = "https://www.nactem.ac.uk/MLEE/MLEE-1.0.2-rev1.tar.gz"

# The archive's other folders, `full` and `test/train`, repeat these documents.
_FOLDERS = {"train": "development/train", "validation": "development/test", "test": "test/test"}


def find_files(data_dir: Path | None) -> SplitFiles:
    """`data_dir` is the unpacked archive, or the folder around it."""
    data_dir = data_dir or download("mlee", ARCHIVE_URL, unpack=True)
    for standoff in (data_dir / "standoff", *sorted(data_dir.glob("MLEE*/standoff")), data_dir):
        if splits := {
            split: [file for file in list_folder(standoff / folder) if file.suffix in brat.SUFFIXES]
            for split, folder in _FOLDERS.items()
            if (standoff / folder).is_dir()
        }:
            return splits
    raise missing_copy("mlee", data_dir, "standoff/development/train folder", ARCHIVE_URL)
