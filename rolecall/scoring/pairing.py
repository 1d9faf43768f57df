"""What the scorer compares with what: each gold document with its prediction, and events that share a trigger."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from dataset_scripts.io.label_spellings import Spellings
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

logger = logging.getLogger("rolecall")

# If both sides have more things than this, comparing each with each would take quadratic time.
_LARGEST_EXACT = 100


def pair_documents(gold: Sequence[Record], predictions: Sequence[Record]) -> list[tuple[Record, Record]]:
    """Return each gold document with its prediction, which has no events if there was none.

    Each label gets one spelling on both sides, in place.
    """
    sides = ("gold document", gold), ("prediction", predictions)
    Spellings().unify([(f"{name} {at}", record) for name, records in sides for at, record in enumerate(records, 1)])
    found = _by_id(gold, predictions) if _match_by_id(gold, predictions) else _by_position(gold, predictions)
    if missing := [index for index in range(len(gold)) if index not in found]:
        logger.warning(
            "No prediction for %d of %d gold documents, so their events count as missed. The first is %s.",
            len(missing),
            len(gold),
            _name("document", gold, missing[0]),
        )
    return [
        (record, predictions[found[index]] if index in found else {"text": record["text"], "events": []})
        for index, record in enumerate(gold)
    ]


def best_pairs[Thing](
    ones: Sequence[Thing],
    others: Sequence[Thing],
    gain: Callable[[Thing, Thing], int],
    clues: Callable[[Thing], Iterable[Hashable]],
) -> list[tuple[Thing, Thing]]:
    """Pair things one to one, so that their gains have the largest sum. A pair must gain something.

    If both sides are large, things are paired by the rarest of the `clues` that they share, and the sum may fall short.
    """
    if min(len(ones), len(others)) > _LARGEST_EXACT:
        return _by_rarest_clue(ones, others, gain, clues)
    gains = [[gain(one, other) for other in others] for one in ones]
    return [(ones[row], others[column]) for row, column in _best_entries(gains) if gains[row][column]]


def _by_rarest_clue[Thing](
    ones: Sequence[Thing],
    others: Sequence[Thing],
    gain: Callable[[Thing, Thing], int],
    clues: Callable[[Thing], Iterable[Hashable]],
) -> list[tuple[Thing, Thing]]:
    holders: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, things in enumerate((ones, others)):
        for index, thing in enumerate(things):
            for clue in dict.fromkeys([*clues(thing), None]):  # Those that share nothing else meet in their order.
                holders[clue][side].append(index)
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for rows, columns in sorted(holders.values(), key=lambda sides: len(sides[0]) + len(sides[1])):
        free = [row for row in rows if row not in pairs], [column for column in columns if column not in taken]
        for row, column in zip(*free, strict=False):
            if gain(ones[row], others[column]):
                pairs[row] = column
                taken.add(column)
    return [(ones[row], others[column]) for row, column in sorted(pairs.items())]


def _best_entries(gains: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """Return the (row, column) of the entries, none negative, with the largest sum and no row or column in common."""
    entries = [(row, column) for row, own in enumerate(gains) for column, gain in enumerate(own) if gain]
    if all(len(set(side)) == len(entries) for side in zip(*entries, strict=True)):  # none competes with another
        return entries
    from scipy.optimize import linear_sum_assignment  # slow to import

    return list(zip(*linear_sum_assignment(gains, maximize=True), strict=True))


def _match_by_id(gold: Sequence[Record], predictions: Sequence[Record]) -> bool:
    sides = {"gold document": gold, "prediction": predictions}
    if not all(any("id" in record for record in records) for records in sides.values()):
        return False
    for side, records in sides.items():
        for index, record in enumerate(records):
            if "id" in record:
                continue
            if [each.get("id") for each in gold] == [each.get("id") for each in predictions]:
                return False
            raise RolecallError(
                f"{_name(side, records, index)} has no id, but others do, so documents can't be matched. "
                "Give every document an id, or none to match them by position."
            )
    return True


def _by_id(gold: Sequence[Record], predictions: Sequence[Record]) -> dict[int, int]:
    gold_positions = _positions("gold document", gold)
    found = {}
    for identifier, index in _positions("prediction", predictions).items():
        if identifier not in gold_positions:
            raise RolecallError(
                f"{_name('prediction', predictions, index)}: no gold document has this id. "
                f'Gold ids look like "{gold[0]["id"]}". Check that both come from the same split.'
            )
        _check_texts(gold, gold_positions[identifier], predictions, index, "Predict on the gold's text, unchanged.")
        found[gold_positions[identifier]] = index
    return found


def _by_position(gold: Sequence[Record], predictions: Sequence[Record]) -> dict[int, int]:
    advice = "Without ids on both sides, documents match by position: keep the gold's texts and order, or add ids."
    if len(predictions) > len(gold):
        raise RolecallError(f"More predictions ({len(predictions)}) than gold documents ({len(gold)}). {advice}")
    for index in range(len(predictions)):
        _check_texts(gold, index, predictions, index, advice)
    return {index: index for index in range(len(predictions))}


def _positions(side: str, records: Sequence[Record]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for index, record in enumerate(records):
        first = positions.setdefault(record["id"], index)
        if first != index:
            raise RolecallError(
                f"{_name(side, records, index)} has the same id as {side} {first + 1}. Give each document its own id."
            )
    return positions


def _check_texts(
    gold: Sequence[Record], gold_index: int, predictions: Sequence[Record], index: int, advice: str
) -> None:
    expected, given = gold[gold_index]["text"], predictions[index]["text"]
    if expected != given:
        at = next(
            offset for offset in range(len(given) + 1) if expected[offset : offset + 1] != given[offset : offset + 1]
        )
        raise RolecallError(
            f"{_name('prediction', predictions, index)}: its text differs from the gold's from character {at}, "
            f"where it has {given[at : at + 30]!r} and the gold has {expected[at : at + 30]!r}. {advice}"
        )


def _name(side: str, records: Sequence[Record], index: int) -> str:
    record = records[index]
    return f'{side} {index + 1} (id "{record["id"]}")' if "id" in record else f"{side} {index + 1}"
