"""Event types against a column of tags, or of any other labels."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

from .queries import Shards, cell

logger = logging.getLogger("rolecall")

_SEPARATORS = {"none": None, "comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t"}
_CELLS = f"""
CREATE TEMP TABLE cells AS
SELECT trim({cell("column")}) AS cell, list_transform(events, lambda event: event.type) AS types FROM documents
"""
_IS_JSON = "(starts_with(cell, '[') AND json_valid(cell))"
_IS_PYTHON = r"""regexp_full_match(cell, '(?s)\[\s*[''"].*[''"]\s*\]')"""  # a list that pandas wrote into a CSV cell
_UNSPLIT = f"SELECT min(cell) FROM cells WHERE regexp_matches(cell, '[,;|]') AND NOT {_IS_JSON} AND NOT {_IS_PYTHON}"
_TAGGED = f"""
CREATE TEMP TABLE tagged AS
WITH lists AS (
    SELECT rowid AS document, types, CASE
        WHEN {_IS_JSON} THEN list_transform(
            json_extract(cell, '$[*]'), lambda tag: coalesce(tag ->> 'name', tag ->> 'title', tag ->> '$'))
        WHEN {_IS_PYTHON} THEN list_transform(regexp_extract_all(cell, '''[^'']*''|"[^"]*"'), lambda tag: tag[2:-2])
        WHEN $separator::VARCHAR IS NULL THEN [cell]
        WHEN regexp_full_match(cell, '(?s)[[{{].*[]}}]')
            THEN list_transform(string_split(cell[2:-2], $separator), lambda tag: trim(tag, ' "'))
        ELSE string_split(cell, $separator) END AS tags
    FROM cells
),
single AS (SELECT document, types, tidy(unnest(tags)) AS tag FROM lists)
SELECT lower(tag) AS key, min(tag) AS tag, any_value(types) AS types FROM single WHERE tag <> '' GROUP BY document, key
"""
_TOP = """
SELECT key, mode(tag), count(*) FROM tagged
WHERE key NOT IN (SELECT lower(tidy(unnest($excluded::VARCHAR[])))) GROUP BY key ORDER BY 3 DESC, 1 LIMIT $top
"""
_UNUSED = """
SELECT tag FROM (SELECT unnest($excluded::VARCHAR[]) AS tag) WHERE lower(tidy(tag)) NOT IN (SELECT key FROM tagged)
"""
_COUNTS = """
SELECT key, type, count(*)
FROM (SELECT key, unnest(types) AS type FROM tagged WHERE list_contains($keys::VARCHAR[], key)) GROUP BY ALL
"""


class TagCounts(NamedTuple):
    column: str
    distinct: int
    excluded: Sequence[str]
    documents: dict[str, int]  # for each of the most used tags
    events: dict[tuple[str, str], int]  # by tag and type


def count_tags(shards: Shards, column: str, separator: str | None, excluded: Sequence[str], top: int) -> TagCounts:
    shards.rows(_CELLS, column=shards.pointers(column, "--by"))
    if not separator and (unsplit := shards.rows(_UNSPLIT)[0][0]):
        mark = next(mark for mark in "|;," if mark in unsplit)
        raise RolecallError(
            f"The column {show(column)} has cells such as {show(unsplit)}, which may hold one tag or several. "
            f'Add --tag-separator "{mark}" to split them, or --tag-separator none.'
        )
    shards.rows(_TAGGED, separator=_SEPARATORS.get((separator or "none").lower(), separator))
    if unused := shards.rows(_UNUSED, excluded=list(excluded)):
        logger.warning("No document has these excluded tags: %s.", ", ".join(show(tag) for (tag,) in unused))
    most_used = shards.rows(_TOP, excluded=list(excluded), top=top)
    names = {key: tag for key, tag, _ in most_used}
    events = {(names[key], name): count for key, name, count in shards.rows(_COUNTS, keys=list(names))}
    distinct = shards.rows("SELECT count(DISTINCT key) FROM tagged")[0][0]
    return TagCounts(column, distinct, excluded, {tag: count for _, tag, count in most_used}, events)
