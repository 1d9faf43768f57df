"""PHEE: effects of drugs in sentences from medical case reports (Sun et al., 2022), with character offsets."""

from collections.abc import Iterator
from typing import Any

from dataset_scripts.formats.json_fields import Fields, unpack
from dataset_scripts.formats.quoted_mentions import cover_pieces
from dataset_scripts.io.reading import Reading
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, Span
from rolecall_core.values import check_integer, check_list, check_string

_MARKS = ("negated", "speculated", "severity")
_NOT_ROLES = {"event_id", "event_type", "entity_id", "text", "start", "trigger", "combination", *_MARKS}


def recognises(row: Fields) -> bool:
    return "context" in row and "annotations" in row


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    text = check_string(row["context"], '"context"')

    def mentions(part: Fields) -> list[Span]:
        quotes = part.items("text")
        starts = unpack(part["start"], 'a "start" for each "text"', len(quotes))
        return [
            cover_pieces(text, _pieces(*pair), part.what, place, reading) for pair in zip(quotes, starts, strict=True)
        ]

    [annotation] = unpack(row["annotations"], 'one item in "annotations"', 1)
    events: list[dict[str, Any]] = []
    for raw in Fields(annotation, "an annotation").events("events"):
        event = Fields(raw, "an event")
        triggers = mentions(Fields(event["trigger"], "trigger"))
        if len(triggers) != 1:
            raise RolecallError(f"an event has {len(triggers)} triggers. Give it one.")
        arguments = [{"role": part.what, **span} for part in _roles(event, "") for span in mentions(part)]
        events.append(
            {"type": event["event_type"], "trigger": triggers[0], "arguments": arguments, "attributes": _marks(event)}
        )
    return check_record({"id": row.get("id"), "text": text, "events": events}, place)


def _roles(parent: Fields, prefix: str) -> Iterator[Fields]:
    """Yield the parts that hold arguments, each named for its role: Treatment, Treatment.Drug, Combination.Drug."""
    for key in parent.values:
        if key not in _NOT_ROLES and key in parent:
            part = Fields(parent[key], prefix + key.capitalize())
            if "text" in part:
                yield part
            yield from _roles(part, f"{part.what}.")
    for combination in parent.objects("combination", "a combination"):
        yield from _roles(combination, "Combination.")


def _pieces(quotes: object, starts: object) -> list[tuple[int, int, str]]:
    texts = [check_string(quote, "a piece of a mention") for quote in check_list(quotes, "a mention")]
    offsets = [check_integer(start, '"start"') for start in unpack(starts, "a start for each piece", len(texts))]
    return [(start, start + len(quote), quote) for start, quote in zip(offsets, texts, strict=True)]


def _marks(event: Fields) -> list[str] | None:
    values = {key.capitalize(): Fields(event[key], f'"{key}"').get("value") for key in _MARKS if key in event}
    return [
        f"{mark}={value}" if isinstance(value, str) else mark for mark, value in values.items() if value is not False
    ] or None
