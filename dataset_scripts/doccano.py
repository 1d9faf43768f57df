"""doccano's "JSONL(relation)" export: a text on each line, with `entities` and `relations`."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from dataset_scripts.fields import Fields
from dataset_scripts.json_rows import Rows
from dataset_scripts.linked_spans import Link, Region, Task, link_events, selected_span
from dataset_scripts.reading import PlacedRecords, Reading
from rolecall_core.offsets import SpanFinder
from rolecall_core.values import check_integer, check_label, check_string

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_INSIDE_WORD = re.compile(r"(?<=\w)\w")
_OWN_KEYS = ("id", "text", "entities", "relations", "comments")
_UNLABELLED = (
    "Texts without labels left out, as doccano does not say if they were reviewed "
    "(to keep them, export only approved documents and add --format doccano-approved)"
)


def recognises(row: Fields) -> bool:
    has_keys = "text" in row and "entities" in row and "relations" in row and "events" not in row
    return has_keys and (not row["entities"] or "start_offset" in row.first("entities").values)


def read(rows: Rows, reading: Reading, *, approved: bool = False) -> PlacedRecords:
    return link_events(_tasks(rows, reading, approved), reading)


def _tasks(rows: Rows, reading: Reading, approved: bool) -> Iterator[Task]:
    for place, raw in rows:
        with reading.row(place):
            row = Fields(raw, "a row")
            if row.items("entities") or approved or not reading.needs_labels:
                yield _read_task(row, place, reading)
            else:
                reading.note(_UNLABELLED, place)


def _read_task(row: Fields, place: str, reading: Reading) -> Task:
    finder = SpanFinder(check_string(row["text"], '"text"'))
    # The editor counts as JavaScript does, where most emoji are two units long.
    wide = [match.start() + earlier for earlier, match in enumerate(_TWO_UNITS.finditer(finder.text))]
    regions = {}
    for entity in row.objects("entities", "an entity"):
        units = [check_integer(entity[key], f'"{key}"') for key in ("start_offset", "end_offset")]
        start, end = (offset - bisect_left(wide, offset) for offset in units)
        reading.note(
            "Spans whose offsets were read as UTF-16 units, where an emoji counts twice", place, end != units[1]
        )
        span = selected_span(finder, start, end)
        # The export quotes no span, so this is the only sign of a text that was changed after labelling.
        is_cut = any(_INSIDE_WORD.match(finder.text, at) for at in (start, end))
        reading.note("Spans that start or end inside a word (check that the text is as it was labelled)", place, is_cut)
        regions[str(entity["id"])] = Region(span, [check_label(entity["label"], "a label")])
    links = [
        Link(str(relation["from_id"]), str(relation["to_id"]), [check_label(relation["type"], "a relation's type")])
        for relation in row.objects("relations", "a relation")
    ]
    meta = {key: value for key, value in row.values.items() if key not in _OWN_KEYS}
    return Task(place, {"id": row.get("id"), "text": finder.text, "meta": meta or None}, regions, links)
