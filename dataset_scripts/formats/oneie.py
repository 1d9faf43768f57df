"""OneIE and TextEE: a sentence or a window on each line, with token offsets whose end is exclusive."""

from typing import Any

from dataset_scripts.formats.json_fields import Fields
from dataset_scripts.formats.token_offsets import Tokens
from dataset_scripts.io.reading import Reading
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, Span
from rolecall_core.values import show


def recognises(row: Fields) -> bool:
    return "tokens" in row and "event_mentions" in row


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    tokens = Tokens([row["tokens"]], place, reading)
    is_sentence = "sent_id" in row or "sentence" in row  # TextEE's windows may hold several
    return tokens.record(
        row.get("wnd_id", "sent_id"), read_events(row, tokens), row.pick("doc_id"), has_sentences=is_sentence
    )


def read_events(row: Fields, tokens: Tokens) -> list[dict[str, Any]]:
    entities = {str(entity["id"]): entity for entity in row.objects("entity_mentions", "an entity")}

    def span(mention: Fields, what: str) -> Span:
        return tokens.span(mention["start"], mention["end"], what, quote=mention.get("text"))

    def argument(mention: Fields) -> dict[str, Any]:
        source = mention if "start" in mention else entities.get(str(mention["entity_id"]))
        if source is None:
            raise RolecallError(
                f'an argument refers to {show(mention["entity_id"])}, which is not among the "entity_mentions". '
                "Add that entity, or remove the argument."
            )
        return {"role": mention["role"], **span(source, "argument")}

    events = [Fields(event, "an event") for event in row.events("event_mentions")]
    return [
        {
            "type": event["event_type"],
            "trigger": span(Fields(event["trigger"], "a trigger"), "trigger"),
            "arguments": [argument(Fields(item, "an argument")) for item in event.items("arguments")],
        }
        for event in events
    ]
