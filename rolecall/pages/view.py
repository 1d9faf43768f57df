"""The page that shows records: their text, with triggers and arguments marked."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rolecall.scoring.alignment import align
from rolecall.scoring.matching import Comparison, Mention
from rolecall.scoring.pairing import pair_documents
from rolecall.scoring.scorer import check_side, compare_all
from rolecall_core.record import Record

from .html import Page, fill
from .wording import count_of

PAGE_SIZE = 25
COLOURS = 10  # as many as page.css has

Records = Mapping[str, Any] | Iterable[Mapping[str, Any]]
Shown = dict[str, Any]  # an event, in which it and its arguments may have a `status`


def render(records: Records, gold: Records | None = None, *, title: str = "Events") -> Page:
    """Return one offline HTML page, as a string that a notebook displays and that has `.save(path)`.

    With `gold`, each event and argument is marked correct, missed or spurious.
    """
    found, expected = _checked(records, "record"), None if gold is None else _checked(gold, "gold document")
    if expected is not None:
        found = [predicted for _, predicted in pair_documents(expected, found)]
    return page_of(dict(enumerate(found)), expected, title)


def page_of(by_place: Mapping[int, Record], gold: list[Record] | None, title: str, note: str = "") -> Page:
    """The records may be a sample. Each stands for the gold document at its place."""
    records = list(by_place.values())
    if gold is None:
        named, events = records, [[dict(event) for event in record["events"]] for record in records]
    else:
        named = [gold[place] for place in by_place]
        comparisons, keys = compare_all(list(zip(named, records, strict=True)))
        events = [
            _judged(comparison if "arg_c" in keys else _without_triggers(comparison), record)
            for comparison, record in zip(comparisons, records, strict=True)
        ]
    types = Counter(event["type"] for shown in events for event in shown).most_common()
    ranks = {name: rank for rank, (name, _) in enumerate(types)}
    documents: list[dict[str, Any]] = [
        {
            "name": name.get("id", f"Document {place + 1}"),
            "text": record["text"],
            "events": sorted(shown, key=_position),
            "invalid": record.get("invalid", []),
        }
        for place, name, record, shown in zip(by_place, named, records, events, strict=True)
    ]
    index = [
        (
            f"{item['name']}\n{item['text']}" if "id" in name else item["text"],
            [(ranks[event["type"]], event.get("score"), _has_error(event)) for event in item["events"]],
        )
        for name, item in zip(named, documents, strict=True)
    ]
    total = sum(len(record["events"]) for record in records)
    return fill(
        "view.html",
        script="view.js",
        title=title,
        summary=f"{count_of(len(records), 'document')} with {count_of(total, 'event')}. {note}".strip(),
        documents=documents,
        index=index,
        types=types,
        colours={name: rank % COLOURS for name, rank in ranks.items()},
        has_gold=gold is not None,
        has_scores=any("score" in event for shown in events for event in shown),
        page_size=PAGE_SIZE,
    )


def _checked(records: Records, side: str) -> list[Record]:
    return check_side([records] if isinstance(records, Mapping) and "text" in records else records, side)  # type: ignore[arg-type]


def _without_triggers(document: Comparison) -> Comparison:
    gold, predicted = ([event._replace(trigger=None) for event in side] for side in (document.gold, document.predicted))
    return document._replace(gold=gold, predicted=predicted)


def _judged(document: Comparison, record: Record) -> list[Shown]:
    shown = []
    for gold, predicted, fault in align(document):
        if gold and predicted and fault is None:
            shown.append(_merged(gold, predicted))
        else:
            sides = (gold, "missed"), (predicted, "spurious")
            shown += (_with_status(event.event, status) for event, status in sides if event)
    # Partly labelled gold cannot judge every prediction.
    judged = {id(event.event) for event in document.predicted}
    return shown + [dict(event) for event in record["events"] if id(event) not in judged]


def _merged(gold: Mention, predicted: Mention) -> Shown:
    expected, found = ({_key(item): item for item in side.event["arguments"]} for side in (gold, predicted))
    arguments = [
        {**item, "status": "missed" if key not in found else "correct" if key in expected else "spurious"}
        for key, item in sorted((expected | found).items())
    ]
    trigger = predicted.event["trigger"] or gold.event["trigger"]
    return {**predicted.event, "trigger": trigger, "arguments": arguments, "status": "correct"}


def _with_status(event: Mapping[str, Any], status: str) -> Shown:
    return {**event, "status": status, "arguments": [{**item, "status": status} for item in event["arguments"]]}


def _key(argument: Mapping[str, Any]) -> tuple[int, int, str]:
    return argument["start"], argument["end"], argument["role"]


def _position(event: Shown) -> int:
    return event["trigger"]["start"] if event["trigger"] else event["sentence"][0]


def _has_error(event: Shown) -> bool:
    items: Sequence[Mapping[str, Any]] = [event, *event["arguments"]]
    return any(item.get("status", "correct") != "correct" for item in items)
