"""Whether text is plainly unlike the training text, by the tokens that its words take."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from .reading import TextReading
from .record import Record
from .words import MARKS, UNSPACED

# Only words that stand between spaces count, which leaves out addresses and codes.
_PLAIN_WORD = re.compile(rf"[{UNSPACED}]{{2}}|(?<!\S)(?:[^\W\d_]|[{MARKS}]){{2,40}}+(?=[.,;:!?]?(?!\S))")
_LAST_LATIN = "\u024f"
_MOST_TOKENS = 5  # that one word counts for, as an unknown one does
_MOST_KNOWN_WORDS = 20_000
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 16, 20_000  # Of more than both, an even sample tells as much as the whole.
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
        if not (usual := getattr(config, "tokens_per_word", None)):
            return WordCounts()
        texts = [record["text"] for record in records]
        step = min(len(texts) // _SAMPLE_TEXTS, sum(map(len, texts)) // _SAMPLE_CHARACTERS)
        return self.count(texts[:: max(step, 1)], usual)

    def count(self, texts: Iterable[str], tokens_per_word: float = 0.0) -> WordCounts:
        found = Counter(chain.from_iterable(_PLAIN_WORD.findall(TextReading(text).text) for text in texts))
        counts = {word: count for word, count in found.items() if word.islower() or word > _LAST_LATIN}
        known = {} if len(self._known) > _MOST_KNOWN_WORDS else self._known
        if new := [word for word in counts if word not in known]:
            known.update(zip(new, self._tokens(new), strict=True))
        self._known, words = known, sum(counts.values())
        return WordCounts(words, sum(count * known[word] for word, count in counts.items()), words * tokens_per_word)

    def _tokens(self, words: list[str]) -> list[int]:
        """A tokenizer reads them much faster as one text."""
        import numpy as np  # slow to import, and every command imports this file

        from .document import encode

        ids, offsets, _ = encode(self._tokenizer, [" ".join(words)])
        owners = np.cumsum([len(word) + 1 for word in words]).searchsorted(offsets[:, 0] + 1, "right")
        counts = np.bincount(owners, np.where(ids == self._tokenizer.unk_token_id, _MOST_TOKENS, 1), len(words))
        return np.where(counts, counts.clip(max=_MOST_TOKENS), _MOST_TOKENS).astype(int).tolist()
