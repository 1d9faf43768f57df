"""The report's SQL. DuckDB streams the shards, and spills to disk what does not fit in memory."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

Rows = list[tuple[Any, ...]]

_SETTINGS = {"memory_limit": "1GB", "autoinstall_known_extensions": False, "threads": 4}
_VIEWS = r"""
CREATE MACRO tidy(words) AS trim(regexp_replace(nfc_normalize(words), '[\s\p{Z}]+', ' ', 'g'));
CREATE VIEW events AS SELECT unnest(events) AS event FROM documents;
CREATE VIEW arguments AS SELECT event.type AS type, unnest(event.arguments) AS argument FROM events;
"""
# In these three, spellings that differ in letter case or white space count as one.
_TRIGGERS = """
SELECT event.type AS type, lower(tidy(event.trigger.text)) AS words, count(*) AS n FROM events
WHERE event.trigger IS NOT NULL GROUP BY 1, 2
QUALIFY row_number() OVER (PARTITION BY type ORDER BY n DESC, words) <= $top ORDER BY type, n DESC, words
"""
_FILLERS = """
SELECT * FROM (
    SELECT type, argument.role AS role, mode(tidy(argument.text)) AS words, count(*) AS n FROM arguments
    GROUP BY type, role, lower(tidy(argument.text))
) QUALIFY row_number() OVER (PARTITION BY type, role ORDER BY n DESC, words) <= $top ORDER BY type, role, n DESC, words
"""
# A span is not paired with one that it overlaps, such as a treatment with the drug inside it.
_PAIRS = """
WITH firsts AS (SELECT event.type AS type, event.arguments AS others, unnest(event.arguments) AS a FROM events),
pairs AS (SELECT type, a, unnest(others) AS b FROM firsts),
counted AS (
    SELECT type, a.role AS role, b.role AS other_role, mode(tidy(a.text)) AS words, mode(tidy(b.text)) AS other_words,
        count(*) AS n
    FROM pairs WHERE (a.role, lower(a.text)) < (b.role, lower(b.text)) AND (a."end" <= b.start OR b."end" <= a.start)
    GROUP BY type, a.role, b.role, lower(tidy(a.text)), lower(tidy(b.text))
)
SELECT type, role, other_role, words, other_words, n FROM counted
QUALIFY row_number() OVER (PARTITION BY type, role, other_role ORDER BY n DESC, words, other_words) <= $top
ORDER BY type, sum(n) OVER (PARTITION BY type, role, other_role) DESC, role, other_role, n DESC, words, other_words
"""
_TOTALS = r"""
SELECT count(*), count_if(len(events) > 0), sum(len(regexp_extract_all(text, '[^\s\p{Z}]+'))), sum(len(events)),
    sum(list_sum(list_transform(events, lambda event: len(event.arguments)))), sum(len(invalid))
FROM documents
"""


class Shards:
    def __init__(self, files: Sequence[Path], scratch: Path) -> None:
        self.connection = duckdb.connect(config={**_SETTINGS, "temp_directory": str(scratch)})  # type: ignore[dict-item]
        self.connection.execute("SET enable_progress_bar = false")
        self.connection.read_parquet([glob.escape(str(file.resolve())) for file in files]).create_view("documents")
        self.connection.execute(_VIEWS)
        self.columns = [
            key for (key,) in self.rows("SELECT DISTINCT unnest(json_keys(meta)) FROM documents ORDER BY 1")
        ]

    def rows(self, query: str, **parameters: Any) -> Rows:
        """Users' text reaches a query only as a parameter."""
        return self.connection.execute(query, parameters).fetchall()

    def stream(self, query: str, **parameters: Any) -> Iterator[Rows]:
        result = self.connection.execute(query, parameters)
        while rows := result.fetchmany(500):
            yield rows

    def pointers(self, column: str, flag: str) -> list[str]:
        """Return the JSON pointers to a column of `meta`, in each of its spellings."""
        if keys := [key for key in self.columns if key.strip().lower() == column.strip().lower()]:
            return ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
        listed = ", ".join(map(show, self.columns[:50])) or "none"
        raise RolecallError(
            f"{flag}: the documents have no column {show(column)}. Besides id and text, they have: {listed}."
        )

    def totals(self) -> dict[str, int]:
        names = "documents", "documents with events", "words", "events", "arguments", "invalid generations"
        return {name: value or 0 for name, value in zip(names, self.rows(_TOTALS)[0], strict=True)}

    def types(self) -> dict[str, int]:
        return dict(self.rows("SELECT event.type, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1"))

    def roles(self) -> Rows:
        return self.rows("SELECT type, argument.role, count(*) FROM arguments GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2")

    def triggers(self, top: int) -> Rows:
        return self.rows(_TRIGGERS, top=top)

    def fillers(self, top: int) -> Rows:
        return self.rows(_FILLERS, top=top)

    def pairs(self, top: int) -> Rows:
        return self.rows(_PAIRS, top=top)


def cell(pointers: str) -> str:
    """Return SQL for a document's value in a column, as text. `pointers` names a parameter."""
    return f"list_any_value(list_transform(${pointers}::VARCHAR[], lambda pointer: json_extract_string(meta, pointer)))"
