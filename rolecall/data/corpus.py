"""Find the records behind a corpus's name, a path or a Hub id. Only a download imports datasets."""

import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from dataset_scripts.corpora.named import CORPORA
from dataset_scripts.formats import paths
from dataset_scripts.formats.detection import check_format, kind_of, read_files
from dataset_scripts.io.downloads import download_from_hub
from dataset_scripts.io.files import STANDARD_INPUT, name_of, unzipped
from dataset_scripts.io.reading import Reading, list_faults
from dataset_scripts.io.split_folders import SPLIT_OF, SplitFiles
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import show

from .shards import finished_shards, is_output

logger = logging.getLogger("rolecall")

Location = str | os.PathLike[str]

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass
class Corpus:
    name: str
    language: str | None
    splits: dict[str, list[Record]] = field(repr=False)
    places: dict[str, list[str]] = field(repr=False)  # where each record of `splits` was read
    faults: list[str] = field(default_factory=list, repr=False)  # why the documents that `splits` lacks were left out
    broken_files: int = 0  # how many of the faults left the rest of a file unread

    def split(self, name: str) -> list[Record]:
        """Return one split's records. `dev` means `validation`."""
        split = SPLIT_OF.get(name.lower(), name)
        if split not in self.splits:
            raise RolecallError(f"{self.name} has no split {show(name)}. Its splits are: {', '.join(self.splits)}.")
        return self.splits[split]

    def records(self) -> list[Record]:
        """Return the records of all splits."""
        return list(chain.from_iterable(self.splits.values()))


def read_corpus(
    name_or_path: Location,
    data_dir: Location | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    *,
    keep_faults: bool = False,
    unique_ids: bool = True,
    respell: bool = True,
    lenient: bool = False,
) -> Corpus:
    """Read and check a corpus. A file, or a folder without splits, is the split `train`.

    Faulty rows are an error, or with `keep_faults` are left out and listed in the result. With `respell`, each
    label gets its commonest spelling in all splits. `lenient` is as in `check_record`.
    """
    faults: list[str] = []
    reading, format = Reading(encoding, faults=faults, lenient=lenient), check_format(format)
    if name := corpus_name(name_or_path):
        if format is not None:
            raise RolecallError(f"{name_or_path} has its own format. Leave out --format, which is for paths.")
        language, find_files, read, _ = CORPORA[name]
        corpus = Corpus(name, language, {}, {}, faults)
        files = find_files(None if data_dir is None else expand_home(data_dir))
    else:
        if data_dir is not None:
            raise RolecallError(
                f"--data-dir goes with a named corpus ({', '.join(CORPORA)}). Leave it out to read {name_or_path}."
            )
        corpus = Corpus(name_of(expand_home(name_or_path)), None, {}, {}, faults)
        files, read = _find_files(name_or_path, format), partial(read_files, format=format)
    for split, in_split in files.items():
        corpus.places[split], corpus.splits[split] = reading.collect(read(in_split, reading), unique_ids=unique_ids)
    if respell:
        placed = (zip(corpus.places[split], records, strict=True) for split, records in corpus.splits.items())
        reading.spellings.unify(list(chain.from_iterable(placed)))
    corpus.broken_files = reading.broken_files
    reading.report_notes()
    if faults and not keep_faults:
        raise RolecallError(list_faults(faults))
    if not faults:
        _check_not_empty(corpus, has_notes=bool(reading.notes))
    return corpus


def read_split(
    path: Location,
    format: str | None = None,
    encoding: str = "utf-8",
    *,
    unique_ids: bool = True,
    lenient: bool = False,
) -> list[Record]:
    """Labels keep their spelling, since the scorer respells gold and predictions together."""
    splits = read_corpus(path, None, format, encoding, unique_ids=unique_ids, respell=False, lenient=lenient).splits
    if len(splits) > 1:
        raise RolecallError(
            f"{path} holds several splits ({', '.join(splits)}), and one is needed. "
            "Name one file, or write one with `rolecall convert --split`."
        )
    return next(iter(splits.values()), [])


def read_predictions(path: Location) -> list[Record]:
    return read_split(path, lenient=True)


def corpus_name(name_or_path: Location) -> str | None:
    """A `Path` is never a name, so a folder called like a corpus can still be read."""
    return name_or_path.lower() if isinstance(name_or_path, str) and name_or_path.lower() in CORPORA else None


def expand_home(path: Location) -> Path:
    """Expand `~`, which no shell does for a path in Python or in a recipe."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (`Path.expanduser` raises on a name such as ~draft.jsonl)


def _find_files(name_or_path: Location, format: str | None) -> SplitFiles:
    path = locate(name_or_path, paths.TABLE_SUFFIXES)
    if path is None:
        raise RolecallError(
            f"{name_or_path or 'An empty name'} is not a file, a folder or a named corpus ({', '.join(CORPORA)})."
        )
    return {"train": finished_shards(path)} if is_output(path) else paths.find_files(path, format)


def locate(name_or_path: Location, suffixes: Iterable[str]) -> Path | None:
    """Return a path that exists, or the folder into which a Hub dataset's files with these suffixes were fetched."""
    path = expand_home(name_or_path)
    if name_or_path != "" and (path == STANDARD_INPUT or path.exists()):
        return path
    # What starts in a local folder, or ends as a data file does, is a mistyped path: the Hub is not asked for it.
    is_local = path.parent.is_dir() or kind_of(unzipped(path), None) is not None
    if isinstance(name_or_path, str) and _HUB_ID.fullmatch(name_or_path) and not is_local:
        return download_from_hub(name_or_path, suffixes)
    return None


def _check_not_empty(corpus: Corpus, *, has_notes: bool) -> None:
    if not any(corpus.splits.values()):
        remedy = "Review some of its tasks first." if has_notes else 'Give it at least one, such as {"text": "..."}.'
        raise RolecallError(f"{corpus.name} holds no records. {remedy}")
    for split, records in corpus.splits.items():
        if not records:
            logger.warning("The %s split of %s is empty.", split, corpus.name)
