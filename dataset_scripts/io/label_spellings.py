"""Labels that differ only in letter case or white space are one label, under its commonest spelling."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from rolecall_core.record import Record
from rolecall_core.schema import label_key
from rolecall_core.values import show

logger = logging.getLogger("rolecall")

Label = tuple[str, str]  # its kind, and its spelling


class Spellings:
    def __init__(self) -> None:
        self._counts: Counter[Label] = Counter()
        self._places: dict[Label, str] = {}

    def add(self, label: Label, place: str) -> None:
        self._counts[label] += 1
        self._places.setdefault(label, place)

    def unify(self, placed: Sequence[tuple[str, Record]]) -> None:
        """Count the labels of records that come after their places, and respell them. In a tie, the first wins."""
        for place, record in placed:
            for event in record["events"]:
                self.add(("type", event["type"]), place)
                for argument in event["arguments"]:
                    self.add(("role", argument["role"]), place)
                for mark in event.get("attributes", ()):
                    self.add(("attribute", mark), place)
        if chosen := self._choose():
            _respell((record for _, record in placed), chosen)

    def _choose(self) -> dict[Label, str]:
        groups: dict[Label, list[Label]] = {}
        for label, _ in self._counts.most_common():
            groups.setdefault((label[0], label_key(label[1])), []).append(label)
        chosen: dict[Label, str] = {}
        for (kind, commonest), *others in groups.values():
            if others:
                listed = (
                    f"{show(other[1])} ({self._counts[other]:,}, first in {self._places[other]})" for other in others
                )
                logger.warning(
                    "Read as the %s %s, its commonest spelling: %s.", kind, show(commonest), ", ".join(listed)
                )
                chosen |= dict.fromkeys(others, commonest)
        return chosen


def _respell(records: Iterable[Record], chosen: dict[Label, str]) -> None:
    for record in records:
        for event in record["events"]:
            event["type"] = chosen.get(("type", event["type"]), event["type"])
            for argument in event["arguments"]:
                argument["role"] = chosen.get(("role", argument["role"]), argument["role"])
            if marks := event.get("attributes"):
                event["attributes"] = list(dict.fromkeys(chosen.get(("attribute", mark), mark) for mark in marks))
