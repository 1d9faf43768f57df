"""A record as a model reads it: tokens, the words that spans are made of, and pieces that fit a token limit."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .reading import TextReading
from .record import Record, Span, span_at
from .sentences import read_sentences
from .words import split_words

Offsets = list[tuple[int, int]]
_SPACE = re.compile(r"[^\S ]")


class Piece(NamedTuple):
    """A sentence, or an overlapping part of a long one, as a range of words."""

    start: int
    end: int
    own_start: int  # the words that are more central here than in any other piece
    own_end: int
    sentence: tuple[int, int]  # the whole sentence, in characters of the reading


@dataclass
class Document:
    record: Record
    reading: TextReading
    ids: list[int]
    word_starts: list[int]  # in characters of the reading
    word_ends: list[int]
    first_tokens: list[int]  # of each word
    last_tokens: list[int]
    pieces: list[Piece]

    def token_count(self, start: int, end: int) -> int:
        return self.last_tokens[end - 1] + 1 - self.first_tokens[start]

    def word_range(self, span: Span) -> tuple[int, int]:
        """Return the range of words that covers a span: the nearest word, if the tokenizer sees nothing in it."""
        return self.words_over(*self.reading.from_original(span["start"], span["end"]))

    def words_over(self, start: int, end: int) -> tuple[int, int]:
        """The same for a range of the reading."""
        first = min(bisect_right(self.word_ends, start), len(self.word_ends) - 1)
        return first, max(bisect_left(self.word_starts, end), first + 1)

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """Return the range of the reading that a range of words takes up."""
        return self.word_starts[start], self.word_ends[end - 1]

    def span(self, start: int, end: int) -> Span:
        return self.original_span(*self.characters(start, end))

    def original_span(self, start: int, end: int) -> Span:
        return span_at(self.record["text"], *self.reading.to_original(start, end))

    def is_on_words(self, span: Span) -> bool:
        """Say whether a span, less any white space and markup at its edges, is made of whole words."""
        return self.characters(*self.word_range(span)) == self.reading.from_original(span["start"], span["end"])

    def piece_of(self, word: int) -> int:
        return bisect_right(self._own_starts, word) - 1

    @cached_property
    def _own_starts(self) -> list[int]:
        return [piece.own_start for piece in self.pieces]


def tokenize(tokenizer: Any, texts: Sequence[str]) -> list[tuple[list[int], Offsets]]:
    """Return each text's token ids and offsets. No text can produce a control token, however it is spelt."""
    if not texts:
        return []
    # The leading space makes a text's first word tokenise as it would anywhere else.
    spaced = [" " + _SPACE.sub(" ", text) for text in texts]
    batch = tokenizer(
        spaced,
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )
    control, unknown = set(tokenizer.all_special_ids), tokenizer.unk_token_id
    results = []
    for text, ids, offsets in zip(spaced, batch["input_ids"], batch["offset_mapping"], strict=True):
        if "  " in text:  # byte-level tokenizers spend a token on each space of a run
            kept = [i for i, (start, end) in enumerate(offsets) if text[start : end + 1].strip()]
            ids, offsets = [ids[i] for i in kept], [offsets[i] for i in kept]
        if not control.isdisjoint(ids):
            ids = [unknown if token in control else token for token in ids]
        results.append((ids, [(start - 1, end - 1) for start, end in offsets]))
    return results


def read_documents(tokenizer: Any, records: Sequence[Record], *, limit: int, whole_words: bool) -> list[Document]:
    """Tokenise records' readings into pieces of at most `limit` tokens. Without `whole_words`, a token is a word."""
    readings = [TextReading(record["text"]) for record in records]
    sentences = [read_sentences(one, record.get("sentences")) for one, record in zip(readings, records, strict=True)]
    texts = [reading.text[start:end] for reading, own in zip(readings, sentences, strict=True) for start, end in own]
    tokenized = iter(tokenize(tokenizer, texts))
    documents = []
    for record, reading, own in zip(records, readings, sentences, strict=True):
        ids: list[int] = []
        offsets: Offsets = []
        for (shift, _), (sentence_ids, sentence_offsets) in zip(own, tokenized, strict=False):
            ids += sentence_ids
            offsets += [(max(start, 0) + shift, end + shift) for start, end in sentence_offsets]
        longest_word = max(limit // 4, 1) if whole_words or "words" in record else 1
        document = Document(record, reading, ids, *_align(_words_of(record, reading), offsets, longest_word), pieces=[])
        bounds = [0, *(bisect_left(document.word_starts, start) for start, _ in own[1:]), len(document.word_starts)]
        for sentence, (start, end) in zip(own, pairwise(bounds), strict=False):
            if start < end:
                document.pieces += _cut(document, start, end, limit, sentence)
        documents.append(document)
    return documents


def _words_of(record: Record, reading: TextReading) -> Offsets:
    """Return the record's own words, with the usual ones for any text that they leave out."""
    text, words, reached = reading.text, [], 0
    for start, end in [*(reading.from_original(*word) for word in record.get("words", [])), (len(text), len(text))]:
        if gap := text[reached:start].rstrip():
            words += [(reached + left, reached + right) for left, right in split_words(gap)]
        if max(start, reached) < end:
            words.append((max(start, reached), end))
        reached = max(reached, end)
    return words


def _align(words: Offsets, offsets: Offsets, longest: int) -> tuple[list[int], list[int], list[int], list[int]]:
    """Return the starts, ends, first tokens and last tokens of the words, cutting those of over `longest` tokens."""
    starts, ends = np.array(words, dtype=np.int64).reshape(-1, 2).T
    token_starts, token_ends = np.array(offsets, dtype=np.int64).reshape(-1, 2).T

    def tokens() -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return token_ends.searchsorted(starts, "right"), token_starts.searchsorted(ends, "left") - 1

    first, last = tokens()
    if (long := np.flatnonzero(last - first >= longest)).size:
        inside = [token_starts[first[word] + 1 : last[word] + 1] for word in long]
        cuts = np.unique(np.concatenate([at[at > starts[word]] for word, at in zip(long, inside, strict=True)]))
        starts, ends = np.sort(np.concatenate([starts, cuts])), np.sort(np.concatenate([ends, cuts]))
        first, last = tokens()
    seen = first <= last  # a tokenizer may skip a character, such as a lone accent
    return starts[seen].tolist(), ends[seen].tolist(), first[seen].tolist(), last[seen].tolist()


def _cut(document: Document, start: int, end: int, limit: int, sentence: tuple[int, int]) -> list[Piece]:
    """Cut a sentence's words into pieces that overlap by half."""
    ranges, left = [], start
    while True:
        right = bisect_left(document.last_tokens, document.first_tokens[left] + limit, left + 1, end)
        ranges.append((left, right))
        if right == end:
            break
        left = (left + right + 1) // 2
    bounds = [start, *((after[0] + before[1]) // 2 for before, after in pairwise(ranges)), end]
    return [Piece(*words, *own, sentence) for words, own in zip(ranges, pairwise(bounds), strict=True)]
