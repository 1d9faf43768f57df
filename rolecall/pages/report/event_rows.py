"""The one pass over the texts: each type's table of events, what lies behind the figures, and a sentence count."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from rolecall.data.meta_columns import cell
from rolecall.data.tag_column import TagColumn
from rolecall.pages.highlight import cut_out
from rolecall_core.sentences import split_sentences

from .figures import Example, Figures
from .queries import Shards
from .tables import Tables
from .timeline import Timeline

LONGEST_SENTENCE = 2000  # characters. Each of its events repeats a sentence, so a longer one is shortened.
SEVERAL = " | "  # between the fillers of one role, and between attributes

Group = tuple[str, bool]  # a type, and whether its events are the marked ones


class EventRows:
    def __init__(
        self,
        shards: Shards,
        tables: Tables,
        figures: Figures,
        groups: Iterable[Group],
        roles: Mapping[str, list[str]],
        timeline: Timeline | None,
        tags: TagColumn | None,
        has_attributes: bool,
    ) -> None:
        """`roles` lists each type's. A document's date and tags are repeated on each of its rows."""
        self.sentences = 0
        columns = list(dict.fromkeys(column.name for column in (timeline and timeline.dates, tags) if column))
        own = ["document", "id", *columns, "sentence", "trigger", "score", *["attributes"] * has_attributes]
        self.files = {
            (name, is_marked): tables.start(
                f"{'marked' if is_marked else 'events'}-{name}",
                [*own, *(f"{role} (role)" if role in own else role for role in roles[name])],
            )
            for name, is_marked in groups
        }
        number = 0
        for batch in shards.stream("SELECT id, text, sentences, events, marked, meta FROM documents"):
            rows = defaultdict(list)
            for identifier, text, given, plain, marked, stored in batch:
                number += 1
                sentences = given or split_sentences(text)
                self.sentences += len(sentences)
                meta = json.loads(stored) if stored and columns and (plain or marked) else {}
                cells = [cell(meta, column) for column in columns]
                period, own_tags = timeline.of(meta) if timeline else None, tags.of(meta) if tags else {}
                for place, event in enumerate(plain + marked):
                    is_marked = place >= len(plain)
                    start, end = _sentence_of(event, sentences)
                    rows[event["type"], is_marked].append(
                        [
                            *(number, identifier, *cells, _excerpt(text, event, start, end)),
                            *(event["trigger"] and event["trigger"]["text"], event["score"]),
                            *[SEVERAL.join(event["attributes"] or ())] * has_attributes,
                            *_fillers(event, roles),
                        ]
                    )
                    example = partial(_example, identifier or f"number {number}", text, event, start, end)
                    figures.add(event, is_marked, own_tags, period, example)
            for group, found in rows.items():
                tables.add(self.files[group], found)


def _example(document: str, text: str, event: Mapping[str, Any], start: int, end: int) -> Example:
    return Example(document, *cut_out(text, event, start, end))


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
