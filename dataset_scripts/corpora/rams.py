"""Where RAMS is published, and where a copy keeps its splits."""

from pathlib import Path

from dataset_scripts.io.downloads import download
from dataset_scripts.io.split_folders import SplitFiles, find_json_splits

ARCHIVE_URL = "https://nlp.jhu.edu/rams/RAMS_1.0c.tar.gz"


def find_files(data_dir: Path | None) -> SplitFiles:
    data_dir = data_dir or download("rams", ARCHIVE_URL, unpack=True)
    return find_json_splits("rams", data_dir, ["data", "RAMS*/data"], ARCHIVE_URL)
