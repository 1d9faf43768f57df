"""An archive's other columns, which each record holds in its `meta`."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

Meta = Mapping[str, Any]
Metas = Callable[[], Iterable[Meta]]  # each call goes through every document's

_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def tidy(words: str) -> str:
    """Control characters count as white space. The report's SQL has the same rule."""
    return _BLANKS.sub(" ", normalize("NFC", words)).strip()


@lru_cache(maxsize=1 << 14)
def words_key(words: str) -> str:
    """What spellings share that differ in letter case or white space. As in SQL, each letter is lowered alone."""
    return normalize("NFC", tidy(words).replace("İ", "i").replace("Σ", "σ").lower())


def column_names(metas: Metas) -> list[str]:
    return sorted({name for meta in metas() for name in meta})


def check_column(column: str, names: list[str], flag: str) -> None:
    if words_key(column) not in map(words_key, names):
        listed = ", ".join(map(show, names[:50])) or "none"
        raise RolecallError(
            f"{flag}: the documents have no column {show(column)}. Besides id and text, they have: {listed}."
        )


def cell(meta: Meta, column: str) -> str | None:
    """Return a document's value in a column, whose name may be in any letter case, as text."""
    value = value_in(meta, column)
    return None if value is None else as_text(value)


def value_in(meta: Meta, column: str) -> Any:
    if (value := meta.get(column)) is not None:
        return value
    wanted = words_key(column)
    return next((each for name, each in meta.items() if each is not None and words_key(name) == wanted), None)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else _JSON.encode(value)
