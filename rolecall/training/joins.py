"""Training text in which some sentences run into the next, so that a model keeps the roles of two clauses apart."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from rolecall_core.record import Record, has_partial_triggers
from rolecall_core.rewriting import Edit
from rolecall_core.words import split_words

from .edited_records import concatenated, edited, labelled_spans

# What takes the place of a full stop. The last is a boundary that the sentence rule missed.
JOINERS = ("; ", ", ", " ", ". ")
CONJUNCTIONS = {"en": (", and ", ", and ", " and ", ", but ", ", while "), "no": (", og ", ", og ", " og ", ", men ")}
_FIRST_WORD = re.compile(r"\w++(?! [A-Z])")  # unless it may begin a name
_KEEPS_STOP = re.compile(r"(?:\A|\s|\.\w)\.\Z")  # a stop on its own, or that of `U.S.`


class SentenceJoiner:
    """Takes records as `as_read` gives them."""

    def __init__(self, records: Sequence[Record], language: str) -> None:
        self.joiners = JOINERS + CONJUNCTIONS.get(language, ())
        self.words = {record["text"][start:end] for record in records for start, end in split_words(record["text"])}

    def join(self, records: Sequence[Record], share: float, random: Random) -> list[Record]:
        """Return the records with about this share of their sentences joined to the next, or to another record's."""
        groups: list[list[Record]] = []
        for record in random.sample(records, len(records)):
            if not record["sentences"]:
                continue
            if (
                groups
                and has_partial_triggers(record) == has_partial_triggers(groups[-1][0])
                and random.random() < share
            ):
                groups[-1].append(record)
            else:
                groups.append([record])
        return [self._joined(group, share, random) for group in groups]

    def _joined(self, group: Sequence[Record], share: float, random: Random) -> Record:
        record = concatenated(group)
        runs_on = [not n or random.random() < share for part in group for n in range(len(part["sentences"]))][1:]
        gaps = [(end, start) for (_, end), (start, _) in pairwise(record["sentences"])]
        sentences = record["sentences"][:1]
        for sentence, does in zip(record["sentences"][1:], runs_on, strict=True):
            sentences.append([sentences.pop()[0], sentence[1]] if does else sentence)
        chosen = [gap for gap, does in zip(gaps, runs_on, strict=True) if does]
        return edited({**record, "sentences": sentences}, self._edits(record, chosen, random))

    def _edits(self, record: Record, gaps: Sequence[tuple[int, int]], random: Random) -> Iterator[Edit]:
        text = record["text"]
        edges = {edge for span in labelled_spans(record) for edge in (span["start"], span["end"] - 1)}
        for end, start in gaps:
            has_own_stop = (
                text[end - 1] == "." and end - 1 not in edges and not _KEEPS_STOP.search(text, max(end - 3, 0), end)
            )
            yield end - has_own_stop, start, random.choice(self.joiners)
            word = _FIRST_WORD.match(text, start)
            if word and word[0].istitle() and word[0].lower() in self.words and random.random() < 0.8:
                yield start, start + 1, text[start].lower()
