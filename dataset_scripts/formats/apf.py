"""The LDC's raw ACE files: a text in .sgm, and its labels in .apf.xml."""

import html
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from dataset_scripts.formats.quoted_mentions import quoted_span
from dataset_scripts.io.files import read_document
from dataset_scripts.io.reading import PlacedRecords, Reading
from rolecall_core.checks import MAX_CHARACTERS, check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import Span
from rolecall_core.values import check_integer

SUFFIX = ".apf.xml"

_TAG = re.compile(r"<[^<>]*>")
_MARKS = {"POLARITY": "Negative", "MODALITY": "Other", "GENERICITY": "Generic"}
_VALUES = "Time and value arguments left out, as in the benchmark"


def text_file(labels: Path) -> Path:
    return labels.with_name(labels.name.removesuffix(SUFFIX) + ".sgm")


def read_apf(files: list[Path], reading: Reading) -> PlacedRecords:
    for file in files:
        if file.name.endswith(SUFFIX):
            with reading.row(place := str(file)):
                text = _read_text(text_file(file), reading.encoding)
                events = _read_events(_parse(file), text, place, reading)
                yield place, check_record({"id": file.name.removesuffix(SUFFIX), "text": text, "events": events}, place)


def _read_text(file: Path, encoding: str) -> str:
    """Offsets count all that is not a tag: the header too, and &amp; as five characters."""
    if not file.is_file():
        raise RolecallError(f"its text is missing. Put {file.name} beside it.")
    saved = read_document(file, encoding)
    if len(saved) > MAX_CHARACTERS:
        raise RolecallError(f"{file.name} is over the limit of {MAX_CHARACTERS:,} characters. Split the document.")
    return _TAG.sub("", saved.removeprefix("\ufeff").replace("\r\n", "\n"))


def _parse(file: Path) -> Element:
    try:
        return ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise RolecallError(f"this is not valid XML ({error}). Restore the LDC's file.") from None


def _read_events(root: Element, text: str, place: str, reading: Reading) -> list[dict[str, Any]]:
    entities = {mention.get("ID"): mention for mention in root.iter("entity_mention")}
    values = {mention.get("ID") for tag in ("value_mention", "timex2_mention") for mention in root.iter(tag)}
    events = []
    for event in root.iter("event"):
        if not (event.get("TYPE") and event.get("SUBTYPE")):
            raise RolecallError(f"the event {event.get('ID')} has no TYPE or no SUBTYPE. Add it.")
        marks = [f"{key.capitalize()}={value}" for key, value in _MARKS.items() if event.get(key) == value]
        for mention in event.iter("event_mention"):
            arguments = []
            for argument in mention.iter("event_mention_argument"):
                if (name := argument.get("REFID")) in entities:
                    arguments.append({"role": argument.get("ROLE"), **_span(entities[name], "head", text)})
                elif name in values:
                    reading.note(_VALUES, place)
                else:
                    raise RolecallError(f"{mention.get('ID')} refers to {name}, which the file lacks. Correct REFID.")
            events.append(
                {
                    "type": f"{event.get('TYPE')}.{event.get('SUBTYPE')}",
                    "trigger": _span(mention, "anchor", text),
                    "arguments": arguments,
                    "attributes": marks or None,
                }
            )
    return events


def _span(mention: Element, part: str, text: str) -> Span:
    what, characters = f"the {part} of {mention.get('ID')}", mention.find(f"{part}/charseq")
    if characters is None:
        raise RolecallError(f"{what} is missing. Add it, with its charseq.")
    start, last = (check_integer(characters.get(key), f"{key} of {what}") for key in ("START", "END"))
    there, quote = text[start : last + 1], characters.text or ""
    is_alike = html.unescape(there).split() == html.unescape(quote).split()
    try:
        return quoted_span(text, start, last + 1, there if is_alike else quote, what)
    except RolecallError as error:
        raise RolecallError(f"{error} The file's END is one less, and tags do not count.") from None
