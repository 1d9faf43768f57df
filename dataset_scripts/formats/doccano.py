"""doccano's "JSONL(relation)" export: a text on each line, with `entities` and `relations`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby

from dataset_scripts.formats.doccano_offsets import Counting, as_graphemes, as_units, count_misfits, cuts_word
from dataset_scripts.formats.json_fields import Fields
from dataset_scripts.formats.linked_spans import Link, Region, Task, link_events, selected_span
from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import PlacedRecords, Reading
from rolecall_core.errors import RolecallError
from rolecall_core.offsets import SpanFinder
from rolecall_core.values import check_integer, check_label, check_string, show

_MOVED: dict[Callable[[str], Counting], str] = {
    as_units: "Spans whose offsets were read as UTF-16 units, where an emoji counts twice",
    as_graphemes: "Spans whose offsets were read as graphemes, where CRLF counts once, as that fits the words",
}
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
    for _, in_file in groupby(rows, lambda row: row[0].rpartition(", line ")[0]):
        export = list(in_file)
        counting = min(_MOVED, key=lambda counting: sum(_misfits(raw, counting) for _, raw in export))
        for place, raw in export:
            with reading.row(place):
                row = Fields(raw, "a row")
                if row.items("entities") or approved or not reading.needs_labels:
                    yield _read_task(row, place, reading, counting)
                else:
                    reading.note(_UNLABELLED, place)


def _misfits(raw: object, counting: Callable[[str], Counting]) -> int:
    with suppress(RolecallError):  # The row's fault is reported when it is read.
        row = Fields(raw, "a row")
        convert = counting(text := check_string(row["text"], '"text"'))
        return sum(count_misfits(text, *map(convert, _offsets(entity))) for entity in row.objects("entities", ""))
    return 0


def _offsets(entity: Fields) -> list[int]:
    return [check_integer(entity[key], f'"{key}"') for key in ("start_offset", "end_offset")]


def _read_task(row: Fields, place: str, reading: Reading, counting: Callable[[str], Counting]) -> Task:
    finder = SpanFinder(check_string(row["text"], '"text"'))
    convert, regions, blank = counting(finder.text), {}, set()
    for entity in row.objects("entities", "an entity"):
        start, end = map(convert, given := _offsets(entity))
        reading.note(_MOVED[counting], place, end != given[1])
        if (name := str(entity["id"])) in regions:
            raise RolecallError(f"two entities have the id {show(name)}. Give each its own.")
        if (span := selected_span(finder, start, end)) is None:
            blank.add(name)
            continue
        # The export quotes no span, so this is the only sign of a text that was changed after labelling.
        is_cut = cuts_word(finder.text, start) or cuts_word(finder.text, end)
        reading.note("Spans that start or end inside a word (check that the text is as it was labelled)", place, is_cut)
        regions[name] = Region(span, [check_label(entity["label"], "a label")])
    links = [
        Link(str(relation["from_id"]), str(relation["to_id"]), [check_label(relation["type"], "a relation's type")])
        for relation in row.objects("relations", "a relation")
    ]
    meta = {key: value for key, value in row.values.items() if key not in _OWN_KEYS}
    return Task(place, {"id": row.get("id"), "text": finder.text, "meta": meta or None}, regions, links, blank)
