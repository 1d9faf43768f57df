"""Where PHEE is published, and where a copy keeps its splits."""

from pathlib import Path

from dataset_scripts.io.downloads import download_splits
from dataset_scripts.io.split_folders import SplitFiles, find_json_splits

BASE_URL = "https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/json"


def find_files(data_dir: Path | None) -> SplitFiles:
    if data_dir is None:
        return download_splits("phee", BASE_URL + "/{}.json")
    return find_json_splits("phee", data_dir, ["json", "data/json"], BASE_URL + "/train.json")
