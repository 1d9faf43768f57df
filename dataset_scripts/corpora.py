"""The corpora that load by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dataset_scripts import ace05, brat, eden, mlee, phee, rams, wikievents
from dataset_scripts.folders import SplitFiles
from dataset_scripts.formats import read_files
from dataset_scripts.reading import Reader


class NamedCorpus(NamedTuple):
    language: str
    find_files: Callable[[Path | None], SplitFiles]  # in a local copy, or without one by downloading them
    read: Reader


CORPORA = {
    "ace05": NamedCorpus("en", ace05.find_files, ace05.read),
    "eden": NamedCorpus("no", eden.find_files, partial(read_files, format="eventgraph")),
    "mlee": NamedCorpus("en", mlee.find_files, brat.read_brat),
    "phee": NamedCorpus("en", phee.find_files, read_files),
    "rams": NamedCorpus("en", rams.find_files, lambda files, reading: rams.merge(read_files(files, reading), reading)),
    "wikievents": NamedCorpus("en", wikievents.find_files, read_files),
}
