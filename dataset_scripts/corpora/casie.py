"""Where CASIE is published, and how its articles are dealt into splits, of which it has none."""

import logging
import re
import zlib
from pathlib import Path

from dataset_scripts.formats.detection import read_files
from dataset_scripts.io.downloads import download
from dataset_scripts.io.files import list_folder, report_unread
from dataset_scripts.io.reading import PlacedRecords, Reading
from dataset_scripts.io.split_folders import SplitFiles, missing_copy
from rolecall_core.errors import RolecallError

HOME = "https://github.com/Ebiquity/CASIE"
ARCHIVE_URL = f"{HOME}/archive/2c8beef56d48e8de6599891c6a5e0e5f0d82e20c.tar.gz"
ARTICLES = 1000
NUMBERS_CRC = 0x4CB3E8BA  # of the files' numbers, in order and joined by spaces

logger = logging.getLogger("rolecall")

_ARTICLE = re.compile(r"[0-9]+\.json", re.IGNORECASE)
_SPLITS = ("train",) * 8 + ("validation", "test")


def find_files(data_dir: Path | None) -> SplitFiles:
    """`data_dir` is the repository, the folder around it, or its `data` or `annotation` folder."""
    if data_dir is None:
        logger.info("casie comes in a large archive, which is downloaded once. --data-dir needs only data/annotation.")
        data_dir = download("casie", ARCHIVE_URL, unpack=True)
    inside = sorted(data_dir.glob("CASIE*/data/annotation"))
    for folder in (data_dir / "data/annotation", data_dir / "annotation", *inside, data_dir):
        entries = list_folder(folder) if folder.is_dir() else []
        if articles := [entry for entry in entries if _ARTICLE.fullmatch(entry.name)]:
            report_unread(folder, sorted(set(entries) - set(articles)), "not named like an article, such as 4.json")
            return _deal(folder, sorted(articles, key=lambda file: int(file.stem)))
    raise missing_copy("casie", data_dir, "data/annotation folder of numbered JSON files", HOME)


def read(files: list[Path], reading: Reading) -> PlacedRecords:
    for file in files:
        faults = len(reading.faults or ())
        records = list(read_files([file], reading, "casie"))
        if len(records) == 1:
            yield from records
        elif len(reading.faults or ()) == faults:
            reading.fault(f"{file}: the file holds {len(records)} articles, not one. Copy it again from {HOME}.")


def _deal(folder: Path, articles: list[Path]) -> SplitFiles:
    """An article's split follows from its place, so one file more or less would move all those after it."""
    if zlib.crc32(" ".join(file.stem for file in articles).encode()) != NUMBERS_CRC:
        found = "other numbers than" if len(articles) == ARTICLES else f"{len(articles):,} articles, not"
        raise RolecallError(
            f"{folder} has {found} the {ARTICLES:,} of casie, so its splits would be different ones. Copy "
            f"data/annotation again from {ARCHIVE_URL}, or give this folder's path as the dataset to read it unsplit."
        )
    splits: SplitFiles = {}
    for place, file in enumerate(articles):
        splits.setdefault(_SPLITS[place % len(_SPLITS)], []).append(file)
    return splits
