"""Where WikiEvents is published, and where a copy keeps its splits."""

from pathlib import Path

from dataset_scripts.io.downloads import download_splits
from dataset_scripts.io.split_folders import SplitFiles, find_json_splits

BASE_URL = "https://gen-arg-data.s3.us-east-2.amazonaws.com/wikievents/data"


def find_files(data_dir: Path | None) -> SplitFiles:
    if data_dir is None:
        return download_splits("wikievents", BASE_URL + "/{}.jsonl")
    return find_json_splits("wikievents", data_dir, ["data", "data/wikievents"], BASE_URL + "/train.jsonl")
