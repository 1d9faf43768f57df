"""The report's SQL. DuckDB streams the shards, and spills to disk what does not fit in memory."""

import glob
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from rolecall.data.meta_columns import Meta
from rolecall.scoring.scorer import NO_SCORES

logger = logging.getLogger("rolecall")

Rows = list[tuple[Any, ...]]

_SETTINGS = {"memory_limit": "1GB", "autoinstall_known_extensions": False, "threads": 4}
# `tidy` and `words_key` are those of rolecall.data.meta_columns, by which the filters compare words.
_VIEWS = r"""
CREATE MACRO tidy(words) AS trim(regexp_replace(nfc_normalize(words), '[\p{Z}\p{Cc}]+', ' ', 'g'));
CREATE MACRO words_key(words) AS nfc_normalize(lower(tidy(words)));
CREATE VIEW likely AS FROM stored;
CREATE VIEW documents AS SELECT *, events[:0] AS marked FROM likely;
CREATE VIEW events AS SELECT unnest(events) AS event FROM documents;
CREATE VIEW arguments AS SELECT number, type, others, unnest(others, recursive := true) FROM (
    SELECT row_number() OVER () AS number, event.type AS type,
        list_transform(event.arguments, lambda each: struct_insert(each, key := words_key(each.text))) AS others
    FROM events
);
CREATE VIEW every_event AS SELECT unnest(events) AS event FROM likely;
CREATE MACRO is_likely(item) AS coalesce(item.score, 1) >= getvariable('min_score');
CREATE MACRO is_marked(event) AS coalesce(list_has_any(event.attributes, getvariable('marks')), false);
"""
# These two take the place of the views above only where they change something, since they slow every query.
# The first is `above_score` in SQL.
_LIKELY = """
CREATE OR REPLACE VIEW likely AS SELECT * REPLACE (list_transform(
    list_filter(events, lambda event: is_likely(event)),
    lambda event: struct_update(event, arguments := list_filter(event.arguments, lambda argument: is_likely(argument)))
) AS events) FROM stored
"""
_APART = """
CREATE OR REPLACE VIEW documents AS SELECT * EXCLUDE (events),
    list_filter(likely.events, lambda event: NOT is_marked(event)) AS events,
    list_filter(likely.events, lambda event: is_marked(event)) AS marked
FROM likely
"""
_HAS_SCORES = """
SELECT bool_or(event.score IS NOT NULL OR list_count(list_transform(event.arguments, lambda each: each.score)) > 0)
FROM every_event
"""
_TYPES = """
SELECT event.type, count_if(NOT is_marked(event)), count_if(is_marked(event)) FROM every_event
GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1
"""
_ATTRIBUTES = """
SELECT type, attribute, count_if(NOT marked), count_if(marked) FROM (
    SELECT event.type AS type, is_marked(event) AS marked, unnest(list_distinct(event.attributes)) AS attribute
    FROM every_event
) GROUP BY 1, 2 ORDER BY 1, count(*) DESC, 2
"""
_ROLES = """
SELECT type, argument.role, count(*)
FROM (SELECT event.type AS type, unnest(event.arguments) AS argument FROM every_event)
GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2
"""
# In these three, spellings that differ in letter case or white space count as one.
_TRIGGERS = """
SELECT event.type AS type, words_key(event.trigger.text) AS words, count(*) AS n FROM events
WHERE event.trigger IS NOT NULL GROUP BY 1, 2
QUALIFY row_number() OVER (PARTITION BY type ORDER BY n DESC, words) <= $top ORDER BY type, n DESC, words
"""
_FILLERS = """
SELECT type, role, key, count(*) AS n FROM (SELECT DISTINCT number, type, role, key FROM arguments) GROUP BY 1, 2, 3
QUALIFY row_number() OVER (PARTITION BY type, role ORDER BY n DESC, key) <= $top ORDER BY type, role, n DESC, key
"""
# A span is not paired with one that it overlaps, such as a treatment with the drug inside it.
_PAIRS = """
SELECT type, role, other_role, key, other_key, count(*) AS n FROM (
    SELECT DISTINCT number, type, role, b.role AS other_role, key, b.key AS other_key
    FROM (SELECT * EXCLUDE (others), unnest(others) AS b FROM arguments)
    WHERE (role, key) < (b.role, b.key) AND ("end" <= b.start OR b."end" <= start)
) GROUP BY 1, 2, 3, 4, 5
QUALIFY row_number() OVER (PARTITION BY type, role, other_role ORDER BY n DESC, key, other_key) <= $top
ORDER BY type, sum(n) OVER (PARTITION BY type, role, other_role) DESC, role, other_role, n DESC, key, other_key
"""
# The commonest spelling is sought only for what is listed. For every filler, that would not fit in memory.
_SPELLINGS = """
SELECT type, role, key, tidy(text) AS words FROM arguments WHERE key IN (SELECT unnest($keys::VARCHAR[]))
GROUP BY 1, 2, 3, 4 QUALIFY row_number() OVER (PARTITION BY type, role, key ORDER BY count(*) DESC, words) = 1
"""
_TOTALS = r"""
SELECT count(*), count_if(len(events) > 0), sum(len(regexp_extract_all(text, '[^\s\p{Z}]+'))), sum(len(events)),
    sum(list_sum(list_transform(events, lambda event: len(event.arguments)))), sum(len(invalid))
FROM documents
"""


