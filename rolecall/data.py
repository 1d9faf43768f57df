"""Find the records behind a corpus's name or a path. Nothing here imports torch or datasets."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from dataset_scripts import brat, mlee, records
from dataset_scripts.files import STANDARD_INPUT, PlacedRecords, list_folder, list_names, name_of, read_document
from rolecall_core.checks import check_input
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import show

logger = logging.getLogger("rolecall")


class NamedCorpus(NamedTuple):
    language: str
    read_splits: Callable[[Path | None], dict[str, PlacedRecords]]


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[list[Path]], PlacedRecords]


CORPORA = {"mlee": NamedCorpus(mlee.LANGUAGE, mlee.read_splits)}
FORMATS = {
    "records": Format(records.SUFFIXES, lambda files: chain.from_iterable(map(records.read_records, files))),
    "brat": Format(brat.SUFFIXES, brat.read_brat),
}

_SPLIT_NAMES = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "devel", "development"),
    "test": ("test", "testing"),
}
_SPLIT_OF = {name: split for split, names in _SPLIT_NAMES.items() for name in names}


@dataclass
class Corpus:
    name: str
    language: str | None
    splits: dict[str, list[Record]] = field(repr=False)
    places: dict[str, list[str]] = field(repr=False)  # where each record of `splits` was read

    def split(self, name: str) -> list[Record]:
        """Return one split's records. `dev` means `validation`."""
        split = _SPLIT_OF.get(name.lower(), name)
        if split not in self.splits:
            raise RolecallError(f"{self.name} has no split {show(name)}. Its splits are: {', '.join(self.splits)}.")
        return self.splits[split]


def read_corpus(
    name_or_path: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None = None, format: str | None = None
) -> Corpus:
    """Read and check a named corpus, a file, or a folder. A file, or a folder without splits, is the split `train`."""
    if isinstance(name_or_path, str) and (named := CORPORA.get(name_or_path.lower())):
        if format is not None:
            raise RolecallError(f"{name_or_path} has its own format. Leave out --format, which is for paths.")
        corpus = Corpus(name_or_path.lower(), named.language, {}, {})
        readers = named.read_splits(None if data_dir is None else expand_home(data_dir))
    else:
        path = _corpus_path(name_or_path, data_dir)
        if format is not None and (format := format.lower()) not in FORMATS:
            raise RolecallError(f"There is no format {show(format)}. The formats are: {', '.join(FORMATS)}.")
        corpus = Corpus(name_of(path), None, {}, {})
        readers = {split: _read_split(source, format) for split, source in _find_splits(path, format).items()}
    for split, reader in readers.items():
        corpus.places[split], corpus.splits[split] = _collect(reader)
    if not any(corpus.splits.values()):
        raise RolecallError(f'{corpus.name} holds no records. Give it at least one, such as {{"text": "..."}}.')
    for split in corpus.splits:
        if not corpus.splits[split]:
            logger.warning("The %s split of %s is empty.", split, corpus.name)
    return corpus


def read_inputs(paths: Sequence[Path], *, keep_events: bool) -> Iterator[Record]:
    """Stream the documents to predict on. A wrong path is refused at once, before any document is read."""
    sources = [_find_inputs(Path(path)) for path in paths]
    return chain.from_iterable(_read_inputs(files, keep_events) for files in sources)


def expand_home(path: str | os.PathLike[str]) -> Path:
    """Expand `~`, which no shell does for a path in Python or in a recipe."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (`Path.expanduser` raises on a name such as ~draft.jsonl)


def _corpus_path(name_or_path: str | os.PathLike[str], data_dir: object) -> Path:
    path = expand_home(name_or_path)
    if name_or_path == "" or not (path == STANDARD_INPUT or path.exists()):
        raise RolecallError(
            f"{name_or_path or 'An empty name'} is not a file, a folder or a named corpus ({', '.join(CORPORA)})."
        )
    if data_dir is not None:
        raise RolecallError(f"--data-dir goes with a named corpus ({', '.join(CORPORA)}). Leave it out to read {path}.")
    return path


def _format_of(file: Path, format: str | None) -> str | None:
    """Name a file's format by its suffix. Given a `format`, files of any other have none."""
    suffix = file.suffix.lower()
    return next((name for name in ([format] if format else FORMATS) if suffix in FORMATS[name].suffixes), None)


