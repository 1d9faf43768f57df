"""The most used tags."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rolecall.data.meta_columns import Metas, words_key
from rolecall.data.tag_column import TagColumn
from rolecall_core.values import show

logger = logging.getLogger("rolecall")


class TagCounts(NamedTuple):
    column: TagColumn
    distinct: int
    excluded: Sequence[str]
    documents: dict[str, int]  # for each of the most used tags, in its commonest spelling


def count_tags(metas: Metas, column: TagColumn, excluded: Sequence[str], top: int) -> TagCounts:
    spelt = Counter(tag for meta in metas() for tag in column.of(meta).values())
    documents: Counter[str] = Counter()
    names: dict[str, str] = {}
    for tag, count in spelt.most_common():
        documents[key := words_key(tag)] += count
        names.setdefault(key, tag)
    if unused := [tag for tag in excluded if words_key(tag) not in documents]:
        logger.warning("No document has these excluded tags: %s.", ", ".join(map(show, unused)))
    most_used = sorted(documents.keys() - map(words_key, excluded), key=lambda key: (-documents[key], key))[:top]
    return TagCounts(column, len(documents), excluded, {names[key]: documents[key] for key in most_used})
