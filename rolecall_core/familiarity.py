"""Whether text is plainly unlike the training text, by the tokens that its words take."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from .reading import TextReading
from .record import Record
from .words import MARKS, UNSPACED

# Only words that stand between spaces count, which leaves out addresses and codes.
_PLAIN_WORD = re.compile(rf"[{UNSPACED}]{{2}}|(?<!\S)(?:[^\W\d_]|[{MARKS}]){{2,40}}+(?=[.,;:!?]?(?!\S))")
_LAST_LATIN = "\u024f"
_MOST_TOKENS = 5  # that one word counts for, as an unknown one does
_MOST_KNOWN_WORDS = 20_000
LEAST_RATIO, LEAST_WORDS = 1.35, 3
BY_CHANCE = 0.7  # what the ratio needs beyond that for one word; it falls with the square root of their number


class WordCounts(NamedTuple):
    words: int = 0
    tokens: int = 0
    expected: float = 0.0  # the tokens of as much training text

    def warning(self) -> str | None:
        if self.words < LEAST_WORDS:
            return None
        fewer, more = sorted((self.tokens, self.expected))
        if more < fewer * (LEAST_RATIO + BY_CHANCE / math.sqrt(self.words)):
            return None
        return (
            "This text is unlike the model's training text, and may be of another language or field, so do not trust "
            f"its events. Its words take {self.tokens / self.words:.1f} tokens each, against "
            f"{self.expected / self.words:.1f} in training. Use a model that was trained on text like this."
        )


class WordCounter:
    """Latin words with a capital do not count, since names are rare words in any language."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._known: dict[str, int] = {}

    def compare(self, records: Iterable[Record], config: Any) -> WordCounts:
        """Count against the training text, if the config has its figure. Counts of several calls add up."""
        usual = getattr(config, "tokens_per_word", None)
        return self.count((record["text"] for record in records), usual) if usual else WordCounts()

    def count(self, texts: Iterable[str], tokens_per_word: float = 0.0) -> WordCounts:
        found = Counter(word for text in texts for word in _PLAIN_WORD.findall(TextReading(text).text))
        counts = {word: count for word, count in found.items() if word.islower() or word > _LAST_LATIN}
        words = sum(counts.values())
        return WordCounts(words, sum(counts[word] * self._tokens(word) for word in counts), words * tokens_per_word)

    def _tokens(self, word: str) -> int:
        if word not in self._known:
            if len(self._known) == _MOST_KNOWN_WORDS:
                self._known.clear()
            ids = self._tokenizer.encode(f" {word}", add_special_tokens=False)
            is_unknown = not ids or self._tokenizer.unk_token_id in ids
            self._known[word] = _MOST_TOKENS if is_unknown else min(len(ids), _MOST_TOKENS)
        return self._known[word]
