"""The page that shows records: their text, with triggers and arguments marked."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from rolecall.scoring.alignment import align
from rolecall.scoring.matching import Comparison, Mention
from rolecall.scoring.pairing import pair_documents
from rolecall.scoring.scorer import check_side, compare_all, keep_likely
from rolecall_core.record import Record

from .html import Page, fill
from .wording import count_of, left_out_below

PAGE_SIZE = 25
COLOURS = 10  # as many as page.css has

Records = Mapping[str, Any] | Iterable[Mapping[str, Any]]
Shown = dict[str, Any]  # an event. It and its arguments may have a `status`, and its attributes `verdicts`.


def render(records: Records, gold: Records | None = None, *, title: str = "Events", min_score: float = 0.0) -> Page:
    """Return one offline HTML page, as a string that a notebook displays and that has `.save(path)`.

    With `gold`, each event, argument and attribute is marked correct, missed or spurious. `min_score` leaves out the
    records' events and arguments that score less, and nothing of the gold.
    """
    found, expected = _checked(records, "record", lenient=gold is not None), None
    if gold is not None:
        expected = _checked(gold, "gold document")
        found = [predicted for _, predicted in pair_documents(expected, found)]
    return page_of(dict(enumerate(found)), expected, title, min_score)


def page_of(
    by_place: Mapping[int, Record], gold: list[Record] | None, title: str, min_score: float, note: str = ""
) -> Page:
    """The records may be a sample. Each stands for the gold document at its place."""
    records = keep_likely(list(by_place.values()), min_score)
    if min_score:
        note = f"{left_out_below(min_score)} {note}"
    events: list[list[Shown]]
    if gold is None:
        named, events = records, [[dict(event) for event in record["events"]] for record in records]
    else:
        named = [gold[place] for place in by_place]
        comparisons, _ = compare_all(list(zip(named, records, strict=True)))
        events = [_judged(comparison, record) for comparison, record in zip(comparisons, records, strict=True)]
    types = Counter(event["type"] for shown in events for event in shown).most_common()
    ranks = {name: rank for rank, (name, _) in enumerate(types)}
    attributes = Counter(name for shown in events for event in shown for name in set(event.get("attributes", ())))
    attribute_ranks = {name: rank for rank, name in enumerate(sorted(attributes))}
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
            [_filtered_by(event, ranks, attribute_ranks) for event in item["events"]],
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
        attributes=sorted(attributes.items()),
        colours={name: rank % COLOURS for name, rank in ranks.items()},
        has_gold=gold is not None,
        has_scores=any("score" in event for shown in events for event in shown),
        page_size=PAGE_SIZE,
    )


def _checked(records: Records, side: str, *, lenient: bool = False) -> list[Record]:
    several: Any = [records] if isinstance(records, Mapping) and "text" in records else records
    return check_side(several, side, lenient=lenient)


def _filtered_by(event: Shown, types: Mapping[str, int], attributes: Mapping[str, int]) -> list[Any]:
    """Return an event's entry in the index that view.js filters."""
    own = [attributes[name] for name in event.get("attributes", ())]
    return [types[event["type"]], event.get("score"), _has_error(event), own]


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
    arguments = [_marked(item, _verdict(key, expected, found)) for key, item in sorted((expected | found).items())]
    gold_names, names = (side.event.get("attributes", []) for side in (gold, predicted))
    verdicts = {name: _verdict(name, gold_names, names) for name in (*names, *gold_names)}
    trigger = predicted.event["trigger"] or gold.event["trigger"]
    parts = {"trigger": trigger, "arguments": arguments, "attributes": list(verdicts), "verdicts": verdicts}
    return {**predicted.event, **parts, "status": "correct"}


def _verdict(item: object, gold: Container[object], predicted: Container[object]) -> str:
    return "missed" if item not in predicted else "correct" if item in gold else "spurious"


def _with_status(event: Mapping[str, Any], status: str) -> Shown:
    arguments = [_marked(item, status) for item in event["arguments"]]
    verdicts = dict.fromkeys(event.get("attributes", ()), status)
    return {**_marked(event, status), "arguments": arguments, "verdicts": verdicts}


def _marked(item: Mapping[str, Any], status: str) -> dict[str, Any]:
    """What only the gold has loses any score, so that the page's least score cannot hide it."""
    return {key: value for key, value in item.items() if (key, status) != ("score", "missed")} | {"status": status}


def _key(argument: Mapping[str, Any]) -> tuple[int, int, str]:
    return argument["start"], argument["end"], argument["role"]


def _position(event: Shown) -> int:
    return event["trigger"]["start"] if event["trigger"] else event["sentence"][0]


def _has_error(event: Shown) -> bool:
    items: Sequence[Mapping[str, Any]] = [event, *event["arguments"]]
    verdicts = [*(item.get("status", "correct") for item in items), *event.get("verdicts", {}).values()]
    return any(verdict != "correct" for verdict in verdicts)
