"""Events from what annotation tools store: labelled spans, and arrows from triggers to their arguments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dataset_scripts.formats.quoted_mentions import trimmed_span
from dataset_scripts.io.reading import PlacedRecords, Reading
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.offsets import SpanFinder
from rolecall_core.record import Span
from rolecall_core.schema import label_key
from rolecall_core.values import show

_BOTH_WAYS = (
    "Relations end at {} but also start at it, so all its spans are read as triggers "
    "(if it is no event type, turn these relations round)"
)


@dataclass
class Region:
    span: Span
    labels: list[str]
    is_trigger: bool | None = None  # None where the tool has one list of labels for triggers and arguments
    attributes: list[str] = field(default_factory=list)


class Link(NamedTuple):
    source: str
    target: str
    roles: list[str]  # without any, the target's labels are the roles


@dataclass
class Task:
    place: str
    fields: Mapping[str, Any]  # the record, but for its events
    regions: dict[str, Region]
    links: list[Link]
    blank: set[str]  # the spans of white space, which `regions` lacks

    def __post_init__(self) -> None:
        self.links = [link for link in self.links if link.source not in self.blank and link.target not in self.blank]
        for link in self.links:
            for end in link.source, link.target:
                if end not in self.regions:
                    raise RolecallError(f"a relation ends at {show(end)}, which is no labelled span. Remove it.")


def selected_span(finder: SpanFinder, start: int, end: int, quote: object = None) -> Span | None:
    """Check a span, and trim the white space that a mouse selects with it. A slip of the mouse leaves nothing."""
    if 0 <= start <= end <= len(finder.text) and not finder.text[start:end].strip() and quote is None:
        return None
    span = finder.span({"start": start, "end": end, "text": quote}, "span")
    return trimmed_span(finder.text, span["start"], span["end"])


def link_events(tasks: Iterable[Task], reading: Reading) -> PlacedRecords:
    """A label is an event type if an arrow starts at it in any task, or if no arrow ever touches it."""
    tasks = list(tasks)
    sources = {label_key(label) for task in tasks for link in task.links for label in task.regions[link.source].labels}
    targets = {label_key(label) for task in tasks for link in task.links for label in task.regions[link.target].labels}
    for task in tasks:
        reading.note("Spans left out, as they hold only white space", task.place, len(task.blank))
        starts = {link.source for link in task.links}
        for name, region in task.regions.items():
            if region.is_trigger is None:
                region.is_trigger = any(key in sources or key not in targets for key in map(label_key, region.labels))
                for label in region.labels:
                    if (key := label_key(label)) not in sources and key not in targets:
                        reading.note(f"Spans labelled {show(label)} are never linked, and read as triggers", task.place)
                    elif key in targets and name in starts:
                        reading.note(_BOTH_WAYS.format(show(label)), task.place)
        with reading.row(task.place):
            yield task.place, check_record({**task.fields, "events": _events(task, reading)}, task.place)


def _events(task: Task, reading: Reading) -> list[dict[str, Any]]:
    regions = task.regions
    arguments: dict[str, list[dict[str, Any]]] = {name: [] for name, region in regions.items() if region.is_trigger}
    unlinked = regions.keys() - arguments.keys()
    for source, target, roles in task.links:
        if source not in arguments:
            source, target = target, source  # an arrow drawn from the argument to its trigger
        if source not in arguments:
            ends = " and ".join(show(regions[name].span["text"]) for name in (target, source))
            raise RolecallError(f"a relation joins {ends}, of which neither is a trigger. Draw it from the trigger.")
        if not roles and regions[target].is_trigger:
            raise RolecallError(
                f"a relation ends at the trigger {show(regions[target].span['text'])}, and has no label. "
                "Label the relation with a role, or mark those words as an argument too and end it there."
            )
        arguments[source] += [{"role": role, **regions[target].span} for role in roles or regions[target].labels]
        unlinked.discard(target)
    reading.note("Spans left out, as no relation joins them to a trigger", task.place, len(unlinked))
    return [
        {
            "type": label,
            "trigger": regions[name].span,
            "arguments": found,
            "attributes": regions[name].attributes or None,
        }
        for name, found in arguments.items()
        for label in regions[name].labels
    ]
