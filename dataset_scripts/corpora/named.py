"""The corpora that load by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dataset_scripts.corpora import ace05, casie, eden, mlee, mlee_textee, phee, rams, wikievents
from dataset_scripts.formats import brat
from dataset_scripts.formats.detection import read_files
from dataset_scripts.formats.rams import merge
from dataset_scripts.io.reading import Reader
from dataset_scripts.io.split_folders import SplitFiles


class NamedCorpus(NamedTuple):
    language: str
    find_files: Callable[[Path | None], SplitFiles]  # in a local copy, or without one by downloading them
    read: Reader
    credit: str


_MLEE = "MLEE, by Pyysalo, Ohta, Miwa, Cho, Tsujii and Ananiadou (Bioinformatics, 2012), under CC BY-NC-SA 3.0"

CORPORA = {
    "ace05": NamedCorpus(
        "en",
        ace05.find_files,
        ace05.read,
        "ACE 2005 (LDC2006T06), labelled and licensed by the Linguistic Data Consortium",
    ),
    "casie": NamedCorpus(
        "en", casie.find_files, casie.read, "CASIE, labelled for Satyapanich, Ferraro and Finin (AAAI 2020)"
    ),
    "eden": NamedCorpus(
        "no", eden.find_files, partial(read_files, format="eventgraph"), "EDEN, by Touileb et al. (LREC-COLING 2024)"
    ),
    "mlee": NamedCorpus("en", mlee.find_files, brat.read_brat, _MLEE),
    "mlee-textee": NamedCorpus(
        "en", mlee_textee.find_files, mlee_textee.read, f"{_MLEE}, as prepared for TextEE by Huang et al."
    ),
    "phee": NamedCorpus("en", phee.find_files, read_files, "PHEE, by Sun et al. (EMNLP 2022), under the MIT licence"),
    "rams": NamedCorpus(
        "en",
        rams.find_files,
        lambda files, reading: merge(read_files(files, reading), reading),
        "RAMS, labelled by crowd workers for Ebner, Xia, Culkin, Rawlins and Van Durme (ACL 2020), under CC BY-SA 4.0",
    ),
    "wikievents": NamedCorpus(
        "en", wikievents.find_files, read_files, "WikiEvents, by Li, Ji and Han (NAACL 2021), released for research"
    ),
}