def _find_splits(path: Path, format: str | None) -> dict[str, Path]:
    """Find the file or sub-folder of each split: `dev.jsonl`, `dev/`, or failing those `news_dev.jsonl`."""
    if not path.is_dir():
        return {"train": path}
    entries = list_folder(path)
    # A brat file is one document, whatever its name.
    sources = [entry for entry in entries if entry.is_dir() or _format_of(entry, format) not in (None, "brat")]
    splits = {}
    for split, names in _SPLIT_NAMES.items():
        found = [source for source in sources if source.stem.lower() in names] or [
            source for source in sources if _splits_named_in(source.stem) == {split}
        ]
        if len(found) > 1:
            raise RolecallError(
                f"{path} has several candidates for the {split} split: {list_names(found)}. "
                f"Keep one, or move them into a folder {path / split} to read them all."
            )
        if found:
            splits[split] = found[0]
    if not splits:
        return {"train": path}
    _report_unread(path, [entry for entry in entries if entry not in splits.values()], "not the file of a split")
    return splits


def _splits_named_in(name: str) -> set[str]:
    return {_SPLIT_OF[word] for word in re.findall("[a-z]+", name.lower()) if word in _SPLIT_OF}


def _read_split(source: Path, format: str | None) -> PlacedRecords:
    if not source.is_dir():
        # Standard input and pipes have no suffix.
        name = format or _format_of(source, None) or (None if source.suffix else "records")
        if name is None:
            raise RolecallError(f"{source}: {source.suffix} files are not read. {_accepted_files()}")
        yield from FORMATS[name].read([source])
        return
    files: dict[str | None, list[Path]] = {}
    for entry in list_folder(source):
        files.setdefault(None if entry.is_dir() else _format_of(entry, format), []).append(entry)
    unread = files.get(None, [])
    if not files.keys() - {None}:
        holds = f"it holds only {list_names(unread)}" if unread else "it is empty"
        raise RolecallError(f"{source} has no file to read: {holds}. {_accepted_files()}")
    if len(files.keys() - {None}) > 1:
        kinds = " and ".join(f"{name} ({list_names(files[name])})" for name in files if name)
        raise RolecallError(f"{source} holds files of several formats: {kinds}. Choose one with --format.")
    name = next(name for name in files if name)
    _report_unread(source, unread, f"not {name} files")
    yield from FORMATS[name].read(files[name])


def _accepted_files() -> str:
    formats = " or ".join(f"{name} ({', '.join(format.suffixes)})" for name, format in FORMATS.items())
    return f"Give {formats}. For a file with another suffix, name its format with --format."


def _report_unread(folder: Path, entries: list[Path], reason: str) -> None:
    if entries := [entry for entry in entries if entry.suffix != ".conf"]:  # brat keeps its settings among the data
        logger.warning("Left unread in %s (%s): %s.", folder, reason, list_names(entries))


def _collect(reader: PlacedRecords) -> tuple[list[str], list[Record]]:
    places: list[str] = []
    collected: list[Record] = []
    first_places: dict[str, str] = {}
    for place, record in reader:
        if "id" in record:
            if record["id"] in first_places:
                raise RolecallError(
                    f"{place}: the id {show(record['id'])} is already used at {first_places[record['id']]}. "
                    "Give each document its own id."
                )
            first_places[record["id"]] = place
        places.append(place)
        collected.append(record)
    return places, collected


def _find_inputs(path: Path) -> list[Path]:
    remedy = "Give .txt or .jsonl files, folders of them, or - for JSON Lines on standard input."
    if path == STANDARD_INPUT:
        return [path]
    if not path.exists():
        raise RolecallError(f"{path} is not a file or a folder. {remedy}")
    if not path.is_dir():
        if path.suffix.lower() not in ("", ".txt", *records.SUFFIXES):
            raise RolecallError(f"{path}: {path.suffix} files are not read. {remedy}")
        return [path]
    files, unread = [], []
    for file in _walk(path):
        if file.suffix.lower() in (".txt", *records.SUFFIXES):
            files.append(file)
        elif file.suffix.lower() not in brat.ANNOTATION_SUFFIXES or not file.with_suffix(".txt").exists():
            unread.append(file)
    if not files:
        raise RolecallError(f"{path} has no file to read. {remedy}")
    _report_unread(path, unread, "neither .txt nor JSON files")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    """Yield the files at any depth. A link to a folder may lead in a circle, so it is yielded and not followed."""
    for entry in list_folder(folder):
        yield from _walk(entry) if entry.is_dir() and not entry.is_symlink() else [entry]


def _read_inputs(files: list[Path], keep_events: bool) -> Iterator[Record]:
    for is_text, run in groupby(files, key=lambda file: file.suffix.lower() == ".txt"):
        values: Iterator[tuple[str, object]]
        if not is_text:
            values = chain.from_iterable(map(records.read_json, run))
        elif keep_events:
            values = brat.read_brat(run)
        else:
            values = (
                (str(file), {"id": str(file), "text": read_document(file).removeprefix("\ufeff")}) for file in run
            )
        for place, value in values:
            yield check_input(value, place, keep_events=keep_events)
