"""The page that shows records: their text, with triggers and arguments marked."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from rolecall.data.selection import Selection
from rolecall.scoring.alignment import align
from rolecall.scoring.matching import Comparison, Mention
from rolecall.scoring.pairing import pair_documents
from rolecall.scoring.scorer import check_side, compare_all, keep_likely
from rolecall_core.record import Event, Record

from .html import Page, fill, type_colours
from .wording import count_of, left_out_below

PAGE_SIZE = 25
_STAND_IN = "stands_in_for_no_prediction"
_EVERYTHING = Selection()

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
        found = in_order_of(expected, found)
    return page_of(dict(enumerate(keep_likely(found, min_score))), expected, title, min_score)


def in_order_of(gold: list[Record], predictions: list[Record]) -> list[Record]:
    """Return a prediction for each gold document. One that stands in for none says so in its `meta`."""
    given = set(map(id, predictions))
    pairs = pair_documents(gold, predictions)
    return [found if id(found) in given else {**found, "meta": {_STAND_IN: True}} for _, found in pairs]


def page_of(
    by_place: Mapping[int, Record],
    gold: list[Record] | None,
    title: str,
    min_score: float,
    notes: Sequence[str] = (),
    selection: Selection = _EVERYTHING,
) -> Page:
    """The records may be a sample, and have lost what scores under `min_score`. Each stands for the gold at its place.

    Events are judged before they are selected, so that a filter changes no verdict.
    """
    records = list(by_place.values())
    own = [list(filter(selection.admits, record["events"])) for record in records]
    events: list[list[Shown]]
    if gold is None:
        named, events = records, [list(map(dict, each)) for each in own]
    else:
        named = [gold[place] for place in by_place]
        comparisons, _ = compare_all(list(zip(named, records, strict=True)))
        events = [_judged(*pair, selection) for pair in zip(comparisons, own, strict=True)]
    documents: list[dict[str, Any]] = [
        {
            "name": name.get("id", f"Document {place + 1}"),
            "text": record["text"],
            "events": sorted(shown, key=_position),
            "invalid": record.get("invalid", []),
            "is_unpredicted": _STAND_IN in record.get("meta", {}),
        }
        for place, name, record, shown in zip(by_place, named, records, events, strict=True)
    ]
    matches = [list(map(_choices, item["events"])) for item in documents]
    counts = Counter(choice for each in matches for choices in each for choice in choices)
    numbers = {choice: number for number, choice in enumerate(counts)}
    index = [
        (
            f"{item['name']}\n{item['text']}" if "id" in name else item["text"],
            [(event.get("score"), [numbers[c] for c in own]) for event, own in zip(item["events"], each, strict=True)],
            int(item["is_unpredicted"]),
        )
        for name, item, each in zip(named, documents, matches, strict=True)
    ]
    menus: dict[str, list[tuple[str, int, int]]] = {"type": [], "attribute": [], "errors": []}
    for menu, label in sorted(counts, key=lambda choice: (-counts[choice] * (choice[0] == "type"), choice)):
        menus[menu].append((label, numbers[menu, label], counts[menu, label]))
    total = count_of(sum(map(len, own)), "event" if gold is None else "predicted event")
    summary = f"{count_of(len(records), 'document')} with {total}."
    return fill(
        "view.html",
        script="view.js",
        title=title,
        summary=" ".join([summary, *[left_out_below(min_score)] * bool(min_score), *notes]),
        filters=selection.flags(),
        documents=documents,
        index=index,
        menus=menus,
        colours=type_colours(label for label, _, _ in menus["type"]),
        has_gold=gold is not None,
        has_attributes=any(event.get("attributes") for shown in events for event in shown),
        has_scores=any("score" in event for shown in events for event in shown),
        unpredicted=sum(item["is_unpredicted"] for item in documents),
        page_size=PAGE_SIZE,
    )


def _checked(records: Records, side: str, *, lenient: bool = False) -> list[Record]:
    several: Any = [records] if isinstance(records, Mapping) and "text" in records else records
    return check_side(several, side, lenient=lenient)


def _choices(event: Shown) -> list[tuple[str, str]]:
    """Return the choices in the page's menus that keep an event. The parts of a wrong event are no further errors."""
    if (status := event.get("status", "correct")) != "correct":
        errors = [(status, "events")]
    else:
        errors = [(argument.get("status", "correct"), "arguments") for argument in event["arguments"]]
        errors += [(verdict, "attributes") for verdict in event.get("verdicts", {}).values()]
    choices = [("type", event["type"]), *(("attribute", name) for name in event.get("attributes") or ["no attribute"])]
    for verdict, part in errors:
        if verdict != "correct":
            choices += (("errors", label) for label in ("any error", f"anything {verdict}", f"{verdict} {part}"))
    return list(dict.fromkeys(choices))


def _judged(document: Comparison, selected: list[Event], selection: Selection) -> list[Shown]:
    shown = []
    for gold, predicted, fault in align(document):
        sides = [
            (side.event, status)
            for side, status in ((gold, "missed"), (predicted, "spurious"))
            if side and selection.admits(side.event)
        ]
        if sides and gold and predicted and fault is None:
            shown.append(_merged(gold, predicted))
        else:
            shown += (_with_status(*side) for side in sides)
    # Partly labelled gold cannot judge every prediction.
    judged = {id(event.event) for event in document.predicted}
    return shown + [dict(event) for event in selected if id(event) not in judged]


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
