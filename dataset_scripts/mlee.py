"""MLEE: biomedical events in 262 PubMed abstracts (Pyysalo et al., 2012), in brat standoff."""

from pathlib import Path

from dataset_scripts import brat
from dataset_scripts.files import PlacedRecords, list_folder
from rolecall_core.errors import RolecallError

LANGUAGE = "en"
ARCHIVE_URL = "https://www.nactem.ac.uk/MLEE/MLEE-1.0.2-rev1.tar.gz"

# The archive's other folders, `full` and `test/train`, repeat these documents.
_FOLDERS = {"train": "development/train", "validation": "development/test", "test": "test/test"}


def read_splits(data_dir: Path | None) -> dict[str, PlacedRecords]:
    """Return a reader for each split in the unpacked archive. `data_dir` is that folder, or the one around it."""
    remedy = f"Download {ARCHIVE_URL}, unpack it, and name that folder with --data-dir (data_dir= in Python)."
    if data_dir is None:
        raise RolecallError(f"mlee is read from a local copy. {remedy}")
    if not data_dir.is_dir():
        raise RolecallError(f"{data_dir} is not a folder. {remedy}")
    for standoff in (data_dir / "standoff", *sorted(data_dir.glob("MLEE*/standoff")), data_dir):
        folders = {split: standoff / folder for split, folder in _FOLDERS.items() if (standoff / folder).is_dir()}
        if folders:
            return {split: _read_folder(folder) for split, folder in folders.items()}
    raise RolecallError(f"{data_dir} does not hold MLEE: it has no standoff/development/train folder. {remedy}")


def _read_folder(folder: Path) -> PlacedRecords:
    return brat.read_brat(file for file in list_folder(folder) if file.suffix in brat.SUFFIXES)
