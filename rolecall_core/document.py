"""A record as a model reads it: tokens, the words that spans are made of, and pieces that fit a token limit."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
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


class Tokens(NamedTuple):
    """The tokens of several texts, one text after another."""

    ids: NDArray[np.int64]
    offsets: NDArray[np.int64]  # (tokens, 2), each in its own text
    bounds: list[int]  # each text's first token, and then the number of all


def encode(tokenizer: Any, texts: Sequence[str]) -> Tokens:
    """No text can produce a control token, however it is spelt."""
    # The leading space makes a text's first word tokenise as it would anywhere else.
    spaced = [" " + (text if text.isprintable() else _SPACE.sub(" ", text)) for text in texts]
    batch = tokenizer(
        spaced or [""],
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )
    rows, offsets = batch["input_ids"][: len(texts)], batch["offset_mapping"]
    for row, text in enumerate(spaced):
        if "  " in text:  # byte-level tokenizers spend a token on each space of a run
            kept = [i for i, (start, end) in enumerate(offsets[row]) if text[start : end + 1].strip()]
            rows[row], offsets[row] = [rows[row][i] for i in kept], [offsets[row][i] for i in kept]
    ids = np.fromiter(chain.from_iterable(rows), np.int64)
    if (is_control := np.isin(ids, tokenizer.all_special_ids)).any():
        ids[is_control] = tokenizer.unk_token_id
    return Tokens(ids, _as_array(chain.from_iterable(offsets)) - 1, [0, *accumulate(map(len, rows))])


def tokenize(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    ids, _, bounds = encode(tokenizer, texts)
    return [ids[start:end].tolist() for start, end in pairwise(bounds)]


def _as_array(ranges: Iterable[tuple[int, int]]) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(ranges), np.int64).reshape(-1, 2)


def read_documents(tokenizer: Any, records: Sequence[Record], *, limit: int, whole_words: bool) -> list[Document]:
    """Tokenise records' readings into pieces of at most `limit` tokens. Without `whole_words`, a token is a word."""
    readings = [TextReading(record["text"]) for record in records]
    sentences = [read_sentences(one, record.get("sentences")) for one, record in zip(readings, records, strict=True)]
    texts = [reading.text[start:end] for reading, own in zip(readings, sentences, strict=True) for start, end in own]
    ids, offsets, firsts = encode(tokenizer, texts)
    offsets[:, 0].clip(min=0, out=offsets[:, 0])
    offsets += _as_array(chain.from_iterable(sentences))[:, :1].repeat(np.diff(firsts), axis=0)
    documents, done = [], 0
    for record, reading, own in zip(records, readings, sentences, strict=True):
        tokens = slice(firsts[done], firsts[done := done + len(own)])
        longest_word = max(limit // 4, 1) if whole_words or "words" in record else 1
        words = _align(_words_of(record, reading), offsets[tokens], longest_word)
        document = Document(record, reading, ids[tokens].tolist(), *words, pieces=[])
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
        words += split_words(text, reached, start)
        if max(start, reached) < end:
            words.append((max(start, reached), end))
        reached = max(reached, end)
    return words


def _align(
    words: Offsets, offsets: NDArray[np.int64], longest: int
) -> tuple[list[int], list[int], list[int], list[int]]:
    """Return the starts, ends, first tokens and last tokens of the words, cutting those of over `longest` tokens."""
    (starts, ends), (token_starts, token_ends) = _as_array(words).T, offsets.T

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
    if document.token_count(start, end) <= limit:
        return [Piece(start, end, start, end, sentence)]
    ranges, left = [], start
    while True:
        right = bisect_left(document.last_tokens, document.first_tokens[left] + limit, left + 1, end)
        ranges.append((left, right))
        if right == end:
            break
        left = (left + right + 1) // 2
    bounds = [start, *((after[0] + before[1]) // 2 for before, after in pairwise(ranges)), end]
    return [Piece(*words, *own, sentence) for words, own in zip(ranges, pairwise(bounds), strict=True)]
