"""CASIE: cybersecurity events in news articles (Satyapanich et al., 2020), with character offsets that may be wrong."""

from datetime import datetime
from typing import Any

from dataset_scripts.formats.json_fields import Fields, check_event_count
from dataset_scripts.formats.quoted_mentions import quoted_span, trimmed_span
from dataset_scripts.io.reading import Reading
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, Span
from rolecall_core.values import check_integer, check_string, show

_ATTRIBUTES = {"actual": None, "generic": ["Generic"], "general": ["Generic"], "other": ["Other"]}
# How far from its offsets a quotation is sought. The short reach comes first, as a short word recurs within the long.
_REACHES = (3, 20)


def recognises(row: Fields) -> bool:
    return "content" in row and "cyberevent" in row


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    text = check_string(row["content"], '"content"')
    incidents = Fields(row["cyberevent"], '"cyberevent"').items("hopper")
    mentions = [event for incident in incidents for event in Fields(incident, 'an item of "hopper"').events("events")]
    check_event_count(len(mentions))
    events = [_event(Fields(mention, "an event"), text, place, reading) for mention in mentions]
    name = check_string(row["sourcefile"], '"sourcefile"').removesuffix(".txt") if "sourcefile" in row else None
    return check_record({"id": name, "text": text, "meta": _meta(row), "events": events}, place)


def _event(event: Fields, text: str, place: str, reading: Reading) -> dict[str, Any]:
    realis = check_string(event["realis"], '"realis"').strip().lower()
    if realis not in _ATTRIBUTES:
        raise RolecallError(f'an event has the "realis" {show(event["realis"])}. Make it Actual, Generic or Other.')
    return {
        "type": event["subtype"],
        "trigger": _span(Fields(event["nugget"], "trigger"), text, place, reading),
        "arguments": [
            {"role": Fields(argument["role"], '"role"')["type"], **_span(argument, text, place, reading)}
            for argument in event.objects("argument", "argument")
        ],
        "attributes": _ATTRIBUTES[realis],
    }


def _span(mention: Fields, text: str, place: str, reading: Reading) -> Span:
    quote = check_string(mention["text"], f'the "text" of the {mention.what}')
    start, end = (check_integer(mention[key.lower()], f'"{key}"') for key in ("startOffset", "endOffset"))
    if quote.strip() and start >= 0 and text[start:end] != quote:
        if end == len(text) + 1 and text[start:] + "." == quote:
            reading.note("Spans read without a last full stop that the text lacks", place)
            return trimmed_span(text, start, len(text))
        for reach in _REACHES:
            places = [at for at in range(max(start - reach, 0), start + reach + 1) if text.startswith(quote, at)]
            if len(places) == 1:
                reading.note(f"Spans read where they stand, up to {reach} characters from their offsets", place)
                return trimmed_span(text, places[0], places[0] + len(quote))
    return quoted_span(text, start, end, quote, mention.what)


def _meta(row: Fields) -> dict[str, Any] | None:
    meta = Fields(row.get("info") or {}, '"info"').pick("title", "date", "link")
    if meta and "date" in meta:
        meta["date"] = _iso_date(meta["date"])
    return meta


def _iso_date(written: object) -> object:
    """A date in another form than 2018_11_09 is kept as it is."""
    try:
        return datetime.strptime(str(written), "%Y_%m_%d").date().isoformat()
    except ValueError:
        return written
