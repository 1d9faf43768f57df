"""Whether a hyphen at the end of a line only breaks a word, or belongs to it."""

import re
from functools import cached_property

from .characters import SOFT_HYPHEN
from .words import word_set

# Parts of compounds that are seldom a syllable of a plain word.
_FIRST_PARTS = word_set("double five four full half high long second self short third three top twenty two vice well")
_LAST_PARTS = word_set("""
    associated backed based born dependent driven free independent induced known level like linked made mediated month
    negative old owned positive related scale specific style term treated year
""")
CONJUNCTIONS = word_set("and or og eller und oder")  # `pre- and post-war`
_WORD = re.compile(r"\w+(?:-\w+)*")
_LAST = re.compile(r"(?<![\w-])[\w-]*\w(?=-\Z)")
_REACH = 60  # characters


class Hyphens:
    def __init__(self, text: str) -> None:
        self._text = text

    def across(self, line: str, following: str) -> tuple[int, str]:
        """Return how many characters go from the end of a wrapped line, and what stands between it and the next."""
        if line.endswith(SOFT_HYPHEN):
            return 1, ""
        left, right = _LAST.search(line[-_REACH:]), _WORD.match(following[:_REACH])
        if not left or not right or right[0] in CONJUNCTIONS:
            return 0, " "
        return int(self._is_one_word(left[0], right[0])), ""

    def _is_one_word(self, left: str, right: str) -> bool:
        """The text's own spelling elsewhere decides, and failing that, the look of the parts."""
        whole, compound = f"{left}{right}".lower(), f"{left}-{right}".lower()
        if (whole in self._words) != (compound in self._words):
            return whole in self._words
        before, after = left.rpartition("-")[2], right.partition("-")[0]
        if not (before + after).isalpha() or min(len(before), len(after)) < 2:
            return False
        if before.isupper() and after.isupper():
            return len(before + after) > 5  # `AC-QUIRED`, but `EU-US`
        if before.isupper() or not after.islower():
            return False
        return not ((before.lower() in _FIRST_PARTS and len(after) > 2) or (after in _LAST_PARTS and len(before) > 2))

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._text.lower()))
