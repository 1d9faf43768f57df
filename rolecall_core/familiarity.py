"""Whether text is plainly unlike the training text, by the share of its words that the tokenizer lacks as a whole."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from .reading import TextReading
from .words import MARKS, UNSPACED

# Only words that stand between spaces count, which leaves out addresses and codes.
_PLAIN_WORD = re.compile(rf"[{UNSPACED}]{{2}}|(?<!\S)(?:[^\W\d_]|[{MARKS}]){{2,40}}+(?=[.,;:!?]?(?!\S))")
LEAST_DIFFERENCE, LEAST_DEVIATIONS, LEAST_WORDS = 0.25, 3, 3
_MOST_KNOWN_WORDS = 20_000


class WordCounts(NamedTuple):
    words: int = 0
    split: int = 0
    expected: float = 0.0  # the split words of as much training text

    def warning(self) -> str | None:
        if self.words < LEAST_WORDS:
            return None
        found, usual = self.split / self.words, self.expected / self.words
        by_chance = LEAST_DEVIATIONS * math.sqrt(max(usual * (1 - usual), 0.04) / self.words)
        if abs(found - usual) < max(LEAST_DIFFERENCE, by_chance):
            return None
        return (
            "This text is unlike the model's training text, and may be in another language or script, so do not trust "
            f"its events. The tokenizer splits {found:.0%} of its words, against {usual:.0%} in training. "
            "Use a model that was trained on text like this."
        )


class WordCounter:
    """Words with a capital do not count, since names are rare words in any language."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._known: dict[str, bool] = {}

    def count(self, texts: Iterable[str], usual_share: float = 0.0) -> WordCounts:
        found = Counter(word for text in texts for word in _PLAIN_WORD.findall(TextReading(text).text))
        counts = {word: count for word, count in found.items() if word == word.lower()}
        words = sum(counts.values())
        return WordCounts(words, sum(counts[word] for word in counts if self._is_split(word)), words * usual_share)

    def _is_split(self, word: str) -> bool:
        if word not in self._known:
            if len(self._known) == _MOST_KNOWN_WORDS:
                self._known.clear()
            ids = self._tokenizer.encode(f" {word}", add_special_tokens=False)
            self._known[word] = len(ids) != 1 or ids == [self._tokenizer.unk_token_id]
        return self._known[word]
