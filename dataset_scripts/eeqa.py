"""EEQA and PAIE: DyGIE++'s events with a sentence on each line. Offsets still count the document's tokens."""

from dataset_scripts.dygie import read_event
from dataset_scripts.fields import Fields
from dataset_scripts.reading import Reading
from dataset_scripts.tokens import Tokens
from rolecall_core.record import Record
from rolecall_core.values import check_integer


def recognises(row: Fields) -> bool:
    return isinstance(row.get("sentence"), list) and ("s_start" in row or "event" in row)


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    tokens = Tokens([row["sentence"]], place, reading, first=check_integer(row["s_start"], '"s_start"'))
    return tokens.record(row.get("id"), [read_event(event, tokens) for event in row.events("event")])
