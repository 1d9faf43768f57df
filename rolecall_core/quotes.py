"""Where a quotation stands in a text: as it is written, or else as both are read."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from .reading import TextReading
from .rewriting import Rewrite
from .words import split_runs, split_words

Range = tuple[int, int]
MOST_FOUND = 9

_INNER_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")
_ADDRESS = re.compile(r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[\w/]", re.ASCII)


class Quotes:
    """The text is read only once a quotation needs it, which on clean data is never."""

    def __init__(self, text: str, most: int | None = MOST_FOUND) -> None:
        self._text, self._most = text, most
        self._found: dict[tuple[str, Range | None], list[Range]] = {}

    def find(self, quote: str, within: Range | None = None) -> list[Range]:
        """Return the first `most` places of a quotation as whole words. A single place with its very spelling wins."""
        if (quote, within) not in self._found:
            start, end = within or (0, len(self._text))
            alike = self._written.find(quote, start, end)
            exact = list(islice((at for at in alike if self._text[at[0] : at[1]] == quote), self._most))
            self._found[quote, within] = exact if len(exact) == 1 else self._find_as_read(quote, start, end) or exact
        return self._found[quote, within]

    def confirm(self, quote: str, start: int, end: int) -> Range | None:
        """Return a range without the markup and white space at its edges, if it reads as the quotation."""
        start, end = self._reading.from_original(start, end)
        there = _bare(self._reading.text[start:end])
        fits = there and there in (_bare(quote), _bare(TextReading(quote).text))
        return self._reading.to_original(start, end) if fits else None

    def _find_as_read(self, quote: str, start: int, end: int) -> list[Range]:
        start, end = self._reading.from_original(start, end)
        read = TextReading(quote).text
        for places in self._attempts(quote, read, start, end):
            if found := [self._reading.to_original(*place) for place in islice(places, self._most)]:
                return found
        return []

    def _attempts(self, quote: str, read: str, start: int, end: int) -> Iterator[Iterator[Range]]:
        yield self._read.find(quote, start, end)  # read alone, `> 5 mg` would lose its sign
        yield self._read.find(read, start, end)
        # The reading can only guess whether a hyphen at the end of a line belongs to its word.
        joined, words = self._unhyphenated
        yield (joined.backward(*at) for at in words.find(_INNER_HYPHEN.sub("", read), *joined.forward(start, end)))

    @cached_property
    def _written(self) -> "_Words":
        return _Words(self._text, split_runs)

    @cached_property
    def _reading(self) -> TextReading:
        return TextReading(self._text)

    @cached_property
    def _read(self) -> "_Words":
        return _Words(self._reading.text, _words_and_addresses)

    @cached_property
    def _unhyphenated(self) -> tuple[Rewrite, "_Words"]:
        text = self._reading.text
        joined = Rewrite(text, ((*hyphen.span(), "") for hyphen in _INNER_HYPHEN.finditer(text)))
        return joined, _Words(joined.text, _words_and_addresses)


class _Words:
    """A text's words, among which a sequence is found whatever white space lies between them."""

    def __init__(self, text: str, split: Callable[[str], list[Range]]) -> None:
        self._split, self._ranges = split, split(text)
        self._words = [text[start:end] for start, end in self._ranges]
        self._places: dict[str, list[int]] = {}
        for place, word in enumerate(self._words):
            self._places.setdefault(word, []).append(place)

    def find(self, quote: str, start: int, end: int) -> Iterator[Range]:
        """Try only the places of the quotation's rarest word, so that no search costs a pass over the text."""
        if not (words := [quote[left:right] for left, right in self._split(quote)]):
            return
        candidates = [self._places.get(word, []) for word in words]
        places = min(candidates, key=len)
        offset = candidates.index(places)
        low, high = bisect_left(self._ranges, (start,)), bisect_right(self._ranges, (end,))
        for index in range(bisect_left(places, low + offset), bisect_right(places, high - len(words) + offset)):
            first, last = places[index] - offset, places[index] - offset + len(words) - 1
            if self._ranges[last][1] <= end and self._words[first : last + 1] == words:
                yield self._ranges[first][0], self._ranges[last][1]


def _words_and_addresses(text: str) -> list[Range]:
    """A web address counts as one word, so that the words in it are not found."""
    words, reached = [], 0
    for start, end in [*(address.span() for address in _ADDRESS.finditer(text)), (len(text), len(text))]:
        words += [(reached + left, reached + right) for left, right in split_words(text[reached:start])]
        words.append((start, end))
        reached = end
    return words[:-1]


def _bare(text: str) -> str:
    return "".join(_INNER_HYPHEN.sub("", text).split())
