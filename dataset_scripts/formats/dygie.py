"""DyGIE++: a document on each line, with offsets that count its tokens, end inclusive."""

from typing import Any

from dataset_scripts.formats.json_fields import Fields, check_event_count, unpack
from dataset_scripts.formats.token_offsets import Tokens
from dataset_scripts.io.reading import Reading
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import check_list


def recognises(row: Fields) -> bool:
    return "doc_key" in row and "sentences" in row and "text" not in row


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    tokens = Tokens(row.items("sentences"), place, reading)
    by_sentence = row.items("events") if reading.needs_labels or "events" in row else []
    events = [event for in_sentence in by_sentence for event in check_list(in_sentence, "a sentence's events")]
    check_event_count(len(events))
    return tokens.record(row["doc_key"], [read_event(event, tokens) for event in events])


def read_event(raw: object, tokens: Tokens) -> dict[str, Any]:
    """Read a trigger, [token, type] or [start, end, type], followed by its arguments, each [start, end, role]."""
    if not (parts := check_list(raw, "an event")):
        raise RolecallError("an event is an empty list. Give it a trigger, [token, type], or remove it.")
    *offsets, event_type = unpack(parts[0], "[token, type] or [start, end, type] for a trigger", 2, 3)
    arguments = [unpack(part, "[start, end, role] for an argument", 3) for part in parts[1:]]
    return {
        "type": event_type,
        "trigger": tokens.span(offsets[0], offsets[-1], "trigger", inclusive=True),
        "arguments": [
            {"role": role, **tokens.span(start, end, "argument", inclusive=True)} for start, end, role in arguments
        ],
    }
