"""RAMS: arguments across sentences (Ebner et al., 2020). Each line labels one of its text's events."""

import re
from collections.abc import Iterator
from typing import Any

from dataset_scripts.formats.json_fields import Fields, check_event_count, convert_rows, unpack
from dataset_scripts.formats.token_offsets import Tokens
from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import PlacedRecords, Reading
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import check_label, check_list

_ROLE_PREFIX = re.compile(r"^evt\d+arg\d+")


def recognises(row: Fields) -> bool:
    return "evt_triggers" in row


def read(rows: Rows, reading: Reading) -> PlacedRecords:
    return merge(convert_rows(_to_record, rows, reading), reading)


def merge(records: PlacedRecords, reading: Reading) -> PlacedRecords:
    """Mark RAMS's records, from any format, as partly labelled, and merge those with one text into the first."""
    merged: dict[str, tuple[str, Record]] = {}
    for place, record in records:
        keys = [record["id"]] if "id" in record else []
        record["meta"] = {"doc_keys": keys, **record.get("meta", {}), "partial_triggers": True}
        _, first = merged.setdefault(record["text"], (place, record))
        if first is not record:
            with reading.row(place):
                check_event_count(len(first["events"]) + len(record["events"]))
                first["events"] += record["events"]
                first["meta"]["doc_keys"] += record["meta"]["doc_keys"]
    yield from merged.values()


def _to_record(row: Fields, place: str, reading: Reading) -> Record:
    tokens = Tokens(row.items("sentences"), place, reading)
    return tokens.record(row["doc_key"], list(_events(row, tokens)), row.pick("source_url"))


def _events(row: Fields, tokens: Tokens) -> Iterator[dict[str, Any]]:
    arguments: dict[str, list[dict[str, Any]]] = {}
    for link in row.items("gold_evt_links"):
        trigger, argument, role = unpack(link, "[trigger, argument, role]", 3)
        start, end = unpack(argument, "[start, end] for an argument", 2)
        role = _ROLE_PREFIX.sub("", check_label(role, "a role"))
        span = tokens.span(start, end, "argument", inclusive=True)
        arguments.setdefault(str(trigger), []).append({"role": role, **span})
    for trigger in row.events("evt_triggers"):
        start, end, types = unpack(trigger, "[start, end, types] for a trigger", 3)
        [weighted] = unpack(check_list(types, "a trigger's types"), "one type for a trigger", 1)
        yield {
            "type": unpack(weighted, "[type, weight]", 2)[0],
            "trigger": tokens.span(start, end, "trigger", inclusive=True),
            "arguments": arguments.pop(str([start, end]), []),
        }
    if arguments:
        raise RolecallError(f'a link starts at {min(arguments)}, which is not in "evt_triggers". Correct or remove it.')
