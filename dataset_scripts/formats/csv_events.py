"""The events that the rows of labelled CSV build up, one argument at a time."""

import json
from collections.abc import Mapping

from dataset_scripts.formats.csv_spans import RowSpans
from dataset_scripts.io.label_spellings import Spellings
from rolecall_core.errors import RolecallError
from rolecall_core.quoted_events import is_unplaced
from rolecall_core.record import Argument, Event
from rolecall_core.schema import label_key
from rolecall_core.values import check_label, check_score, show

_EVENT_COLUMNS = {"type", "trigger", "trigger_start", "trigger_end"}
_ARGUMENT_COLUMNS = {"role", "argument", "argument_start", "argument_end"}


class RowEvents:
    """One document's events, as its rows add to them."""

    def __init__(self, text: str, spellings: Spellings, *, lenient: bool = False) -> None:
        self._spellings = spellings
        self.found: list[Event] = []
        self._spans = RowSpans(text, lenient=lenient)
        self._by_id: dict[str, Event] = {}
        self._by_trigger: dict[str, list[Event]] = {}
        self._above: Event | None = None

    def add(self, cells: Mapping[str, str], place: str) -> None:
        name = cells.get("event_id", "").strip()
        above, self._above = self._above, None
        if cells.keys() & _EVENT_COLUMNS:
            event = self._place(read := self._read_event(cells), name)
            if event is not read:
                self._spellings.add(("type", read["type"]), place)
        elif not cells.keys() & _ARGUMENT_COLUMNS:
            return
        elif known := self._by_id.get(name) if name else above:
            event = known
        else:
            raise RolecallError("the row has an argument, but no event. Fill in its type and trigger.")
        self._above = event
        if marks := _read_attributes(cells.get("attributes", "")):
            event["attributes"] = list(dict.fromkeys([*event.get("attributes", []), *marks]))
        if "event_score" in cells:
            event["score"] = check_score(cells["event_score"].replace(",", "."))
        if cells.keys() & _ARGUMENT_COLUMNS:
            event["arguments"].append(self._read_argument(cells))

    def _read_event(self, cells: Mapping[str, str]) -> Event:
        if "type" not in cells:
            filled = ", ".join(sorted(cells.keys() & (_EVENT_COLUMNS | _ARGUMENT_COLUMNS)))
            raise RolecallError(f'the row has no "type". Give it one, or for no event also empty {filled}.')
        event_type = check_label(cells["type"], 'the "type"')
        event = Event(type=event_type, trigger=self._spans.span(cells, "trigger"), arguments=[])
        if event["trigger"] is None and "sentence" not in cells:
            raise RolecallError('the event has no "trigger". Give its words, or for no event leave "type" empty.')
        if "sentence" in cells and (event["trigger"] is None or is_unplaced(event["trigger"])):
            event["sentence"] = list(self._spans.sentence(cells["sentence"]))
        return event

    def _place(self, event: Event, name: str) -> Event:
        """Return the event that earlier rows began, or else add this one."""
        alike = self._by_trigger.setdefault(key := _identity(event), [])
        if name in self._by_id:
            if _identity(self._by_id[name]) != key:
                raise RolecallError(
                    f"another row of event_id {show(name)} has a different type or trigger. "
                    "Correct all of the event's rows, or give this one a new event_id."
                )
            return self._by_id[name]
        if alike and not name:
            if len(alike) > 1:
                raise RolecallError("several events have this type and trigger. Say which one under event_id.")
            return alike[0]
        if name:
            self._by_id[name] = event
        alike.append(event)
        self.found.append(event)
        return event

    def _read_argument(self, cells: Mapping[str, str]) -> Argument:
        role, span = check_label(cells.get("role"), 'the "role" of the argument'), self._spans.span(cells, "argument")
        if span is None:
            raise RolecallError(f'the role {show(role)} has no "argument". Give its words, or empty the role.')
        argument: Argument = {"role": role, **span}
        if "argument_score" in cells:
            argument["score"] = check_score(cells["argument_score"].replace(",", "."))
        return argument


def _identity(event: Event) -> str:
    return repr((label_key(event["type"]), event["trigger"], event.get("sentence")))


def _read_attributes(cell: str) -> list[str]:
    """Marks are separated by |, or written as a JSON list where they hold one."""
    if not cell.startswith("["):
        return [mark.strip() for mark in cell.split("|") if mark.strip()]
    try:
        return [check_label(mark, "an attribute") for mark in json.loads(cell)]
    except ValueError, RecursionError:
        raise RolecallError(f"the attributes {show(cell)} are no JSON list of names. Separate them with |.") from None
