"""One input of the model: a sentence, or a piece of a long one, and the spans that can be copied from it."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from rolecall_core.document import Document, Piece

from .grammar import Tokens

WordRange = tuple[int, int]


@dataclass
class Source:
    document: Document
    piece: Piece
    tokens: Tokens  # without the backbone's own, before and after

    def __len__(self) -> int:
        return len(self.tokens) + 1

    def copy(self, start: int, end: int) -> Tokens:
        """Return a range of words as it is tokenised here: `Oslo` differs inside `«Oslo»` and alone."""
        document = self.document
        return self.tokens[
            document.first_tokens[start] - self._origin : document.last_tokens[end - 1] + 1 - self._origin
        ]

    def occurrences(self, tokens: Tokens) -> list[WordRange]:
        """Return each range of whole words that `copy` would give these tokens for."""
        count = len(tokens)
        return [
            (start, self.ends[at + count])
            for at in (self.starts_by_token.get(tokens[0], ()) if tokens else ())
            if at + count in self.ends and self.tokens[at : at + count] == tokens
            for start in [min(self.starts[at], self.ends[at + count] - 1)]
        ]

    @cached_property
    def starts(self) -> dict[int, int]:
        """The word that starts at each token where one does."""
        return self._outermost(range(*self.piece[:2]), self.document.first_tokens)

    @cached_property
    def ends(self) -> dict[int, int]:
        """The end of a range of words, by the end of its tokens."""
        last_words = self._outermost(reversed(range(*self.piece[:2])), self.document.last_tokens)
        return {at + 1: word + 1 for at, word in last_words.items()}

    def _outermost(self, words: Iterable[int], tokens: list[int]) -> dict[int, int]:
        """Where words share a token, as in `1.`, `-1` or `),`, a span's edge leaves out the punctuation alone."""
        document = self.document
        found: dict[int, int] = {}
        for word in words:
            at = tokens[word] - self._origin
            if at not in found or _is_punctuation(document.reading.text[document.word_starts[found[at]]]):
                found[at] = word
        return found

    @cached_property
    def starts_by_token(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for at in self.starts:
            found[self.tokens[at]].append(at)
        return dict(found)

    @cached_property
    def _origin(self) -> int:
        return self.document.first_tokens[self.piece.start]


def _is_punctuation(character: str) -> bool:
    return character != "%" and unicodedata.category(character).startswith("P")