class Shards:
    """The view `documents` has each document's plain events in `events`, and the others in `marked`."""

    def __init__(self, files: Sequence[Path], scratch: Path) -> None:
        self.connection = duckdb.connect(config={**_SETTINGS, "temp_directory": str(scratch)})  # type: ignore[dict-item]
        self.connection.execute("SET enable_progress_bar = false")
        self.connection.read_parquet([glob.escape(str(file.resolve())) for file in files]).create_view("stored")
        self.connection.execute("SET VARIABLE marks = []::VARCHAR[]")
        self.connection.execute(_VIEWS)

    def keep_likely(self, min_score: float) -> None:
        """Leave out the events and arguments that score less."""
        if self.rows(_HAS_SCORES)[0][0] is False:
            logger.warning(NO_SCORES, min_score)
        self.rows("SET VARIABLE min_score = $least::DOUBLE", least=min_score)
        self.rows(_LIKELY)

    def keep_apart(self, marks: list[str]) -> None:
        """Count an event as marked if it has one of these attributes."""
        if marks:
            self.rows("SET VARIABLE marks = $marks::VARCHAR[]", marks=marks)
            self.rows(_APART)

    def rows(self, query: str, **parameters: Any) -> Rows:
        """Users' text reaches a query only as a parameter."""
        return self.connection.execute(query, parameters).fetchall()

    def stream(self, query: str) -> Iterator[Rows]:
        result = self.connection.execute(query)
        while rows := result.fetchmany(500):
            yield rows

    def metas(self) -> Iterator[Meta]:
        return (json.loads(meta or "{}") for rows in self.stream("SELECT meta FROM stored") for (meta,) in rows)

    def totals(self) -> dict[str, int]:
        names = "documents", "documents with events", "words", "events", "arguments", "invalid generations"
        return {name: value or 0 for name, value in zip(names, self.rows(_TOTALS)[0], strict=True)}

    def types(self) -> tuple[dict[str, int], dict[str, int]]:
        """Count every type's plain events, and the marked events of the types that have any."""
        rows = self.rows(_TYPES)
        return {name: plain for name, plain, _ in rows}, {name: marked for name, _, marked in rows if marked}

    def attribute_names(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT DISTINCT unnest(event.attributes) FROM every_event")}

    def attributes(self) -> Rows:
        """Count the plain and the marked events of each type and attribute."""
        return self.rows(_ATTRIBUTES)

    def roles(self) -> Rows:
        return self.rows(_ROLES)

    def triggers(self, top: int) -> Rows:
        return self.rows(_TRIGGERS, top=top)

    def fillers_and_pairs(self, top: int) -> tuple[Rows, Rows]:
        fillers, pairs = self.rows(_FILLERS, top=top), self.rows(_PAIRS, top=top)
        keys = {row[2] for row in fillers} | {key for row in pairs for key in row[3:5]}
        spelt = {row[:3]: row[3] for row in self.rows(_SPELLINGS, keys=list(keys))}
        return (
            [(name, role, spelt[name, role, key], n) for name, role, key, n in fillers],
            [(name, a, b, spelt[name, a, key], spelt[name, b, other], n) for name, a, b, key, other, n in pairs],
        )
