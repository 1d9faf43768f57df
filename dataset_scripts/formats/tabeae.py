"""TabEAE and DEEIA: a window of tokens on each line, with offsets into it, end exclusive."""

from typing import Any

from dataset_scripts.formats.json_fields import Fields, unpack
from dataset_scripts.formats.token_offsets import Tokens
from dataset_scripts.io.reading import Reading
from rolecall_core.record import Record


def recognises(row: Fields) -> bool:
    return isinstance(row.get("context"), list) and "events" in row and "text" not in row


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    has_sentences = "sents" in row
    tokens = Tokens(row.items("sents") if has_sentences else [row["context"]], place, reading)
    events = [_read_event(Fields(event, "an event"), tokens) for event in row.events("events")]
    return tokens.record(row.get("id"), events, has_sentences=has_sentences)


def _read_event(event: Fields, tokens: Tokens) -> dict[str, Any]:
    start, end, quote = unpack(event["trigger"], "[start, end, text] for a trigger", 3)
    arguments = [unpack(item, "[start, end, text, role] for an argument", 4) for item in event.items("args")]
    return {
        "type": event["event_type"],
        "trigger": tokens.nearby_span(start, end, "trigger", quote),
        "arguments": [
            {"role": role, **tokens.nearby_span(start, end, "argument", quote)} for start, end, quote, role in arguments
        ],
    }
