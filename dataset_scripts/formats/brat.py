"""brat standoff: a .txt file for each document, with its labels in .ann, or in .a1 and .a2."""

import logging
from collections.abc import Iterable
from pathlib import Path

from dataset_scripts.formats.brat_lines import Standoff
from dataset_scripts.io.files import list_names, read_document
from dataset_scripts.io.reading import DISCONTINUOUS, PlacedRecords, Reading
from rolecall_core.checks import MAX_CHARACTERS, check_record
from rolecall_core.errors import RolecallError

ANNOTATION_SUFFIXES = (".ann", ".a1", ".a2")
SUFFIXES = (".txt", *ANNOTATION_SUFFIXES)
UNLABELLED_SUFFIXES = (".txt", ".a1")  # An .a1 file holds only entities.

logger = logging.getLogger("rolecall")


def read_brat(files: Iterable[Path], reading: Reading) -> PlacedRecords:
    """Yield a record for each document that `files` belong to. Any one of a document's files stands for all."""
    documents: dict[Path, dict[str, Path]] = {}
    for file in files:
        documents.setdefault(file.with_suffix(""), {})[file.suffix.lower()] = file
    for stem, known in documents.items():
        beside = {suffix: Path(f"{stem}{suffix}") for suffix in SUFFIXES if suffix not in known}
        known |= {suffix: file for suffix, file in beside.items() if file.is_file()}
    if documents and all(known.keys() <= set(UNLABELLED_SUFFIXES) for known in documents.values()):
        raise _without_labels([next(iter(known.values())) for known in documents.values()])
    events, without_returns = 0, []
    for stem, known in documents.items():
        with reading.row():
            text_file, annotation_files = _find_files(stem, known)
            standoff = Standoff(annotation_files, reading.encoding)
            saved = read_document(text_file, reading.encoding)
            text = _text_as_annotated(saved, standoff)
            if text.count("\r") < saved.count("\r"):
                without_returns.append(text_file)
            place, found = str(annotation_files[-1]), standoff.events(text)
            events += len(found)
            for fault in standoff.faults:
                reading.fault(fault)
            if not standoff.faults:
                reading.note(DISCONTINUOUS, place, len(standoff.discontinuous))
                yield place, check_record({"id": stem.name, "text": text, "events": found}, place)
    if without_returns:
        logger.warning(
            "Read with LF line ends, because the offsets do not count the carriage returns: %s.",
            list_names(without_returns),
        )
    if documents and not events and not reading.faults:
        logger.warning(
            "The brat files in %s hold no events (lines such as E1). Entities and relations alone are not read.",
            next(iter(documents)).parent,
        )


def _text_as_annotated(saved: str, standoff: Standoff) -> str:
    """Return the form of the text that all the offsets fit, or else the text as saved.

    brat counts a byte-order mark and carriage returns, but an editor or git may have added them since.
    """
    text = saved.removeprefix("\ufeff")
    if len(text) > MAX_CHARACTERS:
        return text
    return next(filter(standoff.fits, (text, saved, text.replace("\r\n", "\n"))), text)


def _find_files(stem: Path, known: dict[str, Path]) -> tuple[Path, list[Path]]:
    """Return a document's text file and its annotation files."""
    found = dict(known)
    text_file = found.pop(".txt", None)
    if text_file is None:
        raise RolecallError(f"{next(iter(known.values()))}: its text is missing. Put {stem.name}.txt beside it.")
    if ".ann" in found and ".a2" in found:
        raise RolecallError(f"{text_file}: both {stem.name}.ann and {stem.name}.a2 label this text. Keep one.")
    if ".ann" not in found and ".a2" not in found:
        missing = f"{stem.name}.a2" if found else f"{stem.name}.ann"
        raise RolecallError(
            f"{text_file}: there is no {missing} beside it, so its events are unknown.\n"
            f"If the text has no events, add an empty {missing}. If it has not been labelled, leave it out."
        )
    return text_file, [found[suffix] for suffix in (".a1", ".a2", ".ann") if suffix in found]


def _without_labels(files: list[Path]) -> RolecallError:
    return RolecallError(
        f"{files[0] if len(files) == 1 else files[0].parent}: this is text without labels, as there is no .ann or .a2 "
        "file. Give labelled data, such as a table with the columns text, type, trigger, role and argument.\n"
        "If this is such a table, or JSON Lines, add --format csv or --format records. "
        "To find events in it with a trained model, use `rolecall extract`."
    )
