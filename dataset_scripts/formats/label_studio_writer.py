"""Records as Label Studio tasks with pre-annotations, and the labelling config that shows them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dataset_scripts.formats.label_studio import ARGUMENT, ATTRIBUTES, TEXT, TRIGGER
from rolecall_core.errors import RolecallError
from rolecall_core.record import Argument, Event, Record, Span


def task_lines(records: Iterable[Record]) -> Iterator[str]:
    """Yield one JSON array, with a task on each line."""
    yield "["
    for number, record in enumerate(records):
        data = {"id": None, **{key: value for key, value in record.items() if key not in ("events", "invalid")}}
        prediction = {"model_version": "rolecall", "result": list(_results(record))}
        yield (
            ("," if number else "") + "\n" + json.dumps({"data": data, "predictions": [prediction]}, ensure_ascii=False)
        )
    yield "\n]\n"


def labelling_config(records: Sequence[Record]) -> str:
    events = [event for record in records for event in record["events"]]
    return config_for(
        {event["type"] for event in events} or {"Event"},  # to rename
        {argument["role"] for event in events for argument in event["arguments"]},
        {mark for event in events for mark in event.get("attributes", [])},
    )


def config_for(types: Collection[str], roles: Collection[str], attributes: Collection[str]) -> str:
    view = Element("View")
    for name, labels in {TRIGGER: types, ARGUMENT: roles}.items():
        if labels:  # Label Studio rejects a config with an empty list.
            control = SubElement(view, "Labels", name=name, toName=TEXT)
            control.extend(Element("Label", value=label) for label in sorted(labels))
    SubElement(view, "Text", name=TEXT, value="$text")
    if marks := sorted(attributes):
        control = SubElement(view, "Choices", name=ATTRIBUTES, toName=TEXT, perRegion="true", choice="multiple")
        control.extend(Element("Choice", value=mark) for mark in marks)
    indent(view)
    return tostring(view, encoding="unicode")


def _results(record: Record) -> Iterator[dict[str, Any]]:
    """Each event has a region of its own, so that events on one trigger stay apart. They share their arguments'."""
    fillers: dict[tuple[int, int, str], str] = {}
    relations = []
    for number, event in enumerate(record["events"], start=1):
        if (trigger := event["trigger"]) is None:
            raise RolecallError("Label Studio ties arguments to a trigger, and an event has none. Write CSV instead.")
        name = f"event{number}"
        yield _region(name, TRIGGER, "labels", [event["type"]], trigger) | _score(event)
        if marks := event.get("attributes"):
            yield _region(name, ATTRIBUTES, "choices", marks, trigger)
        for argument in event["arguments"]:
            if (key := (argument["start"], argument["end"], argument["role"])) not in fillers:
                fillers[key] = f"argument{len(fillers) + 1}"
                yield _region(fillers[key], ARGUMENT, "labels", [argument["role"]], argument) | _score(argument)
            relations.append({"type": "relation", "from_id": name, "to_id": fillers[key], "direction": "right"})
    yield from relations


def _region(name: str, control: str, kind: str, labels: list[str], span: Span) -> dict[str, Any]:
    value = {"start": span["start"], "end": span["end"], "text": span["text"], kind: labels}
    return {"id": name, "from_name": control, "to_name": TEXT, "type": kind, "value": value}


def _score(item: Event | Argument) -> dict[str, float]:
    return {"score": item["score"]} if "score" in item else {}
