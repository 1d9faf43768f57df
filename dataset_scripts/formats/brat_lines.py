"""The lines of brat's annotation files, and the events that they describe."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dataset_scripts.io.files import read_lines
from rolecall_core.checks import MAX_CHARACTERS, MAX_EVENTS
from rolecall_core.errors import RolecallError
from rolecall_core.offsets import describe_mismatch
from rolecall_core.record import Event, Span, span_at
from rolecall_core.values import show

_MENTION = re.compile(r"\S+\s+\S+\s+(\d{1,9} +\d{1,9}(?:; ?\d{1,9} +\d{1,9})*)(?:\t| +)(.+)")
# Relations, equivalences, normalisations and notes say nothing about events.
_OTHER_LINE = re.compile(r"[RN]\w*\d\s|[*#]")
_BREAKS_AS_SPACES = str.maketrans("\r\n\t", "   ")


class _Mention(NamedTuple):
    place: str
    parts: list[tuple[int, int]]
    quote: str

    def matches(self, text: str) -> bool:
        """The quote joins the parts with spaces, and cannot hold a line break."""
        if not all(start <= end <= len(text) for start, end in self.parts):
            return False
        found = " ".join(text[start:end] for start, end in self.parts).translate(_BREAKS_AS_SPACES)
        quote = self.quote.translate(_BREAKS_AS_SPACES)
        return found in (quote, quote.rstrip())


class _EventLine(NamedTuple):
    place: str
    type: str
    trigger: str
    arguments: list[tuple[str, str]]  # (role, id)


class Standoff:
    """The annotations of one document."""

    def __init__(self, files: list[Path], encoding: str) -> None:
        self.faults: dict[str, None] = {}  # in order, and each once
        self.discontinuous: set[str] = set()  # the ids of such spans among those that `events` used
        self._mentions: dict[str, _Mention] = {}
        self._events: dict[str, _EventLine] = {}
        self._marks: list[tuple[str, str, str]] = []  # (place, id, attribute)
        for file in files:
            for number, line in read_lines(file, encoding):
                with self._line():
                    self._add(line.lstrip(), f"{file}, line {number}")
                if len(self._events) > MAX_EVENTS:
                    raise RolecallError(
                        f"{file}, line {number}: this event is over the limit of {MAX_EVENTS:,}. Split the document."
                    )

    def fits(self, text: str) -> bool:
        """Whether every span is at its offsets in the text."""
        return all(mention.matches(text) for mention in self._mentions.values())

    def events(self, text: str) -> list[Event]:
        """Return the events in file order."""
        if len(text) > MAX_CHARACTERS:
            return []  # The text was not read to its end, and `check_record` refuses it.
        events: dict[str, Event] = {}
        for name, line in self._events.items():
            event = events[name] = Event(type=line.type, trigger=None, arguments=[])
            with self._line():
                event["trigger"] = self._span(line.trigger, text, line.place)
            for role, of in line.arguments:
                with self._line():
                    event["arguments"].append({"role": role, **self._span(of, text, line.place)})
        for place, name, attribute in self._marks:
            if name in events:
                events[name].setdefault("attributes", []).append(attribute)
            elif name.startswith("E"):
                self.faults[str(_undefined(name, place))] = None
        return list(events.values())

    @contextmanager
    def _line(self) -> Iterator[None]:
        try:
            yield
        except RolecallError as error:
            self.faults[str(error)] = None

    def _add(self, line: str, place: str) -> None:
        name, *fields = line.split()
        if earlier := self._mentions.get(name) or self._events.get(name):
            raise RolecallError(f"{place}: {name} is already defined at {earlier.place}. Give each line its own id.")
        if name[0] == "T" and (match := _MENTION.fullmatch(line)):
            parts = [(int(start), int(end)) for start, end in map(str.split, match[1].split(";"))]
            self._mentions[name] = _Mention(place, parts, match[2])
        elif name[0] == "E" and (pairs := _parse_pairs(fields)):
            (event_type, trigger), *arguments = pairs
            self._events[name] = _EventLine(place, event_type, trigger, [(_role(role), of) for role, of in arguments])
        elif name[0] in "AM" and name[-1].isdigit() and len(fields) >= 2:
            attribute, target, *value = fields
            self._marks.append((place, target, f"{attribute}={' '.join(value)}" if value else attribute))
        elif not _OTHER_LINE.match(line):
            raise RolecallError(
                f"{place}: {show(line)} is not brat standoff.\n"
                'A span is written "T1<tab>Hire 5 10<tab>hired", and an event "E1<tab>Hire:T1 Person:T2".'
            )

    def _span(self, name: str, text: str, place: str) -> Span:
        """Return the span of a mention, or of an event's trigger."""
        if name in self._events:
            name, place = self._events[name].trigger, self._events[name].place
        mention = self._mentions.get(name)
        if mention is None:
            raise _undefined(name, place)
        start, end = min(start for start, _ in mention.parts), max(end for _, end in mention.parts)
        if not mention.matches(text):
            raise RolecallError(f"{mention.place}: {describe_mismatch(text, start, end, mention.quote, name)}")
        if len(mention.parts) > 1:
            self.discontinuous.add(name)
        return span_at(text, start, end)


def _parse_pairs(fields: list[str]) -> list[tuple[str, str]]:
    """Parse fields such as `Theme:T1`. The result is empty if any field is something else."""
    pairs = [(label, name) for label, _, name in (field.rpartition(":") for field in fields)]
    return pairs if all(label and name for label, name in pairs) else []


def _role(written: str) -> str:
    """brat numbers the repeats of a role: Theme, Theme2. Arg1 and Arg2 are different roles."""
    role = written.rstrip("0123456789")
    return written if role.lower() in ("", "arg") else role


def _undefined(name: str, place: str) -> RolecallError:
    return RolecallError(
        f"{place}: it refers to {name}, which this document does not define. "
        "Add that line (entities may be in a missing .a1 file), or remove the reference."
    )
