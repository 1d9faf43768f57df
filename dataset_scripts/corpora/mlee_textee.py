"""MLEE as the TextEE benchmark prepares it: one split's files, and lists that regroup their lines into the others."""

from itertools import chain
from pathlib import Path

from dataset_scripts.formats import oneie
from dataset_scripts.formats.detection import open_rows, read_files
from dataset_scripts.formats.json_fields import Fields
from dataset_scripts.io.files import read_lines
from dataset_scripts.io.reading import PlacedRecords, Reading
from dataset_scripts.io.split_folders import SplitFiles, find_json_splits, find_splits, missing_copy
from rolecall_core.values import show

HOME = "https://github.com/ej0cl6/TextEE"

_LIST = ".txt"


def find_files(data_dir: Path | None) -> SplitFiles:
    """`data_dir` has a split's JSON files, or is `splits/NAME` beside them, and has lists of `doc_id`s.

    In that case a split's files are its own list, the other lists, and all the JSON files.
    """
    if data_dir is None:
        raise missing_copy("mlee-textee", None, "", HOME)
    folder = data_dir.resolve()
    if not (folder.parent.name == "splits" and folder.is_dir() and (lists := find_splits(folder, [_LIST]))):
        return find_json_splits("mlee-textee", data_dir, ["split*"], HOME)
    files = [*chain(*lists.values()), *chain(*find_json_splits("mlee-textee", folder.parents[1], [], HOME).values())]
    return {split: list(dict.fromkeys([*own, *files])) for split, own in lists.items()}


def read(files: list[Path], reading: Reading) -> PlacedRecords:
    lists = [_listed(file, reading) for file in files if file.suffix.lower() == _LIST]
    if not lists:
        yield from read_files(files, reading, "oneie")
        return
    own, *others = lists
    elsewhere, found = {name: place for other in others for name, place in other.items()}, set()
    for place, row in chain.from_iterable(open_rows(file, reading, "oneie")[1] for file in files[len(lists) :]):
        with reading.row(place):
            fields = Fields(row, "a row")
            if (name := str(fields["doc_id"])) in own:
                found.add(name)
                yield place, oneie.to_record(fields, place, reading)
            elif name not in elsewhere and files[0] == min(files[: len(lists)]):  # noted once, for all splits
                reading.note("Windows left unread, as no list has their doc_id", place)
    for name, place in own.items():
        if name in elsewhere:
            reading.fault(f"{place}: {show(name)} is also at {elsewhere[name]}. List each document in one split.")
        elif name not in found:
            reading.fault(f"{place}: no window has the doc_id {show(name)}. Correct the list, or restore the files.")


def _listed(file: Path, reading: Reading) -> dict[str, str]:
    """Return the place of each `doc_id` in a list."""
    return {line.strip(): f"{file}, line {number}" for number, line in read_lines(file, reading.encoding)}
