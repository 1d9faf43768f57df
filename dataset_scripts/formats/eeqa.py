"""EEQA and PAIE: DyGIE++'s events with a sentence on each line. Offsets still count the document's tokens."""

from dataset_scripts.formats.dygie import read_event
from dataset_scripts.formats.json_fields import Fields
from dataset_scripts.formats.token_offsets import Tokens
from dataset_scripts.io.reading import Reading
from rolecall_core.record import Record
from rolecall_core.values import check_integer


def recognises(row: Fields) -> bool:
    return isinstance(row.get("sentence"), list) and ("s_start" in row or "event" in row)


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    tokens = Tokens([row["sentence"]], place, reading, first=check_integer(row["s_start"], '"s_start"'))
    return tokens.record(row.get("id"), [read_event(event, tokens) for event in row.events("event")])
