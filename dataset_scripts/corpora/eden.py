"""EDEN: events in Norwegian news (Touileb et al., 2024). Its files are taken to be in EventGraph's format."""

from pathlib import Path

from dataset_scripts.io.split_folders import SplitFiles, find_json_splits, missing_copy

HOME = "https://github.com/ltgoslo/Event-Detection-for-Norwegian-EDEN-"


def find_files(data_dir: Path | None) -> SplitFiles:
    if data_dir is None:
        raise missing_copy("eden", None, "", HOME)
    return find_json_splits("eden", data_dir, ["data", "*", "*/*"], HOME)
