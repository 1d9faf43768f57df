"""Turn what people and Arrow write into complete records, or say what is wrong with it. Null means absent."""

import json
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Literal

from .errors import RolecallError
from .offsets import SpanFinder, check_range, check_ranges
from .quoted_events import QuotedEvents
from .record import CHECKED, LABELLED_BY, Argument, Event, Invalid, Record
from .values import (
    check_integer,
    check_label,
    check_list,
    check_object,
    check_score,
    check_string,
    check_yes_or_no,
    show,
)

MAX_CHARACTERS = 5_000_000
MAX_EVENTS = 50_000
# An event is left out for its type ("type"), or for its trigger ("event"). An orphan is an argument of such an event.
INVALID_KINDS = ("type", "event", "trigger", "role", "argument", "orphan", "attribute", "unfinished", "malformed")

_RECORD_KEYS = frozenset({"id", "text", "events", "meta", "sentences", "words", "invalid"})
_EVENT_KEYS = frozenset({"type", "trigger", "arguments", "score", "attributes", "sentence"})
_SPAN_KEYS = frozenset({"start", "end", "text"})
_ARGUMENT_KEYS = _SPAN_KEYS | {"role", "score"}
_INVALID_KEYS = frozenset({"kind", "type", "role", "text", "sentence"})

_LABEL_WORDS = ("event", "evt", "trigger", "argument", "annotation", "label", "relation", "mention", "span")

_Depth = Literal["text", "triggers", "arguments"]


def check_record(raw: object, place: str, *, lenient: bool = False) -> Record:
    """Return a fresh, complete record, or raise a `RolecallError` that starts with `place`.

    `lenient` is for predictions: a span that is given as a string may then occur several times, or not at all.
    """
    return _check(raw, place, "arguments", lenient)


def check_input(raw: object, place: str, *, keep_events: bool) -> Record:
    """Return a fresh record to predict on, from a string or a record.

    Its events are ignored, or with `keep_events` their arguments alone. What is ignored is not checked.
    """
    record = _check({"text": raw} if isinstance(raw, str) else raw, place, "triggers" if keep_events else "text")
    for key in (CHECKED,) if keep_events else (CHECKED, LABELLED_BY):  # These spoke of the labels that are gone.
        record.get("meta", {}).pop(key, None)
    return record


def _check(raw: object, place: str, depth: _Depth, lenient: bool = False) -> Record:
    identifier, number = None, 0
    try:
        fields = check_object(raw, _RECORD_KEYS, "a record", '{"text": "Acme hired Bo."}')
        identifier = _check_id(fields.get("id"))
        text = _check_text(fields)
        record: Record = {"text": text, "events": []}
        if identifier is not None:
            record = {"id": identifier, **record}
        unknown = {key: value for key, value in fields.items() if key not in _RECORD_KEYS}
        if unknown or fields.get("meta") is not None:
            record["meta"] = _check_meta(fields.get("meta"), unknown)
        for key in ("sentences", "words"):
            # An empty list says nothing about a text that has words, and would leave all of it unread.
            if fields.get(key) is not None and ((ranges := check_ranges(fields[key], text, key)) or not text.strip()):
                record[key] = ranges
        if depth == "arguments" and (invalid := check_list(fields.get("invalid"), '"invalid"')):
            record["invalid"] = [_check_invalid(entry, text) for entry in invalid]
        if depth != "text":
            finder = SpanFinder(text, lenient=lenient)
            for event in _raw_events(fields.get("events"), unknown):
                number += 1
                record["events"].append(_check_event(event, finder, depth))
            if finder.left_unplaced:
                record["events"] = QuotedEvents(record).place(record["events"])
    except RolecallError as error:
        place += "" if identifier is None else f" (id {show(identifier)})"
        place += f", event {number}" if number else ""
        raise RolecallError(f"{place}: {error}") from None
    return record


def _check_id(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, str):
        return check_string(value, '"id"')
    return str(check_integer(value, 'an "id" that is not a string'))


def _check_text(fields: Mapping[str, Any]) -> str:
    text = fields.get("text")
    if text is None:
        keys = [show(key) for key, value in fields.items() if value is not None]
        found = f", only {', '.join(keys[:10])}" if keys else ""
        raise RolecallError(f'the record has no "text"{found}. Put the document under "text", as one string.')
    if isinstance(text, str) and len(text) > MAX_CHARACTERS:
        raise RolecallError(f"the text is over the limit of {MAX_CHARACTERS:,} characters. Split the document.")
    return check_string(text, '"text"')


