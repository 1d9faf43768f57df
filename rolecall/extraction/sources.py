"""The files behind the inputs, and the kind of each."""

from collections.abc import Iterator
from pathlib import Path

from dataset_scripts.formats import brat
from dataset_scripts.formats.detection import check_format, kind_of
from dataset_scripts.formats.paths import TABLE_SUFFIXES
from dataset_scripts.io.files import list_folder, unzipped
from dataset_scripts.io.split_folders import LOCK_FILE
from rolecall.data.corpus import Location, locate
from rolecall.data.shards import finished_shards, is_output
from rolecall_core.errors import RolecallError

_PLAIN = (*brat.SUFFIXES, "", ".md", ".text")
# The formats that hold no labels, with their suffixes. A file is one document, or with `lines` each of its lines.
TEXT_FORMATS = {"text": _PLAIN, "lines": _PLAIN, "html": (".html", ".htm"), "eml": (".eml",)}
REMEDY = (
    "Give .txt, .html, .eml, .jsonl, .csv, .tsv, .xlsx or .parquet files, folders of them, a Hub dataset's id, or - "
    "for standard input. For any other, add --format."
)

_HUB_FILES = ("dataset_info.json", "dataset_infos.json")


def check_input_format(name: str | None) -> str | None:
    if name is not None and name.lower() in TEXT_FORMATS:
        return name.lower()
    try:
        return check_format(name)
    except RolecallError as error:
        raise RolecallError(f"{error} For texts without labels, also: {', '.join(TEXT_FORMATS)}.") from None


def find_source(name: Location, format: str | None) -> Path:
    path = locate(name, [suffix + packed for suffix in TABLE_SUFFIXES for packed in ("", ".gz")])
    if path is None:
        raise RolecallError(f"{name} is not a file or a folder. {REMEDY}")
    if path.is_file() and (_is_annotation(path) or (path.suffix and not format and not file_kind(path, None))):
        raise RolecallError(f"{path}: {path.suffix} files are not read. {REMEDY}")
    return path


def files_in(path: Path, format: str | None, output: Path | None, unread: list[Path]) -> Iterator[Path]:
    """Yield the files to read, at any depth. A link to a folder may lead in a circle, so it is not followed."""
    if not path.is_dir():
        yield path
    elif is_output(path):
        yield from finished_shards(path)
    else:
        for entry in list_folder(path):
            if entry.is_dir():
                if output is not None and entry.resolve() == output.resolve():
                    continue
                if entry.is_symlink() or is_output(entry):
                    unread.append(entry)
                else:
                    yield from files_in(entry, format, output, unread)
            elif _is_annotation(entry):
                unread += [] if entry.with_suffix(".txt").exists() else [entry]
            elif file_kind(entry, format) and entry.name not in _HUB_FILES and not entry.name.startswith(LOCK_FILE):
                yield entry
            else:
                unread.append(entry)


def file_kind(file: Path, format: str | None) -> str | None:
    """Name the kind that a file's suffix tells: a kind of labelled file, which for .txt is brat, or a text format."""
    suffix = unzipped(file).suffix.lower()
    if format in TEXT_FORMATS:
        return format if suffix in TEXT_FORMATS[format] else None
    marked_up = (kind for kind in ("html", "eml") if format is None and suffix in TEXT_FORMATS[kind])
    return next(marked_up, None) or kind_of(unzipped(file), format)


def _is_annotation(file: Path) -> bool:
    return file.suffix.lower() in brat.ANNOTATION_SUFFIXES
