"""Label Studio's JSON export: tasks whose annotations hold labelled spans and relations."""

from collections.abc import Iterator
from typing import Any

from dataset_scripts.formats.json_fields import Fields
from dataset_scripts.formats.linked_spans import Link, Region, Task, link_events, selected_span
from dataset_scripts.io.json_rows import Rows
from dataset_scripts.io.reading import PlacedRecords, Reading
from rolecall_core.errors import RolecallError
from rolecall_core.offsets import SpanFinder
from rolecall_core.record import CHECKED, credits_a_model
from rolecall_core.values import check_integer, check_label, check_list, check_string, show

# The names of the controls in the labelling config that goes with pre-annotations.
TEXT, TRIGGER, ARGUMENT, ATTRIBUTES = "text", "trigger", "argument", "attributes"


def recognises(row: Fields) -> bool:
    is_task = isinstance(row.get("data"), dict) and ("text" not in row or "annotations" in row)
    return is_task or ("annotation_id" in row and "annotator" in row and "events" not in row)


def read(rows: Rows, reading: Reading) -> PlacedRecords:
    return link_events(_tasks(rows, reading), reading)


def _tasks(rows: Rows, reading: Reading) -> Iterator[Task]:
    for place, raw in rows:
        with reading.row(place):
            task = Fields(raw, "a task")
            if "data" not in task:
                raise RolecallError('the task has no "data". Export as JSON: JSON-MIN leaves out the relations.')
            place += f" (task {show(task['id'])})" if "id" in task else ""
            annotation = _reviewed(task, place, reading)
            if annotation is None and reading.needs_labels:
                reading.note("Tasks left out, as nobody has submitted an annotation", place)
                continue
            with reading.row(place):
                fields = _record_fields(task)
                yield _read_task(place, _as_checked(fields) if annotation else fields, annotation, reading)


def _reviewed(task: Fields, place: str, reading: Reading) -> Fields | None:
    """Predictions, drafts and skipped tasks are no labels."""
    annotations = task.objects("annotations" if "annotations" in task else "completions", "an annotation")
    submitted = [annotation for annotation in annotations if not annotation.get("was_cancelled", "skipped")]
    reading.note(
        "Tasks with several annotations, read as the ground truth or else the latest", place, len(submitted) > 1
    )
    return max(
        reversed(submitted),
        key=lambda annotation: (bool(annotation.get("ground_truth")), str(annotation.get("updated_at", "created_at"))),
        default=None,
    )


def _record_fields(task: Fields) -> dict[str, Any]:
    data = dict(Fields(task["data"], '"data"').values)
    if data.get("text") is None:
        strings = [key for key, value in data.items() if isinstance(value, str)]
        if len(strings) != 1:
            raise RolecallError('the task\'s "data" has no "text". Rename the key that holds the document to "text".')
        data["text"] = data.pop(strings[0])
    return {"id": task.get("id"), **data}


def _as_checked(fields: dict[str, Any]) -> dict[str, Any]:
    """Whoever submits an annotation of a model's labels has checked it."""
    meta = fields.get("meta")
    return {**fields, "meta": {**meta, CHECKED: True}} if isinstance(meta, dict) and credits_a_model(meta) else fields


def _read_task(place: str, fields: dict[str, Any], annotation: Fields | None, reading: Reading) -> Task:
    finder = SpanFinder(check_string(fields["text"], '"text"'))
    results = annotation.objects("result", "a result") if annotation else []
    regions: dict[str, Region] = {}
    links, others, blank = [], [], set()
    for number, result in enumerate(results):
        if result["type"] == "labels":
            name, found = str(result.get("id") or number), _read_region(result, finder)
            if found is None:
                blank.add(name)
            elif (earlier := regions.setdefault(name, found)) is not found:
                raise RolecallError(
                    f"the span {show(found.span['text'])} has labels from two lists, {show(earlier.labels[0])} and "
                    f"{show(found.labels[0])}. Remove one, or mark the words again as a second region."
                )
        elif result["type"] == "relation":
            ends = [str(result["from_id"]), str(result["to_id"])]
            source, target = reversed(ends) if result.get("direction") == "left" else ends
            links.append(Link(source, target, _labels(result, "labels")))
        else:
            others.append(result)
    for result in (result for result in others if str(result.get("id")) not in blank):
        if result["type"] == "choices" and (region := regions.get(str(result.get("id")))):
            region.attributes += _labels(Fields(result["value"], '"value"'), "choices")
        elif str(result.get("id")) not in regions and "start" in Fields(result.get("value") or {}, '"value"'):
            raise RolecallError(
                f"a span has the type {show(result['type'])}, which is not read. Label with <Labels> on a <Text>."
            )
        else:
            reading.note(f"Results of the type {show(result['type'])} left unread", place)
    return Task(place, fields, regions, links, blank)


def _read_region(result: Fields, finder: SpanFinder) -> Region | None:
    value = Fields(result["value"], '"value"')
    start, end = (check_integer(value[key], f'"{key}" of a span') for key in ("start", "end"))
    if isinstance(quote := value.get("text"), str) and _unspaced(quote) == _unspaced(finder.text[start:end]):
        quote = None
    if (span := selected_span(finder, start, end, quote)) is None:
        return None
    if not (labels := _labels(value, "labels")):
        raise RolecallError(f"the span {show(span['text'])} has no label. Give it one, or delete it.")
    return Region(span, labels, {TRIGGER: True, ARGUMENT: False}.get(str(result.get("from_name")).lower()))


def _unspaced(text: str) -> str:
    """The editor respells white space in its quotation, and writes a line break as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())


def _labels(holder: Fields, key: str) -> list[str]:
    return [check_label(label, "a label") for label in check_list(holder.get(key), f'"{key}"')]
