"""The one pass over the texts: a table of each type's events, example sentences, and a count of sentences."""

import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from rolecall.pages.highlight import cut_out
from rolecall_core.sentences import split_sentences

from .queries import Shards, cell
from .tables import Tables

EXAMPLES = 5
LONGEST_SENTENCE = 2000  # characters. Each of its events repeats a sentence, so a longer one is shortened.
SEVERAL = " | "  # between the fillers of one role, and between attributes

Group = tuple[str, bool]  # a type, and whether its events are the marked ones


class EventRows:
    def __init__(
        self,
        shards: Shards,
        tables: Tables,
        groups: Iterable[Group],
        roles: Mapping[str, list[str]],
        columns: list[str],
        has_attributes: bool,
    ) -> None:
        """`roles` lists each type's, and `columns` are those of the documents to repeat on each row."""
        self.sentences = 0
        self.examples: defaultdict[Group, list[dict[str, Any]]] = defaultdict(list)
        self._seen: Counter[Group] = Counter()
        self._random = random.Random(0)
        own = ["document", "id", *columns, "sentence", "trigger", "score", *["attributes"] * has_attributes]
        self.files = {
            (name, is_marked): tables.start(
                f"{'marked' if is_marked else 'events'}-{name}",
                [*own, *(f"{role} (role)" if role in own else role for role in roles[name])],
            )
            for name, is_marked in groups
        }
        pointers = {f"column{number}": shards.pointers(column, "") for number, column in enumerate(columns)}
        selected = ["id", "text", "sentences", "events", "marked", *map(cell, pointers)]
        number = 0
        for batch in shards.stream(f"SELECT {', '.join(selected)} FROM documents", **pointers):
            rows = defaultdict(list)
            for identifier, text, given, plain, marked, *cells in batch:
                number += 1
                sentences = given or split_sentences(text)
                self.sentences += len(sentences)
                for place, event in enumerate(plain + marked):
                    group = event["type"], place >= len(plain)
                    start, end = _sentence_of(event, sentences)
                    rows[group].append(
                        [
                            *(number, identifier, *cells, _excerpt(text, event, start, end)),
                            *(event["trigger"] and event["trigger"]["text"], event["score"]),
                            *[SEVERAL.join(event["attributes"] or ())] * has_attributes,
                            *_fillers(event, roles),
                        ]
                    )
                    self._consider(group, identifier or f"number {number}", text, event, start, end)
            for group, found in rows.items():
                tables.add(self.files[group], found)

    def _consider(self, group: Group, document: str, text: str, event: dict[str, Any], start: int, end: int) -> None:
        """Keep a uniform sample of each group's events."""
        self._seen[group] += 1
        kept, place = self.examples[group], self._random.randrange(self._seen[group])
        if len(kept) < EXAMPLES:
            place = len(kept)
        if place < EXAMPLES:
            text, event = cut_out(text, event, start, end)
            kept[place : place + 1] = [{"document": document, "text": text, "event": event}]


def _sentence_of(event: Mapping[str, Any], sentences: Any) -> tuple[int, int]:
    if event["trigger"] is None:
        return event["sentence"]
    return sentences[max(bisect_right(sentences, event["trigger"]["start"], key=lambda sentence: sentence[0]) - 1, 0)]


def _excerpt(text: str, event: Mapping[str, Any], start: int, end: int) -> str:
    """Return the sentence, or of a very long one the part around the trigger or else the first argument."""
    middle = next((span["start"] for span in (event["trigger"], *event["arguments"]) if span), start)
    first = max(start, min(middle - LONGEST_SENTENCE // 2, end - LONGEST_SENTENCE))
    last = min(end, first + LONGEST_SENTENCE)
    return "[…] " * (first > start) + text[first:last] + " […]" * (last < end)


def _fillers(event: Mapping[str, Any], roles: Mapping[str, list[str]]) -> list[str]:
    return [SEVERAL.join(a["text"] for a in event["arguments"] if a["role"] == role) for role in roles[event["type"]]]
