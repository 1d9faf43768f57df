"""EventGraph: a sentence in each row. A span is [texts, offsets], with characters as "start:end", end exclusive."""

import re

from dataset_scripts.formats.json_fields import Fields, unpack
from dataset_scripts.formats.quoted_mentions import cover_pieces
from dataset_scripts.io.reading import Reading
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, Span
from rolecall_core.values import check_list, check_string, show

_OFFSETS = re.compile(r"(\d{1,9}):(\d{1,9})")


def recognises(row: Fields) -> bool:
    event = row.first("events")
    return "text" in row and "event_type" in event and isinstance(event.get("trigger"), list)


def may_be(row: Fields) -> bool:
    """A sentence without events looks the same here as in a file of records."""
    return "sent_id" in row and "id" not in row and row.get("events") == []


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    text = check_string(row["text"], '"text"')

    def span(quotes: object, offsets: object, what: str) -> Span:
        texts = check_list(quotes, f"the texts of the {what}")
        ranges = unpack(offsets, f'a "start:end" for each text of the {what}', len(texts))
        return cover_pieces(text, list(map(_piece, texts, ranges, strict=True)), what, place, reading)

    events = []
    for raw in row.events("events"):
        event = Fields(raw, "an event")
        quotes, offsets = unpack(event["trigger"], "[texts, offsets] for a trigger", 2)
        arguments = [unpack(item, "[texts, offsets, role] for an argument", 3) for item in event.items("arguments")]
        events.append(
            {
                "type": event["event_type"],
                "trigger": span(quotes, offsets, "trigger"),
                "arguments": [{"role": role, **span(texts, at, "argument")} for texts, at, role in arguments],
            }
        )
    meta = {key: value for key, value in row.values.items() if key not in ("sent_id", "text", "events")}
    return check_record({"id": row["sent_id"], "text": text, "events": events, "meta": meta or None}, place)


def _piece(quote: object, offsets: object) -> tuple[int, int, str]:
    match = _OFFSETS.fullmatch(offsets) if isinstance(offsets, str) else None
    if match is None:
        raise RolecallError(f'offsets are written "start:end", such as "9:15", but there is {show(offsets)}.')
    words = quote if isinstance(quote, list) else [quote]  # Files made from OneIE's list a trigger's tokens.
    return int(match[1]), int(match[2]), " ".join(check_string(word, "a span's text") for word in words)