def _check_meta(meta: object, unknown: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of `meta` and the record's unknown keys, in plain JSON values: dates as strings, NaN as null."""
    try:
        parsed = json.loads(meta) if isinstance(meta, str) else meta
    except (ValueError, RecursionError):
        parsed = meta
    if not isinstance(parsed, Mapping | None):
        raise RolecallError(f'"meta" must be an object such as {{"source": "news"}}, but it is {show(meta)}.')
    merged = dict(parsed or {})
    for key, value in unknown.items():
        if merged.setdefault(key, value) is not value and merged[key] != value:
            raise RolecallError(f'{show(key)} has one value in the record and another in its "meta". Rename one.')
    if merged.get(CHECKED) is not None:
        merged[CHECKED] = check_yes_or_no(merged[CHECKED], f'"{CHECKED}"')
    try:
        written = json.dumps(merged, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError) as error:
        raise RolecallError(f'"meta" cannot be written as JSON ({error}). Keep plain values in it.') from None
    return json.loads(check_string(written, '"meta"'), parse_constant=lambda _: None)


def _raw_events(value: object, unknown: dict[str, Any]) -> Sequence[object]:
    events = check_list(value, '"events"')
    if len(events) > MAX_EVENTS:
        raise RolecallError(f"{len(events):,} events are over the limit of {MAX_EVENTS:,}. Split the document.")
    if not events:
        for key, held in unknown.items():
            if _has_keys(held, {"events", "trigger", "arguments"}) or (value is None and _names_labels(key, held)):
                raise RolecallError(
                    f'the record has no "events", but it has {show(key)}, which would not be read as labels.\n'
                    f'Put the labels under "events", or move {show(key)} into "meta" if it is something else.'
                )
    return events


def _names_labels(key: str, value: object) -> bool:
    """`evnets`, and a list under `event_mentions` or `labels`, may be labels. `event_date` and `authors` are not."""
    name = key.strip().lower()
    if name in ("trigger", "event_type") or get_close_matches(name, ["events"], cutoff=0.75):
        return True
    return isinstance(value, list | tuple | Mapping) and len(value) > 0 and any(word in name for word in _LABEL_WORDS)


def _has_keys(value: object, keys: set[str]) -> bool:
    """Whether an object, or the first item of a list, has any of the keys."""
    first = value[0] if isinstance(value, list | tuple) and value else value
    return isinstance(first, Mapping) and any(str(key).lower() in keys for key in first)


def _check_event(raw: object, finder: SpanFinder, depth: _Depth) -> Event:
    fields = check_object(raw, _EVENT_KEYS, "an event", '{"type": "Hire", "trigger": "hired"}')
    event: Event = {"type": check_label(fields.get("type"), 'the "type"'), "trigger": None, "arguments": []}
    if (trigger := fields.get("trigger")) is not None:
        trigger = {"text": trigger} if isinstance(trigger, str) else trigger
        event["trigger"] = finder.span(check_object(trigger, _SPAN_KEYS, "a trigger", '{"text": "hired"}'), "trigger")
    elif depth == "triggers" or fields.get("sentence") is None:
        raise RolecallError('the event has no "trigger". Give the words that express it, such as "trigger": "hired".')
    if depth == "arguments":
        arguments = (_check_argument(each, finder) for each in check_list(fields.get("arguments"), '"arguments"'))
        event["arguments"] = list(filter(None, arguments))
        if not event["arguments"]:
            _refuse_stray_arguments(fields)
    if (score := fields.get("score")) is not None:
        event["score"] = check_score(score)
    if (attributes := fields.get("attributes")) is not None:
        event["attributes"] = [check_label(mark, "an attribute") for mark in check_list(attributes, '"attributes"')]
    if (sentence := fields.get("sentence")) is not None:
        event["sentence"] = check_range(sentence, finder.text, '"sentence"')
    return event


def _refuse_stray_arguments(fields: Mapping[str, Any]) -> None:
    """In an event without `arguments`, any unknown key may be a misspelling of it, or a role."""
    for key in fields:
        if key in _EVENT_KEYS or key.lower() in ("id", "event_id"):
            continue
        if fields.get("arguments") is None or _has_keys(fields[key], {"role"}):
            raise RolecallError(
                f'the event has no "arguments", but it has {show(key)}, which would not be read.\n'
                'Write "arguments": [{"role": "Person", "text": "Bo"}]. Remove the key if it is something else.'
            )


def _check_argument(raw: object, finder: SpanFinder) -> Argument | None:
    """A prediction may say that a role is not filled by giving it a null text."""
    fields = check_object(raw, _ARGUMENT_KEYS, "an argument", '{"role": "Person", "text": "Bo"}')
    role = check_label(fields.get("role"), 'the "role" of an argument')
    if finder.lenient and "text" in fields and all(fields.get(key) is None for key in _SPAN_KEYS):
        return None
    argument: Argument = {"role": role, **finder.span(fields, "argument")}
    if (score := fields.get("score")) is not None:
        argument["score"] = check_score(score)
    return argument


def _check_invalid(raw: object, text: str) -> Invalid:
    fields = check_object(raw, _INVALID_KEYS, 'an item of "invalid"', '{"kind": "trigger", "text": "hird"}')
    if fields.get("kind") not in INVALID_KINDS:
        kinds = ", ".join(INVALID_KINDS)
        raise RolecallError(f'an item of "invalid" has the kind {show(fields.get("kind"))}. Use: {kinds}.')
    name, role = (
        None if fields.get(key) is None else check_label(fields[key], f'a "{key}"') for key in ("type", "role")
    )
    return Invalid(
        kind=fields["kind"],
        type=name,
        role=role,
        text=check_string(fields.get("text") or "", 'the "text" of an item of "invalid"'),
        sentence=check_range(fields.get("sentence"), text, 'the "sentence" of an item of "invalid"'),
    )
