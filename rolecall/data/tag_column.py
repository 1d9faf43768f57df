"""A column of tags, or of any other labels, as archives write them."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from rolecall_core.errors import RolecallError
from rolecall_core.values import show

from .meta_columns import Meta, as_text, tidy, value_in, words_key

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t"}
_PYTHON_LIST = re.compile(r"""\[\s*['"].*['"]\s*\]""", re.DOTALL)  # as pandas writes one into a CSV cell


class TagColumn(NamedTuple):
    name: str
    separator: str | None  # as the user gave it

    def of(self, meta: Meta) -> dict[str, str]:
        """Return a document's tags by their `words_key`."""
        value = value_in(meta, self.name)
        listed = value if isinstance(value, list) else [] if value is None else self._split(as_text(value).strip())
        tags = (tidy(_name(tag)) for tag in listed if tag is not None)
        return {words_key(tag): tag for tag in tags if tag}

    def _split(self, text: str) -> list[Any]:
        if text.startswith("["):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
        if _PYTHON_LIST.fullmatch(text):
            return [tag[1:-1] for tag in re.findall(r"'[^']*'|\"[^\"]*\"", text)]
        if not self.separator and (mark := next((mark for mark in "|;," if mark in text), None)):
            raise RolecallError(
                f"The column {show(self.name)} has cells such as {show(text)}, which may hold one tag or several. "
                f'Add --tag-separator "{mark}" to split them, or --tag-separator none.'
            )
        if not self.separator or self.separator.lower() == "none":
            return [text]
        separator = _SEPARATORS.get(self.separator.lower(), self.separator)
        if text.startswith(("[", "{")) and text.endswith(("]", "}")):
            return [tag.strip(' "') for tag in text[1:-1].split(separator)]
        return text.split(separator)


def _name(tag: Any) -> str:
    return as_text(tag.get("name") or tag.get("title") or tag if isinstance(tag, dict) else tag)
